"""--in-place and --if-exists append, signals, and the clock."""

import glob
import os
import signal
import time
from datetime import datetime, timezone
from itertools import pairwise
from pathlib import Path

import pytest
from live_support import ABSENCES, Pipeline, assert_same_lines, is_committed, wait_for_handlers
from support.files import append, compress, contents, landed, published, read, rejects, write
from support.records import jsonl, numbered

LOG = "logs/app.log"

each_absence = pytest.mark.parametrize("absence", ABSENCES)
each_codec = pytest.mark.parametrize("codec", ["", ".gz", ".zst"])


def stored(codec, text):
    return compress(codec[1:], text) if codec else text


@each_absence
@each_codec
def test_a_growing_table_has_one_header_and_is_never_cut_back(tailrace, absence, codec):
    write("logs/a.jsonl", "")
    pipeline = Pipeline(tailrace, "logs --fields n", output=f"-o out/a.csv{codec} --in-place")
    before = b""
    for n in range(3):
        with pipeline.absent(absence):
            append("logs/a.jsonl", jsonl([{"n": n}]))
        pipeline.expect("n\n" + numbered(0, n + 1))
        now = Path(f"out/a.csv{codec}").read_bytes()
        assert now.startswith(before)
        before = now
    pipeline.finish("n\n" + numbered(0, 3))
    assert published() == [f"a.csv{codec}"]


def test_a_lone_line_shows_without_waiting_for_the_commit_interval(tailrace):
    run = tailrace.start("-o out/a.log --in-place --commit-interval 1h")
    for n in range(3):
        run.send(f"{n}\n")
        run.wait_until(lambda n=n: landed() == numbered(0, n + 1))
    run.finish()


@each_codec
@pytest.mark.parametrize("mode", ["--in-place", "--if-exists append"])
def test_later_runs_go_on_with_the_same_file_and_columns(tailrace, codec, mode):
    for record in ({"a": 1, "b": 2}, {"b": 4, "a": 3}):
        tailrace.run(f"--input-format jsonl -o out/a.csv{codec} {mode}", pipe=jsonl([record]))
    tailrace.run(f"--input-format jsonl -o out/a.csv{codec} {mode}", pipe=jsonl([{"a": 5}, {"c": 6}]), status=3)
    assert contents() == {f"a.csv{codec}": "a,b\n1,2\n3,4\n5,\n"}
    assert len(rejects()) == 1


@each_codec
@pytest.mark.parametrize(
    ("there", "expected"),
    [
        ("n\n0\n", "n\n0\n1\n"),
        ("n\n0", "n\n0\n1\n"),
        ("n", "n\n1\n"),
        ("\ufeffn\r\n0\r\n", "\ufeffn\r\n0\r\n1\n"),
        ("", "n\n1\n"),
    ],
)
def test_append_goes_on_with_a_foreign_table(tailrace, codec, there, expected):
    write(f"out/a.csv{codec}", stored(codec, there))
    tailrace.run(f"--input-format jsonl -o out/a.csv{codec} --if-exists append", pipe='{"n":1}\n')
    assert contents() == {f"a.csv{codec}": expected}


@pytest.mark.parametrize(
    ("name", "there", "why"),
    [
        ("a.csv", b"other\n0\n", "header"),
        ("a.csv", b"n,more\n0,1\n", "header"),
        ("a.csv.gz", compress("gz", "other\n"), "header"),
        ("a.csv.gz", b"n\n0\n", "compressed"),
        ("a.csv", compress("gz", "n\n0\n"), "compressed"),
        ("a.csv.gz", compress("gz", "n\n" + numbered(0, 999))[:-20], "damaged"),
        ("a.csv.zst", compress("zst", "n\n" + numbered(0, 999))[:-20], "damaged"),
    ],
    ids=range(7),
)
def test_append_refuses_a_file_that_its_records_do_not_fit(tailrace, name, there, why):
    path = write(f"out/{name}", there)
    write("a.jsonl", '{"n":1}\n')
    assert tailrace.run(f"a.jsonl -o out/{name} --if-exists append", status=1).says("cannot append", why)
    assert path.read_bytes() == there


def test_in_place_alone_leaves_a_foreign_file_as_it_is(tailrace):
    write("out/a.log", "foreign\n")
    write("a.log", "1\n")
    assert tailrace.run("a.log -o out/a.log --in-place", status=1).says("already exists")
    for n in (2, 3):
        append("a.log", f"{n}\n")
        tailrace.run("a.log -o out/{source} --in-place")
    assert contents() == {"a.log": "foreign\n", "a.1.log": "1\n2\n3\n"}


def test_overwrite_replaces_a_foreign_file_once(tailrace):
    write("out/a.log", "foreign\n")
    for n in (1, 2):
        tailrace.run("-o out/a.log --in-place --if-exists overwrite", pipe=f"{n}\n")
    assert contents() == {"a.log": "1\n2\n"}


