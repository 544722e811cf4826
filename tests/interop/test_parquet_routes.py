"""Parquet from Kafka, and into S3."""

import pyarrow.parquet as pq
from support.files import published, write
from support.records import jsonl


def test_partitions_land_in_s3(tailrace, bucket):
    records = [{"n": n, "k": "ab"[n % 2]} for n in range(1000)]
    write("in.jsonl", jsonl(records))
    tailrace.run(f"in.jsonl -o {bucket.url}k={{.k}}/{{id}}.parquet --roll-count 300", env=bucket.env)
    assert pq.read_table(bucket.download()).sort_by("n").to_pylist() == records


def test_a_consumer_group_lands_each_record_once(tailrace, topic):
    source = topic(2)
    for numbers in range(500), range(500, 700):
        for partition in range(2):
            source.send([{"p": partition, "n": n} for n in numbers], partition)
        tailrace.run(f"{source.once} --input-format jsonl -o out/{{partition}}-{{id}}.parquet")
    assert len(published()) == 4
    found = pq.read_table("out").sort_by([("p", "ascending"), ("n", "ascending")])
    assert found.to_pylist() == [{"p": p, "n": n} for p in range(2) for n in range(700)]
