# Lands a topic as hourly Parquet. Start it as often as you like, anywhere.
input: kafka://${BROKERS}/${TOPIC}
group: ${GROUP:-lake}
kafka-config: client.properties

set:
  - kafka_topic={topic}
  - kafka_partition={partition}
  - kafka_offset={offset}
  - deleted={.@tombstone}
schema: 'ts:time, user:text, amount:decimal(12,2)'

output: s3://${BUCKET}/${TOPIC}/hour={.ts:%Y-%m-%dT%H}/{partition:02}-{id}.parquet
roll-size: 256M
roll-time: 10m
