"""The manual's commands for Kafka and S3 run as they are printed, but for the servers' addresses."""

import re
import signal

import pyarrow.parquet
from support.files import landed, parse_jsonl, read, write
from support.pages import printed, shell
from support.watching import Endpoint

EVENT = {"ts": "2027-01-02T03:04:05Z", "user": "Ines"}


def at_home(command, bucket, topic=None):
    command = re.sub(r"s3://[\w-]+/", bucket.url, command)
    command = re.sub(r"https://\S+", bucket.server.endpoint, command)
    if topic:
        command = re.sub(r"kafka://\S+", topic.url, command).replace("--group lake", f"--group {topic.name}")
    return command


def test_a_log_is_followed_into_a_bucket(tailrace, bucket):
    write("app/a.log", "up\n")
    (command,) = printed("docs/s3.md", "--follow")
    arguments = at_home(command, bucket).replace("tailrace run /var/log/", "")
    run = tailrace.start(f"{arguments} --metrics 0", env=bucket.env)
    endpoint = Endpoint(run)
    run.wait_until(lambda: endpoint.metrics["written_records_total"] == 1)
    run.signal(signal.SIGTERM)
    run.finish()
    assert landed(bucket.download()) == "up\n"


def test_a_file_is_converted_into_a_bucket(tailrace, bucket):
    write("events.jsonl", '{"user":"Ines"}\n')
    (command,) = printed("docs/s3.md", "--s3-endpoint")
    shell(at_home(command, bucket), bucket.env)
    assert pyarrow.parquet.read_table(f"{bucket.download()}/events.parquet").to_pylist() == [{"user": "Ines"}]


def test_the_commands_for_kafka_run(tailrace, topic, bucket):
    def run(command, more=""):
        t = topic()
        t.send([EVENT])
        shell(at_home(command, bucket, t) + more, bucket.env)

    write("client.properties", "")
    to_folder, to_bucket = printed("docs/kafka.md", "kafka://")
    run(to_folder, " --stop-at-end")
    assert parse_jsonl(landed("lake")) == [EVENT]
    run(to_bucket, " --stop-at-end")
    assert pyarrow.parquet.read_table(f"{bucket.download()}/clicks").column("user").to_pylist() == ["Ines"]
    run(*printed("docs/recipes.md", "kafka://"))
    assert parse_jsonl(read("sample.jsonl")) == [EVENT]
