"""--keep-for and --keep-size, and the ledger's record of published files."""

import contextlib
import os
import shutil
import sqlite3
from pathlib import Path

from support.files import append, contents, published, write

ONE_EACH = "in.log -o out/{id}.log --roll-count 1"
PUBLISHED_FILE = 11


def records(count):
    """Of ten bytes each."""
    return "123456789\n" * count


def recorded():
    (ledger,) = Path("out/.tailrace").glob("*/ledger")
    with contextlib.closing(sqlite3.connect(ledger)) as database:
        return database.execute("SELECT count(*) FROM entry WHERE kind = ?", [PUBLISHED_FILE]).fetchone()[0]


def test_the_oldest_files_go_until_the_rest_fit(tailrace):
    write("in.log", records(5))
    tailrace.run(f"{ONE_EACH} --keep-size 30")
    assert (published(), recorded()) == (["2.log", "3.log", "4.log"], 3)


def test_the_newest_file_stays_whatever_its_size(tailrace):
    write("in.log", records(2))
    tailrace.run(f"{ONE_EACH} --keep-size 1")
    assert published() == ["1.log"]


def test_files_that_were_taken_away_do_not_count(tailrace):
    write("in.log", records(5))
    tailrace.run(ONE_EACH)
    for name in ("2.log", "3.log", "4.log"):
        os.remove(f"out/{name}")
    append("in.log", records(1))
    tailrace.run(f"{ONE_EACH} --keep-size 30")
    assert published() == ["0.log", "1.log", "5.log"]


def test_only_files_that_are_as_this_pipeline_left_them_are_deleted(tailrace):
    write("in.jsonl", '{"k":"a"}\n{"k":"b"}\n{"k":"c"}\n{"k":"d"}\n{\n')
    arguments = "in.jsonl -o out/{.k}/{id}.jsonl --checksum-file"
    tailrace.run(arguments, status=3)
    tailrace.run("in.jsonl -o out/{.k}/other-{id}.jsonl", status=3)
    write("out/a/7.jsonl", "of another program\n")
    append("out/b/1.jsonl", "changed\n")
    written = Path("out/c/2.jsonl").stat().st_mtime_ns
    write("copy", Path("out/c/2.jsonl").read_bytes()).replace("out/c/2.jsonl")
    os.utime("out/c/2.jsonl", ns=(written + 10**9,) * 2)
    os.remove("out/d/other-3.jsonl")
    before = set(published())

    tailrace.run(f"{arguments} --keep-for 1d")
    assert set(published()) == before
    tailrace.run(f"{arguments} --keep-for 1ms")
    assert before - set(published()) == {"a/0.jsonl", "a/0.jsonl.sha256", "d/3.jsonl", "d/3.jsonl.sha256"}
    assert not Path("out/d").exists()
    assert len(os.listdir("out/_rejects")) == 2


def test_a_file_that_another_program_began_is_never_deleted(tailrace):
    write("in.log", records(4))
    write("out/0.log", "theirs\n")
    tailrace.run(f"{ONE_EACH} --if-exists append --keep-size 1")
    assert contents() == {"0.log": "theirs\n" + records(1), "3.log": records(1)}


def test_an_idle_run_deletes_a_file_when_its_time_comes(tailrace):
    run = tailrace.start("-o out/{id}.log --roll-count 1 --commit-interval 10ms --keep-for 200ms --announce -")
    run.send("one\n")
    run.wait_until(lambda: run.stdout and not Path("out/0.log").exists())
    run.finish()


def test_moved_files_are_deleted_where_they_are(tailrace):
    write("in.log", records(3))
    tailrace.run(f"{ONE_EACH} --move-to done --keep-size 10")
    assert (published(), published("done")) == ([], ["2.log"])


def test_a_root_that_has_been_copied_still_knows_its_files(tailrace):
    write("in.log", records(3))
    tailrace.run("in.log -o first/{id}.log --roll-count 1")
    shutil.copytree("first", "out")
    tailrace.run(f"{ONE_EACH} --keep-size 10")
    assert (published(), len(published("first"))) == (["2.log"], 3)


def test_the_state_forgets_files_that_are_taken_and_never_uses_their_names_again(tailrace):
    write("in.log", records(600))
    tailrace.run(ONE_EACH)
    assert recorded() == 600
    for name in published()[1:]:
        os.remove(f"out/{name}")
    append("in.log", records(1))
    tailrace.run(ONE_EACH)
    assert (published(), recorded()) == (["0.log", "600.log"], 2)


def test_the_state_forgets_files_that_it_has_replaced(tailrace):
    for count in range(1, 9):
        write("in.log", records(count))
        tailrace.run("in.log -o out/{source.name} --if-exists overwrite")
    assert contents() == {"in.log": records(8)}
    assert recorded() <= 2
