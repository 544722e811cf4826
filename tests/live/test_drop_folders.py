"""--watch, and what becomes of an input that has landed."""

import gzip
import os
import signal
import tempfile
from pathlib import Path

import pytest
from live_support import ABSENCES, MISHAPS, Pipeline, is_committed, mishap, open_files, wait_for_pause
from support.files import append, compress, contents, landed, original, published, rejects, write
from support.records import numbered

PER_INPUT = "-o out/{source.stem}.log"
NEVER_SETTLES = "--watch --settle 1h"
SETTLES = "--watch --settle 50ms"

each_absence = pytest.mark.parametrize("absence", ABSENCES)


def watch(tailrace, arguments="", live=SETTLES, output=PER_INPUT, **options):
    """Returns once the folder is being watched."""
    os.makedirs("inbox", exist_ok=True)
    pipeline = Pipeline(tailrace, f"inbox {arguments}", output=output, live=live, **options)
    pipeline.wait_until(lambda: os.path.exists("out/.tailrace"))
    return pipeline


def drop(name, data):
    path = Path("inbox", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    write("upload", data).rename(path)


def inbox():
    return published("inbox")


def test_an_arrival_is_taken_once_it_is_renamed_in_or_closed(tailrace):
    pipeline = watch(tailrace, live=NEVER_SETTLES)
    with open("inbox/slow.log", "w", buffering=1) as slow:
        slow.write("begun\n")
        drop("renamed.log", "renamed\n")
        write("inbox/closed.log", "no newline")
        pipeline.expect("no newline\nrenamed\n")
        slow.write("ended\n")
    pipeline.finish("no newline\nrenamed\nbegun\nended\n")
    assert published() == ["closed.log", "renamed.log", "slow.log"]


@pytest.mark.parametrize("name", ["a.log", "a.log.gz"])
def test_an_arrival_that_stays_open_is_taken_once_quiet_and_deleted_once_closed(tailrace, name):
    pipeline = watch(tailrace, "--delete-input")
    with open(f"inbox/{name}", "wb", buffering=0) as writer:
        writer.write(compress("gz", "a\n") if name.endswith("gz") else b"a\n")
        pipeline.expect("a\n")
        drop("b.log", "b\n")
        pipeline.wait_until(lambda: landed() == "a\nb\n" and "b.log" not in inbox())
        assert inbox() == [name]
    pipeline.wait_until(lambda: inbox() == [])
    pipeline.finish("a\nb\n")


def test_unfinished_uploads_are_passed_over_until_they_are_renamed(tailrace):
    names = [".a.log", "b.log.tmp", "c.log.part"]
    pipeline = watch(tailrace)
    for name in [*names, "d.log"]:
        write(f"inbox/{name}", f"{name}\n")
    pipeline.expect("d.log\n")
    for name in names:
        os.rename(f"inbox/{name}", f"inbox/{name.strip('.')[0]}.log")
    pipeline.finish(".a.log\nb.log.tmp\nc.log.part\nd.log\n")


@each_absence
@pytest.mark.parametrize("tidy", ["", "--delete-input"])
@pytest.mark.parametrize("arrive", [drop, lambda name, data: write(f"inbox/{name}", data)], ids=["renamed", "written"])
def test_an_arrival_that_repeats_an_earlier_one_is_taken_again(tailrace, absence, tidy, arrive):
    drop("a.log", "same\n")
    pipeline = watch(tailrace, tidy)
    for count in (1, 2):
        pipeline.expect("same\n" * count)
        pipeline.wait_until(lambda: not tidy or inbox() == [])
        with pipeline.absent(absence):
            arrive("a.log", "same\n")
    pipeline.finish("same\n" * 3)
    assert published() == ["a.1.log", "a.2.log", "a.log"]


@pytest.fixture(params=["same file system", "other file system"])
def done(request, tmp_path):
    if request.param == "same file system":
        yield tmp_path / "inbox" / "done"
        return
    if not os.path.isdir("/dev/shm") or os.stat("/dev/shm").st_dev == tmp_path.stat().st_dev:
        pytest.skip("/dev/shm is not another file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder, "done")


def test_moved_inputs_keep_their_folders_and_times_and_replace_nothing(tailrace, done):
    pipeline = watch(tailrace, f"--move-input-to {done}", output="-o out/{source}")
    for text in ("first\n", "second\n"):
        os.utime(write("upload", text), (1000, 1000))
        os.makedirs("inbox/sub", exist_ok=True)
        os.rename("upload", "inbox/sub/a.log")
        pipeline.wait_until(lambda: os.listdir("inbox/sub") == [])
    drop("empty.log", "")
    pipeline.wait_until(lambda: (done / "empty.log").exists())
    pipeline.finish("second\nfirst\n")
    assert contents(done) == {"empty.log": "", "sub/a.log": "first\n", "sub/a.1.log": "second\n"}
    assert (done / "sub/a.log").stat().st_mtime == 1000


def test_a_kill_in_the_middle_of_a_move_is_made_good(tailrace, done):
    inode = write("inbox/a.log", "a\n").stat().st_ino
    mishap(f"stop-at-open-.tailrace-landed-{inode}")
    pipeline = Pipeline(tailrace, f"inbox --move-input-to {done}", output=PER_INPUT, live=SETTLES, env=MISHAPS)
    wait_for_pause(pipeline.process)
    with pipeline.absent("killed"):
        assert "a.log" not in inbox()
    pipeline.wait_until(lambda: published(done) == ["a.log"])
    pipeline.finish("a\n")
    assert [name for name in inbox() if not name.startswith("done/")] == []


@pytest.mark.parametrize("absence", ["stopped", "killed"])
def test_an_input_is_deleted_only_when_all_of_it_is_published(tailrace, absence):
    drop("a.csv.gz", compress("gz", "n\n" + numbered(0, 20_000)))
    slow = watch(tailrace, "--delete-input --rate 2000", output="-o out/{source.stem}.csv")
    slow.wait_until(lambda: is_committed("101\n102\n"))
    slow.stop(signal.SIGTERM if absence == "stopped" else signal.SIGKILL)
    assert (inbox(), published()) == (["a.csv.gz"], [])
    pipeline = watch(tailrace, "--delete-input", output="-o out/{source.stem}.csv")
    pipeline.wait_until(lambda: inbox() == [])
    assert contents() == {"a.csv": "n\n" + numbered(0, 20_000)}


def test_an_input_stays_while_the_file_that_has_its_records_is_open(tailrace):
    pipeline = watch(tailrace, "--delete-input", output="-o out/{id}.log")
    for name in ("first", "second"):
        drop(f"{name}.log", f"{name} record\n")
        pipeline.wait_until(lambda name=name: is_committed(f"{name} record\n"))
    assert inbox() == ["first.log", "second.log"]
    pipeline.process.signal(signal.SIGHUP)
    pipeline.wait_until(lambda: "first.log" not in inbox())
    pipeline.finish("first record\nsecond record\n")
    assert inbox() == []


def test_an_input_that_changes_before_it_is_published_is_not_deleted_unread(tailrace):
    pipeline = watch(tailrace, "--delete-input", output="-o out/{id}.log", live=NEVER_SETTLES)
    drop("a.log", "first record\n")
    pipeline.wait_until(lambda: is_committed("first record\n"))
    pipeline.wait_until(lambda: not any("inbox/" in name for name in open_files(pipeline.process)))
    with open("inbox/a.log", "a", buffering=1) as writer:
        writer.write("second\n")
        pipeline.stop()
    assert (inbox(), landed()) == (["a.log"], "first record\n")
    pipeline.run_once()
    assert (inbox(), landed()) == ([], "first record\nsecond\n")


@pytest.mark.parametrize("output", ["out/all.log", "out/{id}.log", "out/{source}", "out/all.log --in-place"])
def test_a_single_run_tidies_its_inputs(tailrace, output):
    drop("a.log", "a\n")
    os.symlink(write("elsewhere.log", "b\n").resolve(), "inbox/b.log")
    tailrace.run(f"inbox --delete-input -o {output}")
    assert (inbox(), landed()) == ([], "a\nb\n")
    assert os.path.exists("elsewhere.log")


def test_an_input_that_cannot_be_moved_stays_and_is_not_read_again(tailrace):
    drop("sub/a.log", "a\n")
    write("done/sub", "in the way")
    arguments = "inbox --move-input-to done -o out/{id}.log"
    assert tailrace.run(arguments, status=1).says("has landed, but cannot be moved")
    assert inbox() == ["sub/a.log"]
    os.unlink("done/sub")
    tailrace.run(arguments)
    assert (inbox(), landed(), contents("done")) == ([], "a\n", {"sub/a.log": "a\n"})


@pytest.mark.parametrize("bad", ["{\n", '{"long":"' + "x" * 9000 + '"}\n'], ids=["malformed", "long"])
@pytest.mark.parametrize("live", [SETTLES, ""])
def test_one_bad_record_takes_all_of_its_input_to_the_rejects(tailrace, bad, live):
    good = "".join(f'{{"n":{n}}}\n' for n in range(3000))
    drop("a.jsonl", good)
    drop("b.jsonl.gz", compress("gz", good + bad + good))
    drop("c.jsonl", good)
    run = tailrace.start(
        f"inbox {live} --on-error reject-input --max-record 8K --delete-input -o out/{{source.stem}}.jsonl "
        "--commit-interval 20ms",
        env={"TAILRACE_BLOCK_SIZE": "4096"},
    )
    run.wait_until(lambda: inbox() == [])
    if live:
        run.signal(signal.SIGTERM)
    assert run.finish(0 if live else 3).says("b.jsonl.gz:3001", "all of this input")
    assert contents() == {"a.jsonl": good, "c.jsonl": good}
    assert [original(reject).decode() for reject in rejects()] == (good + bad + good).splitlines()


def test_a_rejected_input_stays_rejected_across_a_kill(tailrace):
    text = "".join(f'{{"n":{n}}}\n' for n in range(5000)) + "{\n"
    drop("a.jsonl", text)
    arguments = "inbox --on-error reject-input -o out/{id}.jsonl --commit-interval 10ms"
    run = tailrace.start(f"{arguments} --rate 1000")
    run.wait_until(lambda: is_committed('"line":100,'))
    run.signal(signal.SIGKILL)
    run.finish(None)
    tailrace.run(arguments, status=3)
    assert published() == []
    assert [original(reject).decode() for reject in rejects()] == text.splitlines()


@each_absence
@pytest.mark.parametrize("live", ["--follow --settle 50ms", SETTLES])
def test_gzip_files_that_are_unfinished_or_damaged_hold_up_no_other(tailrace, absence, live):
    slow = gzip.compress(numbered(0, 5000).encode())
    write("inbox/cut.log.gz", gzip.compress(b"never whole\n")[:15])
    write("inbox/members.log.gz", compress("gz", "one\nt") + compress("gz", "wo\n"))
    with open("inbox/slow.log.gz", "wb", buffering=0) as writer:
        writer.write(slow[: len(slow) // 2])
        pipeline = watch(tailrace, live=live, output="-o out/{source.stem}.log --in-place")
        pipeline.wait_for_notice("cut.log.gz")
        pipeline.wait_until(lambda: landed().startswith("one\ntwo\n"))
        with pipeline.absent(absence):
            writer.write(slow[len(slow) // 2 :])
    pipeline.expect("one\ntwo\n" + numbered(0, 5000))
    pipeline.wait_for_notice("cut.log.gz")
    pipeline.wait_until(lambda: not any("inbox/" in name for name in open_files(pipeline.process)))
    drop("z.log", "last\n")
    pipeline.expect("one\ntwo\n" + numbered(0, 5000) + "last\n")
    assert pipeline.process.stderr.count("cut.log.gz") == 1
    pipeline.stop()
    assert all("cut.log.gz" in notice for notice in pipeline.notices)


def test_a_damaged_arrival_is_kept_and_lands_once_it_is_whole(tailrace):
    whole = gzip.compress(numbered(0, 200_000).encode(), 1)
    pipeline = watch(tailrace, "--delete-input", output="-o out/all.log --in-place")
    drop("a.log.gz", whole[:-1000])
    pipeline.wait_for_notice("stops short")
    assert inbox() == ["a.log.gz"]
    append("inbox/a.log.gz", whole[-1000:])
    pipeline.wait_until(lambda: inbox() == [])
    pipeline.finish(numbered(0, 200_000), notices=["stops short"])


@pytest.mark.parametrize("absence", ABSENCES)
def test_an_arrival_that_is_overwritten_with_a_longer_one_is_read_again(tailrace, absence):
    first = numbered(0, 5000)
    second = numbered(0, 2000) + numbered(2000, 2500).replace("2", "x") + numbered(2500, 5001)
    pipeline = watch(tailrace, output="-o out/all.log --in-place")
    drop("a.log", first)
    pipeline.expect(first)
    with pipeline.absent(absence), open("inbox/a.log", "r+") as again:
        again.write(second)
    pipeline.expect(first + second)


def test_an_arrival_that_is_overwritten_after_a_kill_in_its_middle_is_read_again(tailrace):
    first = numbered(0, 100_000)
    second = first.replace("1500", "xxxx", 1) + "more\n"
    drop("a.log", first)
    pipeline = watch(tailrace, "--rate 20000", output="-o out/all.log --in-place")
    pipeline.wait_until(lambda: landed().count("\n") > 3000)
    pipeline.kill()
    with open("inbox/a.log", "r+") as again:
        again.write(second)
    tailrace.run("inbox --delete-input -o out/all.log --in-place")
    assert landed().endswith(second)


def test_an_upload_in_pieces_does_not_tear_its_record(tailrace):
    pipeline = watch(tailrace, live=NEVER_SETTLES)
    write("inbox/pieces.log", "one\ntw")
    drop("whole.log", "whole\n")
    pipeline.expect("whole\n")
    append("inbox/pieces.log", "o\n")
    pipeline.finish("one\ntwo\nwhole\n")


def test_what_was_skipped_is_never_deleted(tailrace):
    write("inbox/a.log", "unread\n")
    assert "--start new" in tailrace.run("inbox --start end --delete-input -o out/{id}.log", status=2).notices[0]
    assert inbox() == ["a.log"]


def test_a_table_with_none_of_the_fields_is_refused_and_kept(tailrace):
    write("inbox/a.csv", "ID,other\n1,x\n")
    write("inbox/b.csv", "foo,bar\n2,y\n")
    run = tailrace.run("inbox --fields id,name --delete-input -o out/{id}.csv", status=1)
    assert "b.csv: its header has none of the fields" in run.notices[0]
    assert (landed(), inbox()) == ("id,name\n1,\n", ["b.csv"])
