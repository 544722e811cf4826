"""The pipeline files of docs/recipes.md that need S3 and Kafka."""

import signal
from decimal import Decimal

import pyarrow.parquet
from support.files import landed, parse_jsonl, published, rejects, write
from support.recipes import recipe, write_pod_logs
from support.watching import Endpoint


def test_pod_logs_are_archived_by_day_and_namespace(tailrace, bucket):
    records = write_pod_logs()
    env = bucket.env | {
        "PODS": "pods",
        "BUCKET": bucket.url[5:-1],
        "NODE_NAME": "node1",
        "STATE": "state",
        "METRICS": "0",
    }
    run = tailrace.start(recipe("pod-logs"), env=env)
    endpoint = Endpoint(run)
    run.wait_until(lambda: endpoint.metrics["written_records_total"] == len(records))
    run.signal(signal.SIGTERM)
    run.finish()
    bucket.download()
    folders = [name.partition("/node1-")[0] for name in published()]
    assert folders == [f"pods/day=2027-01-02/namespace={name}" for name in ("batch", "shop")]
    assert sorted((r["namespace"], r["pod"], r["container"], r["message"]) for r in parse_jsonl(landed())) == records


def test_a_topic_becomes_a_lake(tailrace, topic, bucket):
    t = topic()
    at = "2027-01-02T03:04:05Z"
    t.send([{"ts": at, "user": "a", "amount": 1.5}, {"ts": at, "user": "b", "amount": "much"}, None])
    write("client.properties", "")
    env = bucket.env | {"BROKERS": t.broker.address, "TOPIC": t.name, "GROUP": t.name, "BUCKET": bucket.url[5:-1]}
    tailrace.run(f"{recipe('kafka-lake')} --stop-at-end", env=env, status=3)
    bucket.download()
    rows = sorted(pyarrow.parquet.read_table(f"out/{t.name}").to_pylist(), key=lambda row: row["kafka_offset"])
    assert [(row["hour"], row["kafka_offset"], row["amount"], row["deleted"]) for row in rows] == [
        ("2027-01-02T03", 0, Decimal("1.50"), False),
        (None, 2, None, True),
    ]
    assert [reject["offset"] for reject in rejects(f"out/{t.name}")] == [1]
