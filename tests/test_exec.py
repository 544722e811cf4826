"""--exec."""

import os
import shlex
import signal
import zlib
from pathlib import Path

import pytest
from support.files import published, write

LIVE = "-o out/{id}.log --roll-count 1 --commit-interval 10ms"


def script(body, arguments=""):
    """The option that runs a shell script."""
    write("script", f"#!/bin/sh\n{body}\n").chmod(0o755)
    return f"--exec {shlex.quote(f'./script {arguments}')}"


def noted():
    return Path("noted").read_text().splitlines() if Path("noted").exists() else []


def test_the_path_is_one_argument_and_nothing_is_expanded(tailrace):
    name = "$(touch pwned); `x` 'y' {} *.log"
    write(f"in/{name}", "one\n")
    option = script('printf "%s\\n" "$@" > noted', """'a b' "c \\"d\\"" '$HOME' * ~ '' '{}' file={} {}""")
    tailrace.run(f"in -o out/{{source.name}} {option}")
    (path,) = (os.path.abspath(f"out/{name}") for name in published())
    assert "touch" in path
    assert noted() == ["a b", 'c "d"', "$HOME", "*", "~", "", "{}", f"file={path}", path]
    assert not Path("pwned").exists()


def test_the_command_is_told_of_the_file_and_shares_neither_input_nor_output(tailrace):
    option = script('env | grep ^TAILRACE_FILE_ | sort > noted; echo "said $1"; readlink /proc/self/fd/0 >> noted')
    result = tailrace.run(f"-o out/{{id}}.log --announce - {option}", pipe="a\nb\n", env={"TAILRACE_FILE_ID": "old"})
    size, checksum, file_id, name, records, stdin = noted()
    assert (size, name, records) == ("TAILRACE_FILE_BYTES=4", "TAILRACE_FILE_NAME=0.log", "TAILRACE_FILE_RECORDS=2")
    assert checksum == "TAILRACE_FILE_CHECKSUM=crc32:" + format(zlib.crc32(b"a\nb\n"), "08x")
    assert file_id.removeprefix("TAILRACE_FILE_ID=").encode() in result.stdout
    assert stdin == "/dev/null"
    assert b"said" not in result.stdout
    assert result.says("said", "out/0.log")


def test_a_failing_command_is_tried_again_in_order_and_across_runs_with_one_id(tailrace):
    write("in.log", "one\ntwo\n")
    option = script('echo "$TAILRACE_FILE_NAME $TAILRACE_FILE_ID" >> noted; test -e mended')
    arguments = f"in.log -o out/{{id}}.log --roll-count 1 --success-file {option}"
    assert tailrace.run(arguments, status=1).says("ended with status 1", "out/0.log", "next run")
    assert published() == ["0.log", "1.log"]
    assert len(noted()) > 1
    write("mended", "")
    tailrace.run(arguments)
    *firsts, second = noted()
    assert len(set(firsts)) == 1
    assert (firsts[0].split()[0], second.split()[0]) == ("0.log", "1.log")
    assert firsts[0].split()[1] != second.split()[1]
    assert "_SUCCESS" in published()
    tailrace.run(arguments)
    assert noted() == [*firsts, second]


def test_a_command_that_hangs_holds_up_neither_records_nor_announcements(tailrace):
    os.mkfifo("gate")
    option = script('echo "$TAILRACE_FILE_NAME" >> noted; test -e open || read -r _ < gate')
    run = tailrace.start(f"{LIVE} --threads 1 --announce - {option}")
    for count in range(1, 4):
        run.send("record\n")
        run.wait_until(lambda count=count: run.stdout.count(b"\n") == count and noted())
    assert noted() == ["0.log"]
    write("open", "")
    write("gate", "\n")
    run.finish()
    assert noted() == ["0.log", "1.log", "2.log"]


def test_a_stop_leaves_a_failing_command_to_the_next_run(tailrace):
    option = script('test -e mended && echo "$TAILRACE_FILE_NAME" >> noted')
    run = tailrace.start(f"{LIVE} {option}")
    run.send("one\n")
    run.wait_until(lambda: "trying again" in run.stderr)
    run.signal(signal.SIGTERM)
    run.wait_until(lambda: "next run" in run.stderr)
    run.finish()
    write("mended", "")
    tailrace.run(f"{LIVE} {option}", pipe="")
    assert noted() == ["0.log"]


def test_a_file_that_is_moved_away_is_passed_over(tailrace):
    option = script('grep -q good "$1" && echo "$TAILRACE_FILE_NAME" >> noted')
    run = tailrace.start(f"{LIVE} {option}")
    run.send("bad\ngood\n")
    run.wait_until(lambda: "trying again" in run.stderr)
    os.rename("out/0.log", "aside")
    assert run.finish().says("out/0.log", "is gone")
    assert noted() == ["1.log"]


def test_a_conversion_keeps_its_state_until_the_command_has_succeeded(tailrace):
    write("in.log", "one\n")
    arguments = f"in.log -o out/all.log {script('test -e mended && echo ran >> noted')}"
    run = tailrace.start(arguments)
    run.wait_until(lambda: "trying again" in run.stderr)
    run.signal(signal.SIGTERM)
    assert run.finish(None).status != 0
    write("mended", "")
    tailrace.run(arguments)
    assert (noted(), os.listdir("out")) == (["ran"], ["all.log"])


def test_retention_spares_a_file_until_its_command_has_succeeded(tailrace):
    option = script('test -e mended && cat "$1" >> noted')
    run = tailrace.start(f"{LIVE} --keep-for 1ms --keep-size 1 {option}")
    run.send("one\ntwo\nthree\n")
    run.wait_until(lambda: "trying again" in run.stderr and len(published()) == 3)
    write("mended", "")
    run.wait_until(lambda: not published())
    run.finish()
    assert noted() == ["one", "two", "three"]


@pytest.mark.parametrize("output", ["out/{.k}.jsonl", "out/a.jsonl"])
def test_a_file_is_not_overwritten_while_its_command_is_owed(tailrace, output):
    arguments = f"in.jsonl -o {output} --if-exists overwrite " + script('cat "$1" >> partner/all')
    first, second = '{"k":"a","day":1}\n', '{"k":"a","day":22}\n'
    write("in.jsonl", first)
    tailrace.run(arguments, status=1)
    write("in.jsonl", second)
    assert tailrace.run(arguments, status=1).says("ended with status", "next run")
    os.mkdir("partner")
    tailrace.run(arguments)
    assert Path("partner/all").read_text() == first + second
