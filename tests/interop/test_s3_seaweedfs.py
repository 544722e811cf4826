"""Output to a real S3 server that behaves."""

import random
import signal
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from support.files import append, contents, landed, original, parse_jsonl, published, rejects, write
from support.records import events, jsonl, numbered


def test_the_server_refuses_what_is_not_rightly_signed(tailrace, bucket):
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{bucket.server.endpoint}/lake/ready")
    write("in.log", "a\n")
    secret = "another/secret/0123456789"
    result = tailrace.run(f"in.log -o {bucket.url}a.log", env={**bucket.env, "AWS_SECRET_ACCESS_KEY": secret}, status=1)
    assert result.says("SignatureDoesNotMatch", "check the credentials from the environment")
    assert secret not in result.stderr
    assert bucket.names() == []


def test_partitions_and_rejects_land_and_a_second_run_adds_only_what_is_new(tailrace, bucket):
    records = events(3000)
    write("in.jsonl", jsonl(records[:2000]) + "{broken\n")
    command = f"in.jsonl -o {bucket.url}day={{.ts:%F}}/{{.service}}-{{id}}.jsonl.zst --roll-count 100"
    assert tailrace.run(command, env=bucket.env, status=3).counts[:2] == (2000, 1)
    append("in.jsonl", jsonl(records[2000:]))
    assert tailrace.run(command, env=bucket.env).written == 1000

    out = bucket.download()
    assert sorted(parse_jsonl(landed(out)), key=lambda record: record["n"]) == records
    assert [original(reject) for reject in rejects(out)] == [b"{broken"]
    assert not list(Path("state-home").rglob("f[0-9]*"))


def test_a_large_file_goes_in_parts(tailrace, bucket):
    data = random.Random(1).randbytes(40 << 20)
    write("in.bin", data)
    tailrace.run(f"in.bin --input-format raw -o {bucket.url}copy.bin", env=bucket.env)
    assert bucket.names() == ["copy.bin"]
    assert bucket.head("copy.bin")["ETag"].endswith('-3"')
    assert bucket.read("copy.bin") == data
    assert bucket.uploads() == []


def test_an_empty_file_is_an_empty_object(tailrace, bucket):
    write("in.log", "")
    tailrace.run(f"in.log -o {bucket.url}empty.log --write-empty", env=bucket.env)
    assert bucket.read("empty.log") == b""


def test_awkward_values_stay_data(tailrace, bucket):
    values = ["a b", "a+b", "é€😀", "a&b<c>", "../x", "a?b#c", "100%", "~!$(),;@", "a\nb"]
    write("in.jsonl", jsonl({"k": value} for value in values))
    tailrace.run("in.jsonl -o local/k={.k}/{id}.jsonl")
    tailrace.run(f"in.jsonl -o {bucket.url}k={{.k}}/{{id}}.jsonl", env=bucket.env)
    assert contents(bucket.download()) == contents("local")


def test_a_name_that_xml_cannot_hold_is_encoded(tailrace, bucket):
    write("in/caf\udce9.log", "a\n")
    write("in/é\x01.log", "a\n")
    tailrace.run(f"in -o {bucket.url}{{source}}", env=bucket.env)
    assert bucket.names() == ["caf%E9.log", "é%01.log"]


def test_a_key_past_the_limit_rejects_its_record(tailrace, bucket):
    write("in.jsonl", jsonl([{"k": "/".join(["x" * 200] * 6)}, {"k": "short"}]))
    result = tailrace.run(f"in.jsonl -o {bucket.url}{{.k:path}}/{{id}}.jsonl", env=bucket.env, status=3)
    assert result.says("too long")
    assert published(bucket.download()) == ["short/0.jsonl"]


def test_a_taken_name_fails_or_is_numbered_or_replaced(tailrace, bucket):
    write("in.log", "new\n")
    bucket.write("a.log", "old\n")
    assert tailrace.run(f"in.log -o {bucket.url}a.log", env=bucket.env, status=1).says(f"{bucket.url}a.log already")
    tailrace.run(f"in.log -o {bucket.url}a.log --if-exists number", env=bucket.env)
    assert contents(bucket.download()) == {"a.log": "old\n", "a.1.log": "new\n"}
    tailrace.run(f"in.log -o {bucket.url}a.log --if-exists overwrite", env=bucket.env)
    assert bucket.read("a.log") == b"new\n"


def test_files_of_one_name_are_numbered_in_order(tailrace, bucket):
    write("in.log", numbered(0, 5))
    tailrace.run(f"in.log -o {bucket.url}{{source.stem}}.log --roll-count 1", env=bucket.env)
    assert [bucket.read(f"in{number}.log") for number in ("", ".1", ".2", ".3", ".4")] == [
        b"%d\n" % n for n in range(5)
    ]


def test_objects_get_the_headers_that_are_asked_for(tailrace, bucket):
    write("in.log", "a\n")
    headers = "--s3-header 'Content-Type: text/plain' --s3-header 'x-amz-meta-a: one  two' --s3-header x-amz-meta-a-b:3"
    tailrace.run(f"in.log -o {bucket.url}a.log {headers}", env=bucket.env)
    head = bucket.head("a.log")
    assert head["ContentType"] == "text/plain"
    assert {"a": "one two", "a-b": "3"}.items() <= {k.lower(): v for k, v in head["Metadata"].items()}.items()


def test_a_pipe_is_published_as_it_goes_and_at_a_stop(tailrace, bucket):
    process = tailrace.start(f"-o {bucket.url}{{id}}.log --roll-count 10 --commit-interval 20ms", env=bucket.env)
    process.send(numbered(0, 15))
    process.wait_until(lambda: bucket.names() == ["0.log"])
    process.signal(signal.SIGTERM)
    process.finish()
    assert landed(bucket.download()) == numbered(0, 15)


def test_the_state_of_one_server_is_not_taken_for_anothers(tailrace, bucket):
    write("in.log", "a\n")
    command = f"in.log -o {bucket.url}{{id}}.log --state kept"
    tailrace.run(command, env=bucket.env)
    assert not Path("state-home").exists()

    elsewhere = f"{command} --s3-endpoint http://localhost:{bucket.server.port}"
    assert tailrace.run(elsewhere, env=bucket.env, status=2).says("has so far been at 127.0.0.1", "s3-endpoint")
    next(Path("kept").rglob("s3-endpoint")).unlink()
    assert tailrace.run(elsewhere, env=bucket.env).written == 0


def test_open_files_end_early_to_stay_under_the_cap(tailrace, bucket):
    records = [{"k": n % 4, "n": n, "pad": "x" * 100} for n in range(40000)]
    write("in.jsonl", jsonl(records))
    result = tailrace.run(f"in.jsonl -o {bucket.url}{{.k}}/{{id}}.jsonl --s3-stage-size 1M", env=bucket.env)
    assert result.says("--s3-stage-size", "end early")
    assert len(bucket.names()) > 4
    assert sorted(parse_jsonl(landed(bucket.download())), key=lambda record: record["n"]) == records