@each_absence
def test_what_another_writer_appends_is_kept(tailrace, absence):
    write(LOG, "1\n")
    pipeline = Pipeline(tailrace, LOG, output="-o out/a.log --if-exists append")
    pipeline.expect("1\n")
    with pipeline.absent(absence):
        append("out/a.log", "theirs\n")
        append(LOG, "2\n")
    pipeline.finish("1\ntheirs\n2\n")


@each_absence
@each_codec
@pytest.mark.parametrize("name", ["{id}", "{source.stem}"])
def test_growing_files_roll(tailrace, absence, codec, name):
    write("logs/a.csv", "n\n")
    pipeline = Pipeline(tailrace, "logs --fields n --roll-count 10", output=f"-o out/{name}.csv{codec} --in-place")
    for start in range(0, 45, 15):
        with pipeline.absent(absence):
            append("logs/a.csv", numbered(start, start + 15))
        pipeline.wait_until(lambda start=start: f"\n{start + 14}\n" in landed())
    pipeline.stop()
    ends = [0, 10, 15, 25, 30, 40, 45] if (absence, name) == ("stopped", "{id}") else [0, 10, 20, 30, 40, 45]
    assert sorted(contents().values()) == sorted(f"n\n{numbered(*pair)}" for pair in pairwise(ends))


def test_a_growing_file_rolls_by_its_whole_size(tailrace):
    for start in range(1000, 1100, 25):
        tailrace.run("-o out/{worker}.log --worker w --in-place --roll-size 200", pipe=numbered(start, start + 25))
    assert contents() == {
        "w.log": numbered(1000, 1040),
        "w.1.log": numbered(1040, 1080),
        "w.2.log": numbered(1080, 1100),
    }


@each_absence
def test_each_partition_grows_by_itself(tailrace, absence):
    write("logs/a.jsonl", "")
    output = "-o out/{.key}/a.csv --in-place"
    pipeline = Pipeline(tailrace, "logs --fields n", output=output, under="prlimit --nofile=64")
    for turn in range(2):
        with pipeline.absent(absence):
            append("logs/a.jsonl", jsonl({"key": key, "n": turn} for key in range(100)))
        pipeline.expect(("n\n" + numbered(0, turn + 1)) * 100)
    pipeline.finish("n\n0\n1\n" * 100)


@each_absence
@pytest.mark.parametrize("take", [os.unlink, lambda path: os.rename(path, "taken")], ids=["deleted", "renamed"])
def test_a_new_file_begins_when_a_growing_one_is_taken_away(tailrace, absence, take):
    write("logs/a.csv", "n\n1\n")
    pipeline = Pipeline(tailrace, "logs --fields n", output="-o out/a.csv --in-place")
    pipeline.expect("n\n1\n")
    with pipeline.absent(absence):
        take("out/a.csv")
        append("logs/a.csv", "2\n")
    pipeline.finish("n\n2\n")


@each_absence
def test_append_begins_again_in_a_file_that_was_cut(tailrace, absence):
    write("logs/a.csv", "n\n1\n")
    pipeline = Pipeline(tailrace, "logs --fields n", output="-o out/a.csv --if-exists append")
    pipeline.expect("n\n1\n")
    with pipeline.absent(absence):
        os.truncate("out/a.csv", 0)
        append("logs/a.csv", "2\n")
    pipeline.finish("n\n2\n")


def test_in_place_alone_stops_at_a_file_that_was_cut_and_loses_nothing(tailrace):
    write(LOG, "1\n")
    pipeline = Pipeline(tailrace, LOG)
    pipeline.expect("1\n")
    os.truncate("out/all.log", 0)
    append(LOG, "2\n")
    assert pipeline.process.finish(1).says("already exists")
    os.unlink("out/all.log")
    pipeline.run_once()
    assert landed() == "2\n"


def test_a_pipe_loses_nothing_when_its_growing_file_is_rotated(tailrace):
    run = tailrace.start("-o out/a.log --in-place")
    for n in range(3):
        run.send(f"{n}\n")
        run.wait_until(lambda: "a.log" in published())
        os.rename("out/a.log", f"out/{n}.old")
    assert run.finish().written == 3
    assert landed() == numbered(0, 3)


@each_absence
@pytest.mark.parametrize("mode", ["", "--in-place"])
def test_collected_files_do_not_come_back_and_their_names_are_not_used_again(tailrace, absence, mode):
    write(LOG, numbered(0, 20))
    pipeline = Pipeline(tailrace, f"{LOG} --roll-count 10", output=f"-o out/{{id}}.log {mode}")
    pipeline.expect(numbered(0, 20))
    with pipeline.absent(absence):
        for name in published():
            os.unlink(f"out/{name}")
        append(LOG, numbered(20, 30))
    pipeline.finish(numbered(20, 30))
    assert published() == ["2.log"]


