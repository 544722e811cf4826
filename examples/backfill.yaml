# Lands years of archived records as daily Parquet. Run it again each night for what is new.
input: archive/
exclude: ['syslog*']
order: oldest
rate: 500000

set:
  - source_file={source}
  - source_offset={offset}
output: lake/events/day={.ts:%F}/{id}.parquet
roll-size: 512M
memory: 1G
log-format: json
