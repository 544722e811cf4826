"""tailrace verify, and tailrace forget"""

import os
import shutil
from pathlib import Path

import pytest
from support.files import append, contents, landed, write
from support.questions import ask, snapshot, status


def faults(tailrace, arguments="out", status=1):
    [pipeline] = ask(tailrace, "verify", arguments, status=status)["pipelines"]
    return {fault["path"]: fault["state"] for fault in pipeline["faults"]}


def flip_a_bit(path):
    """As a disk would, leaving the size and the time."""
    before = os.stat(path)
    data = Path(path).read_bytes()
    Path(path).write_bytes(bytes([data[0] ^ 1]) + data[1:])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("extension", ["log", "csv.gz"])
def test_verify_finds_what_is_missing_or_changed(tailrace, extension):
    write("in.log", "a\nb\nc\nd\ne\n")
    tailrace.run(f"in.log -o out/{{id}}.{extension} --roll-count 1")
    names = [f"out/{n}.{extension}" for n in range(5)]
    [pipeline] = ask(tailrace, "verify")["pipelines"]
    assert (pipeline["sound_files"], pipeline["sound_records"], pipeline["faults"]) == (5, 5, [])
    flip_a_bit(names[0])
    os.remove(names[1])
    append(names[2], "more")
    os.truncate(names[3], 1)
    os.utime(names[4], (1, 1))
    before = snapshot()
    assert faults(tailrace) == {names[0]: "changed", names[1]: "missing", names[2]: "changed", names[3]: "changed"}
    assert faults(tailrace, f"out {names[4]}", status=0) == {}
    assert tailrace.run("out", command="verify", status=1).says("4 files", "restore")
    assert snapshot() == before


@pytest.mark.parametrize("lost", [1, 20])
def test_a_file_stays_missing_through_later_runs_until_it_is_forgotten(tailrace, lost):
    write("in.log", "a\n" * 21)
    for number in range(3):
        tailrace.run("in.log -o out/{id}.log --roll-count 1")
        for name in range(lost * (number == 0)):
            os.remove(f"out/{name}.log")
        append("in.log", "b\n")
    os.remove("out/22.log")
    [pipeline] = ask(tailrace, "verify", status=1)["pipelines"]
    assert (pipeline["missing_files"], pipeline["missing_records"]) == (lost + 1, lost + 1)
    assert faults(tailrace) == {f"out/{name}.log": "missing" for name in [*range(min(lost, 16)), 22]}
    assert faults(tailrace, "out out/20.log", status=0) == {}

    assert ask(tailrace, "forget")["missing_files_forgotten"] == lost + 1
    assert ask(tailrace, "verify")["pipelines"][0]["sound_files"] == 22 - lost
    assert tailrace.run("out", command="forget", status=2).says("no published file is missing")
    assert tailrace.run("in.log -o out/{id}.log --roll-count 1").written == 1


def test_a_file_that_has_been_landed_again_is_not_missing(tailrace):
    for name in "abc":
        write(f"in/{name}.log", "a\n")
        tailrace.run("in -o out/{source}")
        Path("out/a.log").unlink(missing_ok=True)
    assert faults(tailrace) == {"out/a.log": "missing"}
    tailrace.run("out in/a.log", command="forget")
    tailrace.run("in -o out/{source}")
    assert faults(tailrace, status=0) == {}


def test_a_file_that_retention_may_just_have_deleted_is_not_missing(tailrace):
    run = tailrace.start("-o out/{id}.log --roll-count 1 --keep-size 1M --commit-interval 10ms")
    for number in range(5):
        run.send("a\n")
        run.wait_until(Path(f"out/{number}.log").exists)
    os.remove("out/0.log")
    assert faults(tailrace, status=0) == {}
    os.remove("out/2.log")
    assert faults(tailrace) == {"out/2.log": "missing"}


