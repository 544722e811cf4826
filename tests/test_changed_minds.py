"""Options that change between runs, and inputs that go wrong halfway."""

import gzip
import signal
from pathlib import Path

import pytest
from support.files import append, contents, landed, rejects, write


def test_a_second_process_is_refused_when_the_file_grows_in_place(tailrace):
    first = tailrace.start("-o out/a.log --in-place")
    first.send("one\n")
    first.wait_until(lambda: Path("out/a.log").exists())
    assert tailrace.run("-o out/a.log --in-place", pipe="two\n", status=1).says("another tailrace")


def test_what_a_pipe_left_behind_is_not_read_in_another_format(tailrace):
    tailrace.run("--input-format jsonl --on-error fail -o 'out/{id}.jsonl'", pipe='{"a":1}\nbad\n', status=1)
    assert tailrace.run("--input-format csv -o 'out/{id}.jsonl'", pipe="a\n2\n", status=2).says("--input-format")
    tailrace.run("--input-format jsonl -o 'out/{id}.jsonl'", pipe="", status=3)
    tailrace.run("--input-format csv -o 'out/{id}.jsonl'", pipe="a\n2\n")
    assert landed() == '{"a":1}\n{"a":"2"}\n'


def test_a_begun_file_is_not_read_again_in_another_encoding(tailrace):
    write("a.log", b"ok\ncaf\xe9\n")
    tailrace.run("a.log -o 'out/{id}.jsonl'", status=3)
    append("a.log", "more\n")
    assert tailrace.run("a.log -o 'out/{id}.jsonl' --input-encoding latin1", status=2).says("a.log", "--input-encoding")


def test_a_file_that_was_begun_with_a_pattern_needs_it(tailrace):
    write("a.log", "1\n")
    tailrace.run("a.log -o 'out/{id}.jsonl' --pattern '(?<n>.+)'")
    append("a.log", "2\n")
    assert tailrace.run("a.log -o 'out/{id}.jsonl'", status=1).says("a.log", "--pattern")


def test_a_damaged_pipe_does_not_replace_a_good_file(tailrace):
    write("out/a.log", "good\n")
    data = gzip.compress("".join(f"{n}\n" for n in range(100_000)).encode())
    result = tailrace.run("-o out/a.log --if-exists overwrite", pipe=data[:100_000], status=1)
    assert contents() == {"a.log": "good\n"} and result.says("_rejects")
    assert Path("out/_rejects/a.log").read_text().startswith("0\n1\n")


def test_a_key_that_the_encoding_lacks_costs_only_its_record(tailrace):
    write("a.jsonl", '{"a":1}\n' * 5000 + '{"a":2,"名":3}\n{"a":4}\n')
    assert tailrace.run("a.jsonl -o 'out/{id}.csv' --encoding latin1", status=3).counts == (5001, 1, 1)
    assert [reject["line"] for reject in rejects()] == [5001]


@pytest.mark.slow
def test_the_spool_of_a_converted_pipe_is_trimmed_and_resumed(tailrace):
    line = "caf\xe9 " * 200 + "\n"
    command = "--input-encoding latin1 -o 'out/{id}.log' --commit-interval 10ms"
    run = tailrace.start(command)
    run.send(line.encode("latin-1") * 45_000)
    run.wait_until(lambda: not list(Path("out").glob(".tailrace/*/spool-*-0")))
    run.send(b"\n" * (2 << 20))  # More than a pipe holds, so that all before it has left the pipe.
    run.signal(signal.SIGKILL)
    run.finish(None)
    tailrace.run(command, pipe="")
    assert landed().rstrip("\n") + "\n" == line * 45_000
