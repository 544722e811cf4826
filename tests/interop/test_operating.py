"""The metrics against promtool, and the questions against S3 and Kafka."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.command import REPOSITORY
from support.files import write
from support.questions import ask, status
from support.watching import Endpoint


@pytest.fixture(scope="session")
def promtool():
    """Debian's package is unpacked and not installed, which would start a server."""
    folder = REPOSITORY / os.environ.get("TAILRACE_INTEROP", "build/interop") / "prometheus"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as work:
            subprocess.run(["apt-get", "-qq", "download", "prometheus"], cwd=work, check=True)
            subprocess.run(["dpkg-deb", "--extract", *Path(work).glob("*.deb"), "root"], cwd=work, check=True)
            Path(work, "root").rename(folder)
    return folder / "usr/bin/promtool"


def test_promtool_finds_no_fault_with_the_metrics(tailrace, promtool):
    run = tailrace.start("--input-format jsonl -o out/{id}.csv --fields a --metrics 0 --commit-interval 10ms")
    endpoint = Endpoint(run)
    run.send('{"a":1}\nbad\n')
    run.wait_until(lambda: endpoint.metrics["rejected_records_total"] == 1)
    page = endpoint.ask("/metrics")[1]

    def lint(text):
        done = subprocess.run([promtool, "check", "metrics"], input=text, text=True, capture_output=True, check=False)
        return done.returncode, done.stdout + done.stderr

    assert lint(page) == (0, "")
    assert lint(page.replace("_total", ""))[0] != 0


def test_promtool_takes_the_alerts_of_the_manual(tmp_path, promtool):
    rules = (REPOSITORY / "docs/operating.md").read_text().split("```yaml\n")[1].split("```")[0]
    subprocess.run([promtool, "check", "rules", write(tmp_path / "rules.yaml", rules)], check=True)


def test_output_in_s3_can_be_asked_about(tailrace, bucket):
    write("in.log", "a\nb\nc\n")
    tailrace.run(f"in.log -o {bucket.url}{{id}}.log --roll-count 1", env=bucket.env)
    assert status(tailrace, f"{bucket.url} in.log", env=bucket.env)["published"][2]["path"] == f"{bucket.url}2.log"
    assert ask(tailrace, "verify", bucket.url, env=bucket.env)["pipelines"][0]["sound_files"] == 3
    bucket.remove("0.log")
    bucket.write("1.log", "x\n")
    faults = ask(tailrace, "verify", bucket.url, env=bucket.env, status=1)["pipelines"][0]["faults"]
    assert [fault["state"] for fault in faults] == ["missing", "changed"]
    tailrace.run(f"{bucket.url} in.log", command="forget", env=bucket.env)
    assert tailrace.run(f"in.log -o {bucket.url}{{id}}.log", env=bucket.env).written == 3


def test_check_takes_nothing_from_kafka_and_hides_its_options(tailrace, topic):
    arguments = f"{topic().member} --kafka-option client.id=SECRET -o out/{{partition}}-{{id}}.log"
    said = tailrace.run(arguments, command="check").stdout
    assert (b"client.id=(hidden)" in said, b"SECRET" in said, b"no records were tried" in said) == (True, False, True)
    assert os.listdir() == []
    tailrace.run(f"{arguments} --stop-at-end")
    assert tailrace.run("out", command="status", status=2).says("kafka-consumer-groups.sh")


def test_the_metrics_show_how_far_behind_kafka_a_run_is(tailrace, topic):
    t = topic()
    t.send([b"a"] * 100)
    arguments = f"{t.member} -o out/{{partition}}-{{id}}.log --metrics 0"
    slow = tailrace.start(f"{arguments} --rate 1")
    endpoint = Endpoint(slow)
    slow.wait_until(lambda: 0 < endpoint.metrics["unread_messages"] < 100)
    slow.signal(15)
    slow.finish()
    fast = tailrace.start(arguments)
    endpoint = Endpoint(fast)
    fast.wait_until(lambda: endpoint.metrics["read_records_total"] > 0 and endpoint.metrics["unread_messages"] == 0)