@pytest.mark.parametrize("absence", ["running", "killed"])
@pytest.mark.parametrize("take", [os.unlink, lambda path: os.rename(path, "taken")], ids=["deleted", "renamed"])
def test_an_unpublished_file_that_is_taken_away_fails_the_run(tailrace, absence, take):
    write(LOG, numbered(0, 50_000))
    arguments = f"{LOG} --follow --commit-interval 10ms -o out/{{id}}.log"
    run = tailrace.start(arguments)
    append(LOG, "the last record\n")
    run.wait_until(lambda: is_committed("the last record\n"))
    append(LOG, "a later commit\n")
    run.wait_until(lambda: is_committed("a later commit\n"))
    if absence == "killed":
        run.signal(signal.SIGKILL)
        run.finish(None)
    take(next(path for path in Path("out/.tailrace").glob("*/*") if path.read_bytes().startswith(b"0\n1\n")))
    if absence == "killed":
        run = tailrace.start(arguments)
        wait_for_handlers(run)
    run.signal(signal.SIGTERM)
    assert run.finish(1).notices
    assert published() == []
    tailrace.run(f"{LOG} -o out/{{id}}.log", status=1)


@each_codec
@pytest.mark.parametrize("mode", ["", "--in-place"])
def test_sighup_rolls_and_sigterm_publishes(tailrace, codec, mode):
    def has_landed(text):
        return text in landed() if mode else is_committed(text)

    write(LOG, "first record\n")
    pipeline = Pipeline(tailrace, LOG, output=f"-o out/{{id}}.log{codec} {mode}")
    pipeline.wait_until(lambda: has_landed("first record\n"))
    with pipeline.absent("paused"):
        pipeline.process.signal(signal.SIGHUP)
    pipeline.expect("first record\n")
    append(LOG, "second record\n")
    pipeline.wait_until(lambda: has_landed("second record\n"))
    pipeline.stop()
    assert contents() == {f"0.log{codec}": "first record\n", f"1.log{codec}": "second record\n"}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_does_not_wait_for_the_backlog(tailrace, number):
    text = write(LOG, "first record\n" + numbered(0, 100_000)).read_text()
    pipeline = Pipeline(tailrace, f"{LOG} --rate 100", output="-o out/{id}.log")
    pipeline.wait_until(lambda: is_committed("first record\n"))
    pipeline.stop(number)
    assert 1 <= landed().count("\n") < 100_000
    tailrace.run(f"{LOG} -o out/{{id}}.log")
    assert_same_lines(landed(), text)


def set_clock(*moment, later=0):
    offset = datetime(*moment, tzinfo=timezone.utc).timestamp() + later - time.time()
    write("clock.new", f"{offset:+.0f}\n").rename("clock")


@pytest.fixture
def berlin():
    """The environment of a process whose clock set_clock() sets."""
    libraries = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
    if not libraries:
        pytest.skip("faketime is not installed")
    return {
        "LD_PRELOAD": libraries[0],
        "FAKETIME_TIMESTAMP_FILE": "clock",
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "TZ": "Europe/Berlin",
    }


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["", "--in-place"])
@pytest.mark.parametrize(
    ("midnight", "hours", "pattern", "files"),
    [((2025, 3, 29, 23), 23, "%H", 23), ((2025, 10, 25, 22), 25, "%H", 24), ((2025, 10, 25, 22), 25, "%H%z", 25)],
)
def test_hourly_files_follow_the_clock_through_its_changes(tailrace, berlin, mode, midnight, hours, pattern, files):
    set_clock(*midnight)
    write(LOG, "")
    pipeline = Pipeline(tailrace, LOG, output=f"-o out/{{localtime:%F/{pattern}}}.log {mode}", env=berlin)
    for hour in range(hours):
        set_clock(*midnight, later=hour * 3600 + 600)
        text = f"hour {hour} begins\nhour {hour} ends\n"
        append(LOG, text)
        pipeline.wait_until(lambda text=text: text in landed() if mode else is_committed(text))
    pipeline.stop()
    assert len(os.listdir("out")) == 2
    assert len(published()) == files
    assert all(text.count("\n") == 2 or name.endswith("/02.log") for name, text in contents().items())
    assert landed().count("\n") == hours * 2


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["", "--in-place"])
def test_a_clock_that_is_set_back_overwrites_nothing(tailrace, berlin, mode):
    for n, hour in enumerate([10, 11, 10]):
        set_clock(2025, 6, 1, hour, 30)
        tailrace.run(f"-o out/{{gmtime:%H}}.log {mode}", pipe=f"{n}\n", env=berlin)
    assert read("out/11.log") == b"1\n"
    assert contents().items() >= ({"10.log": "0\n2\n"} if mode else {"10.log": "0\n", "10.1.log": "2\n"}).items()


@pytest.mark.slow
def test_december_without_a_year_belongs_to_the_old_one(tailrace, berlin):
    set_clock(2026, 1, 1, 0, 5)
    records = jsonl([{"ts": "Dec 31 23:59:58"}, {"ts": "Jan  1 00:00:01"}])
    tailrace.run("--input-format jsonl --time-format '%b %d %H:%M:%S' -o out/{.ts:%F}.jsonl", pipe=records, env=berlin)
    assert published() == ["2025-12-31.jsonl", "2026-01-01.jsonl"]
