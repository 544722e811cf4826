"""When a file ends, and how fast records flow."""

import os
import signal
import time

import pytest
from support.files import contents, landed, parse_table, published, write
from support.records import events, jsonl, numbered


@pytest.mark.parametrize("arguments", ["", "--fields message"])
def test_a_file_ends_after_a_count_of_records(tailrace, arguments):
    write("in.log", numbered(0, 250))
    assert tailrace.run(f"in.log -o out/{{id}}.log --roll-count 100 {arguments}").counts == (250, 0, 3)
    assert list(contents().values()) == [numbered(0, 100), numbered(100, 200), numbered(200, 250)]


@pytest.mark.parametrize(("source", "size"), [("log", 1000), ("log", 100_000), ("jsonl", 1000), ("jsonl", 100_000)])
def test_a_file_ends_with_the_record_that_brings_it_to_size(tailrace, source, size):
    data = numbered(0, size // 2)
    write(f"in.{source}", data)
    tailrace.run(f"in.{source} -o out/{{id}}.{source} --roll-size {size}")
    *full, last = contents().values()
    assert landed() == data
    assert all(len(text) - len(text.splitlines(keepends=True)[-1]) < size <= len(text) for text in full)
    assert len(full) >= 1
    assert last


def test_every_table_has_a_header_and_a_record_however_small_the_size(tailrace):
    write("in.csv", "a,b\n1,2\n3,4\n")
    tailrace.run("in.csv -o out/{id}.csv --roll-size 1")
    assert contents() == {"0.csv": "a,b\n1,2\n", "1.csv": "a,b\n3,4\n"}


@pytest.mark.parametrize("codec", ["gz", "zst"])
def test_the_size_of_a_compressed_file_is_what_is_stored(tailrace, codec):
    size = 32 * 1024
    write("in.jsonl", jsonl(events(8000)))
    tailrace.run(f"in.jsonl -o out/{{id}}.csv.{codec} --roll-size 32K")
    *full, _ = (os.path.getsize(f"out/{name}") for name in published())
    assert len(full) > 2
    assert all(size <= stored < size * 1.5 for stored in full)
    assert [int(row["n"]) for text in contents().values() for row in parse_table(text)] == list(range(8000))


def test_whichever_limit_comes_first_ends_a_file(tailrace):
    write("in.log", "a\nb\nc\n" + "x" * 20 + "\nd\n")
    tailrace.run("in.log -o out/{id}.log --roll-count 3 --roll-size 20")
    assert list(contents().values()) == ["a\nb\nc\n", "x" * 20 + "\n", "d\n"]


def test_a_name_without_an_id_rolls_by_numbering(tailrace):
    write("in.log", "a\nb\nc\n")
    tailrace.run("in.log -o out/{source.stem}.log.gz --roll-count 1")
    assert contents() == {"in.log.gz": "a\n", "in.1.log.gz": "b\n", "in.2.log.gz": "c\n"}


@pytest.mark.parametrize("option", ["--roll-time", "--roll-idle"])
def test_time_ends_a_file_while_the_pipe_is_quiet(tailrace, option):
    run = tailrace.start(f"-o out/{{id}}.log {option} 100ms --commit-interval 10ms")
    for n in range(2):
        sent = time.monotonic()
        run.send(f"{n}\n")
        run.wait_until(lambda n=n: len(published()) > n)
        assert time.monotonic() - sent > 0.09
    run.finish()
    assert contents() == {"0.log": "0\n", "1.log": "1\n"}


def test_age_ends_a_busy_file_and_idleness_a_quiet_one(tailrace):
    for option, key in [("--roll-time", "busy"), ("--roll-idle", "quiet")]:
        run = tailrace.start(f"-o {key}/{{.message}}/{{id}}.log {option} 100ms --commit-interval 10ms")
        run.send("quiet\n")
        run.wait_until(lambda run=run, key=key: os.path.exists(f"{key}/{key}") or run.send("busy\n"))
        run.finish()


def test_idle_roll_periods_make_no_empty_files(tailrace):
    run = tailrace.start("-o out/{id}.csv.gz --fields message --roll-time 10ms --commit-interval 10ms")
    run.send("a\n")
    run.wait_until(published)
    time.sleep(0.15)
    assert run.finish().counts == (1, 0, 1)
    assert contents() == {"0.csv.gz": "message\na\n"}


def test_a_file_ends_when_the_clock_would_change_its_name(tailrace):
    folder = tailrace.start("-o folder/{gmtime:%s}/{id}.log --commit-interval 10ms")
    name = tailrace.start("-o name/{localtime:%s}.log --commit-interval 10ms")
    unique = tailrace.start("-o unique/{gmtime:%s}-{id}.log --commit-interval 10ms")
    for run in (unique, folder, name):
        run.send("a\n")
    folder.wait_until(lambda: published("folder"))
    name.wait_until(lambda: published("name"))
    for run in (unique, folder, name):
        run.finish(last_input=b"b\n")
    assert list(contents("folder").values()) == list(contents("name").values()) == ["a\n", "b\n"]
    assert list(contents("unique").values()) == ["a\nb\n"]


def test_a_hangup_publishes_every_open_file_and_the_run_goes_on(tailrace):
    run = tailrace.start("-o out/{.message}/{id}.log --roll-count 2 --commit-interval 10ms")
    run.send("a\nb\nseen\nseen\n")
    run.wait_until(published)
    assert published() == ["seen/0.log"]
    run.signal(signal.SIGHUP)
    run.wait_until(lambda: len(published()) == 3)
    run.finish(last_input=b"a\n")
    assert contents() == {"a/1.log": "a\n", "a/3.log": "a\n", "b/2.log": "b\n", "seen/0.log": "seen\nseen\n"}


def test_a_hangup_leaves_a_fixed_name_open(tailrace):
    run = tailrace.start("--input-format jsonl -o out/all.jsonl")
    run.send("1\nbad\n")
    run.wait_until(lambda: "-:2" in run.stderr)
    run.signal(signal.SIGHUP)
    run.finish(status=3, last_input=b"2\n")
    assert contents() == {"all.jsonl": "1\n2\n"}


@pytest.mark.parametrize("source", ["log", "jsonl", "csv"])
def test_a_rate_is_never_exceeded(tailrace, source):
    data = numbered(0, 301)
    started = time.monotonic()
    assert tailrace.convert(data, source, source, "--rate 1000").stdout.decode() == data
    assert time.monotonic() - started > 0.25