def test_rejects_that_have_been_dealt_with_are_not_missing(tailrace):
    write("in.jsonl", "bad\n")
    tailrace.run("in.jsonl -o out/{id}.jsonl", status=3)
    shutil.rmtree("out/_rejects")
    for _ in range(2):
        assert faults(tailrace, status=0) == {}
        append("in.jsonl", "{}\n")
        tailrace.run("in.jsonl -o out/{id}.jsonl")


def test_verify_knows_a_file_that_grows_in_place(tailrace):
    for text in ["a\n", "b\n"]:
        tailrace.run("-o out/all.log --in-place", pipe=text)
    assert ask(tailrace, "verify")["pipelines"][0]["sound_records"] == 2
    flip_a_bit("out/all.log")
    assert faults(tailrace) == {"out/all.log": "changed"}


def test_verify_expects_the_last_of_the_files_that_had_one_name(tailrace):
    for text in ["a\n", "other\n"]:
        write("in/a.log", text)
        tailrace.run("in -o out/{source} --if-exists overwrite")
    assert faults(tailrace, status=0) == {}


@pytest.mark.parametrize("options", ["--move-to in/moved", "--compress-closed gzip --in-place", "--keep-size 4"])
def test_files_are_followed_through_the_work_after_publishing(tailrace, options):
    write("in/a.log", "a\nb\nc\nd\n")
    tailrace.run(f"in -o out/{{id}}.log --roll-count 1 --checksum-file {options}")
    assert faults(tailrace, status=0) == {}
    pipeline = status(tailrace)
    assert (pipeline["unread_bytes"], pipeline["files_owed_work"]) == (0, 0)
    last = os.path.relpath(pipeline["published"][-1]["path"])
    flip_a_bit(last)
    assert [os.path.relpath(path) for path in faults(tailrace)] == [last]


def test_a_forgotten_input_is_read_again(tailrace):
    write("in/a.csv", "n\n1\n")
    write("in/b.csv", "n\n2\n")
    tailrace.run("in -o out/{id}.csv")
    assert [(row["path"], row["written"]) for row in ask(tailrace, "forget", "out ./in/b.csv")["forgotten"]] == [
        ("in/b.csv", 1)
    ]
    tailrace.run("in -o out/{id}.csv")
    tailrace.run("out in/", command="forget")
    tailrace.run("in -o out/{id}.csv")
    assert list(contents().values()) == ["n\n1\n2\n", "n\n2\n", "n\n1\n2\n"]


def test_what_start_passed_over_is_read_once_it_is_forgotten(tailrace):
    write("in/a.log", "a\n")
    tailrace.run("in -o out/{id}.log --start new")
    tailrace.run("out in/a.log", command="forget")
    tailrace.run("in -o out/{id}.log --start new")
    assert landed() == "a\n"


def test_under_overwrite_the_other_inputs_of_a_file_are_not_lost(tailrace):
    write("in/a.jsonl", '{"k":1,"n":1}\n')
    write("in/b.jsonl", '{"k":1,"n":2}\n')
    tailrace.run("in -o out/{.k}.csv --if-exists overwrite")
    whole = contents()
    tailrace.run("out in/b.jsonl", command="forget")
    assert tailrace.run("in -o out/{.k}.csv --if-exists overwrite").written == 2
    assert contents() == whole


def test_one_unknown_path_forgets_nothing(tailrace):
    write("in/a.log", "a\n")
    tailrace.run("in -o out/{id}.log")
    assert tailrace.run("out in/a.log in/b.log", command="forget", status=2).says("in/b.log", "status")
    assert tailrace.run("in -o out/{id}.log").written == 0


def test_forget_waits_for_the_run_and_for_the_inputs_own_file(tailrace):
    write("in/a.log", "a\n")
    run = tailrace.start("in --follow -o out/{source} --commit-interval 10ms")
    run.wait_until(lambda: b'"open_records":1' in tailrace.run("out --json", command="status", status=None).stdout)
    assert tailrace.run("out in/a.log", command="forget", status=1).says("another tailrace", "stop it")
    run.signal(9)
    run.finish(-9)
    assert tailrace.run("out in/a.log", command="forget", status=2).says("in/a.log", "not finished")
