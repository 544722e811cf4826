"""Standard input, named pipes and standard output."""

import json
import os
import subprocess

import pytest
from support.command import BINARY, PATIENCE
from support.files import append, contents, landed, write
from support.records import numbered


@pytest.mark.parametrize("name", ["", "-", "/dev/stdin"])
def test_a_pipe_lands_to_its_last_unended_line(tailrace, name):
    data = numbered(0, 50_000)
    assert tailrace.run(f"{name} -o out/{{id}}.log", pipe=data + "end").written == 50_001
    assert landed() == data + "end\n"


def test_each_pipe_is_new_input(tailrace):
    for data in ["a,b\n1,2", "a,b\n1,2", "b;a\n3;4\n"]:
        tailrace.run("--input-format csv -o out/{id}.csv", pipe=data)
    assert list(contents().values()) == ["a,b\n1,2\n", "a,b\n1,2\n", "a,b\n4,3\n"]


def test_a_piped_conversion_leaves_no_state(tailrace):
    tailrace.run("-o out.jsonl", pipe="a\n")
    assert os.listdir() == ["out.jsonl"]


def test_input_redirected_from_a_file_is_read_as_that_file(tailrace):
    for line in ["a\n", "", "b\n"]:
        append("in.log", line)
        with open("in.log", "rb") as file:
            tailrace.run("-o out/{id}.log", stdin=file)
    assert contents() == {"0.log": "a\n", "1.log": "b\n"}


def test_redirected_input_starts_where_the_last_reader_stopped(tailrace):
    with write("in.log", "skipped\nkept\n").open("rb", buffering=0) as file:
        file.read(8)
        tailrace.run("-o out/{id}.log", stdin=file)
    assert landed() == "kept\n"


def test_a_named_pipe_is_read_in_the_format_of_its_name(tailrace):
    os.mkfifo("feed.csv")
    run = tailrace.start("feed.csv -o out/{source.stem}-{id}.jsonl")
    subprocess.run(["tee", "feed.csv"], input=b"a\n1\n", stdout=subprocess.DEVNULL, timeout=PATIENCE, check=True)
    run.finish()
    assert contents() == {"feed-0.jsonl": '{"a":"1"}\n'}


def test_a_record_that_arrives_in_pieces_is_one_record(tailrace):
    run = tailrace.start("--input-format jsonl -o -")
    run.send('{"a":1}\n{"a":')
    run.wait_until(lambda: run.stdout == b'{"a":1}\n')
    assert run.finish(last_input=b"2}\n").stdout == b'{"a":1}\n{"a":2}\n'


def test_a_quiet_pipe_gets_its_table_without_a_full_sample(tailrace):
    run = tailrace.start("--input-format jsonl -o - --format csv")
    run.send('{"a":1}\n')
    run.wait_until(lambda: run.stdout == b"a\n1\n")
    assert run.finish(status=3, last_input=b'{"b":2}\n{"a":3}\n').stdout == b"a\n1\n3\n"


def test_standard_output_keeps_no_state(tailrace):
    write("in.log", "a\n")
    assert [tailrace.run("in.log -o -").stdout for _ in range(2)] == [b"a\n", b"a\n"]
    assert tailrace.run("-o -", pipe="b\n").stdout == b"b\n"
    assert os.listdir() == ["in.log"]


def test_standard_output_rejects_to_standard_error(tailrace):
    result = tailrace.convert("1\nbad\n2\n", "jsonl", "jsonl", status=3)
    assert result.stdout == b"1\n2\n"
    assert [json.loads(line)["original"] for line in result.notices] == ["bad"]


def test_a_link_to_standard_output_is_never_replaced(tailrace):
    os.symlink("/proc/self/fd/1", "stdout")
    assert tailrace.run("-o stdout --if-exists overwrite", pipe="a\n", status=2).says("-o -")
    assert os.path.islink("stdout")


def test_a_full_standard_output_fails_the_run(tailrace):
    write("in.log", "a\n")
    with open("/dev/full", "wb") as full:
        result = subprocess.run([BINARY, "run", "in.log", "-o", "-"], stdout=full, stderr=subprocess.PIPE, check=False)
    assert result.returncode == 1
    assert b"standard output" in result.stderr
