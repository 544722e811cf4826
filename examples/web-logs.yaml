# Takes the place of rotatelogs, logrotate and a clean-up job: server | tailrace run -c web-logs.yaml
format: raw
output: logs/{localtime:%F}.log
in-place: true
roll-size: 1G

link: logs/current
compress-closed: gzip
keep-for: 30d
keep-size: 50G

on-write-error: wait  # Or drop, so that a full disk never holds the server up.
verbose: true
