# Takes the CSV files that suppliers drop, and hands a partner clean ones.
input: inbox/
watch: true
settle: 30s
move-input-to: done/
on-error: reject-input  # Or reject, to let the good rows of a bad file through.

output: work/orders-{id:06}.csv
fields: [order, sku, quantity]
line-end: '\r\n'
footer: 'COUNT,{count}'
roll-count: 50000
roll-idle: 1m

file-mode: '0640'
move-to: outbox/
checksum-file: true
exec: ./send {}
verbose: true
