"""What happens to a file that grows in place once it closes."""

import os
import signal
import subprocess
import zlib
from pathlib import Path

import pytest
from support.files import append, contents, landed, parse_jsonl, pipe_through, published, write

LINES = "".join(f"line {number}\n" for number in range(200_000))
# A time in the name that does not change during a test.
DAILY = "in.log -o out/{localtime:%z}.log --in-place"


@pytest.mark.parametrize(
    ("codec", "extension"), [("gzip", "gz"), ("zstd", "zst"), ("lz4", "lz4"), ("xz", "xz"), ("bzip2", "bz2")]
)
def test_a_closed_file_is_compressed_and_keeps_its_time(tailrace, codec, extension):
    write("in.log", LINES)
    result = tailrace.run(f"in.log -o out/all.log --in-place --compress-closed {codec} --announce - --checksum-file")
    assert published() == [f"all.log.{extension}", f"all.log.{extension}.sha256"]
    data = Path(f"out/all.log.{extension}").read_bytes()
    assert pipe_through([codec, "-dc"], data).decode() == LINES
    (line,) = parse_jsonl(result.stdout)
    assert (line["records"], line["bytes"], line["checksum"]) == (200_000, len(data), f"crc32:{zlib.crc32(data):08x}")
    subprocess.run(["sha256sum", "-c", "--quiet", published()[1]], cwd="out", check=True)


def test_the_link_follows_the_file_that_grows_while_closed_ones_are_compressed(tailrace):
    run = tailrace.start(
        "-o out/{localtime:%z}.log --in-place --compress-closed gzip --link out/current", env={"TZ": "UTC"}
    )
    run.send("one\n")
    run.wait_until(lambda: Path("out/current").exists() and Path("out/current").read_text() == "one\n")
    written = Path("out/+0000.log").stat().st_mtime_ns
    run.signal(signal.SIGHUP)
    run.wait_until(lambda: not Path("out/+0000.log").exists())
    run.send("two\n")
    run.finish()
    assert contents() == {"+0000.log.gz": "one\n", "+0000.1.log": "two\n", "current": "two\n"}
    assert os.readlink("out/current") == "+0000.1.log"
    assert Path("out/+0000.log.gz").stat().st_mtime_ns == written


def test_a_file_named_by_the_clock_goes_on_across_runs_and_closes_when_the_clock_moves_on(tailrace):
    arguments = "in.log -o out/{localtime:%s}.log --in-place --compress-closed gzip --announce -"
    write("in.log", "one\n")
    first = tailrace.run(arguments)
    run = tailrace.start(f"{arguments} --follow")
    run.wait_until(lambda: first.stdout + run.stdout)
    (line,) = parse_jsonl(first.stdout + run.stdout)
    assert (line["reason"], line["path"][-7:], landed()) == ("clock", ".log.gz", "one\n")


def test_a_restart_within_the_day_goes_on_with_the_open_file(tailrace):
    write("in.log", "one\n")
    tailrace.run(f"{DAILY} --compress-closed gzip", env={"TZ": "UTC"})
    append("in.log", "two\n")
    tailrace.run(f"{DAILY} --compress-closed gzip --link current", env={"TZ": "UTC"})
    assert contents() == {"+0000.log": "one\ntwo\n"}
    assert os.readlink("current") == "out/+0000.log"


def test_one_name_can_be_used_by_each_run_once_its_file_has_moved(tailrace):
    write("in.log", "")
    for line in ("one\n", "two\n"):
        append("in.log", line)
        tailrace.run("in.log -o out/all.log --in-place --move-to done")
    assert (contents(), contents("done")) == ({}, {"all.log": "one\n", "all.1.log": "two\n"})


def test_a_file_named_by_its_fields_is_deleted_once_it_has_been_quiet_that_long(tailrace):
    run = tailrace.start("--input-format jsonl -o out/{.k}.jsonl --in-place --keep-for 200ms --announce -")
    run.send('{"k":"a"}\n')
    run.wait_until(lambda: run.stdout and not published())
    run.finish()


def test_the_checksum_of_an_appended_file_covers_what_others_wrote(tailrace):
    write("in.log", "ours\n")
    write("out/0.log", "theirs\n")
    (line,) = parse_jsonl(tailrace.run("in.log -o out/{id}.log --if-exists append --announce -").stdout)
    assert (line["bytes"], line["checksum"]) == (12, "crc32:" + format(zlib.crc32(b"theirs\nours\n"), "08x"))


def test_a_file_that_was_taken_while_it_grew_is_not_announced(tailrace):
    run = tailrace.start("-o out/{id}.log --in-place --announce - --compress-closed gzip")
    run.send("one\n")
    run.wait_until(Path("out/0.log").exists)
    os.rename("out/0.log", "taken")
    write("out/0.log", "not ours\n")
    assert run.finish().stdout == b""
    assert contents() == {"0.log": "not ours\n"}


@pytest.mark.parametrize("name", ["f.log", "f.log.gz", "{id}.log", "{id}.log.zst"])
def test_an_empty_file_is_made_in_place_if_asked(tailrace, name):
    tailrace.run(f"-o out/{name} --in-place --write-empty", pipe="")
    assert list(contents().values()) == [""]
    tailrace.run(f"-o out/{name} --in-place --write-empty", pipe="one\n")
    assert landed() == "one\n"


@pytest.mark.parametrize("fields", ["", "--fields a"])
def test_an_empty_table_in_place_gets_its_header_once(tailrace, fields):
    for records in ("", '{"a":1}\n'):
        tailrace.run(f"--input-format jsonl -o out/f.csv --in-place --write-empty {fields}", pipe=records)
    assert contents() == {"f.csv": "a\n1\n"}
