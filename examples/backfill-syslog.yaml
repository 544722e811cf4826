# The syslog files of the same archive, whose lines need a pattern and have no year.
input: archive/
include: ['syslog*']
pattern: syslog
order: oldest

set:
  - source_file={source}
  - source_line={line}
output: lake/syslog/day={.time:%F}/{id}.jsonl.zst
log-format: json
