# Archives every pod's logs in S3, by day and namespace.
input: ${PODS:-/var/log/pods}
follow: true
input-format: cri
path-pattern: '/(?<namespace>[^/_]+)_(?<pod>[^/_]+)_[^/]+/(?<container>[^/]+)/[^/]+$'
multiline-continue: '^(\s|Caused by: )'

output: s3://${BUCKET}/pods/day={.time:%F}/namespace={.namespace}/{worker}-{id}.jsonl.zst
worker: ${NODE_NAME}
roll-size: 128M
roll-time: 15m

state: ${STATE:-/var/lib/tailrace/pod-logs}
s3-stage-size: 10G
memory: 128M
metrics: ${METRICS:-9598}
