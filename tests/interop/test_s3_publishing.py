"""What follows publishing, on a real S3 server."""

import hashlib
import zlib
from pathlib import Path

import pytest
from support.files import append, parse_jsonl, write


def test_objects_are_summed_announced_handed_to_a_command_and_marked(tailrace, bucket):
    write("in.log", "one\ntwo\n")
    command = "sh -c 'echo $1 >> ran' sh"
    steps = f'--checksum-file --success-file --announce - --exec "{command}"'
    arguments = f"in.log -o {bucket.url}{{id}}.log --roll-count 1 {steps}"
    lines = parse_jsonl(tailrace.run(arguments, env=bucket.env).stdout)
    assert bucket.names() == ["0.log", "0.log.sha256", "1.log", "1.log.sha256", "_SUCCESS"]
    for name, line in zip(("0.log", "1.log"), lines, strict=True):
        data = bucket.read(name)
        assert bucket.read(f"{name}.sha256").decode() == f"{hashlib.sha256(data).hexdigest()}  {name}\n"
        assert (line["path"], line["checksum"]) == (bucket.url + name, f"crc32:{zlib.crc32(data):08x}")
    assert Path("ran").read_text().split() == [line["path"] for line in lines]
    assert bucket.read("_SUCCESS") == b""

    append("in.log", "three\n")
    tailrace.run(arguments.replace("echo", "false"), env=bucket.env, status=1)
    assert "_SUCCESS" not in bucket.names()
    tailrace.run(arguments, env=bucket.env)
    assert bucket.names()[-3:] == ["2.log", "2.log.sha256", "_SUCCESS"]


def test_retention_deletes_only_this_pipelines_objects(tailrace, bucket):
    write("in.log", "aaa\nbbb\nccc\nddd\n")
    arguments = f"in.log -o {bucket.url}{{id}}.log --roll-count 1 --checksum-file"
    tailrace.run(arguments, env=bucket.env)
    bucket.write("1.log", "xxx\n")
    bucket.write("9.log", "yyy\n")
    tailrace.run(f"{arguments} --keep-size 4", env=bucket.env)
    assert bucket.names() == ["1.log", "1.log.sha256", "3.log", "3.log.sha256", "9.log"]


@pytest.mark.parametrize("option", ["--move-to done", "--link last", "--file-mode 0640", "--dir-mode 0750"])
def test_what_needs_a_folder_is_refused(tailrace, bucket, option):
    write("in.log", "one\n")
    assert tailrace.run(f"in.log -o {bucket.url}{{id}}.log {option}", env=bucket.env, status=2).says("is for folders")
    assert bucket.names() == []
