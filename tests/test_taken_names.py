"""--if-exists, and conversions to one fixed name."""

import os

import pytest
from support.files import append, contents, landed, read, write
from support.records import jsonl


def test_a_conversion_leaves_nothing_but_its_file(tailrace):
    write("in.log", "a\n")
    tailrace.run("in.log -o new/folder/out.log")
    assert os.listdir("new/folder") == ["out.log"]


def test_a_taken_fixed_name_fails_before_any_work(tailrace):
    write("in.log", "new\n")
    write("out/all.log", "old\n")
    assert tailrace.run("in.log -o out/all.log", status=None).says("out/all.log", "--if-exists")
    assert os.listdir("out") == ["all.log"]
    assert landed() == "old\n"


def test_a_dangling_link_is_a_taken_name(tailrace):
    write("in.log", "new\n")
    os.symlink("nowhere", "out.log")
    assert tailrace.run("in.log -o out.log", status=1).says("--if-exists")
    assert sorted(os.listdir()) == ["in.log", "out.log"]


def test_a_conversion_takes_all_of_its_input_each_time(tailrace):
    write("in.log", "a\n")
    tailrace.run("in.log -o out/all.log")
    append("in.log", "b\n")
    tailrace.run("in.log -o out/all.log --if-exists overwrite")
    tailrace.run("in.log -o out/all.log --if-exists number")
    tailrace.run("in.log -o out/all.log --if-exists number")
    assert contents() == {"all.log": "a\nb\n", "all.1.log": "a\nb\n", "all.2.log": "a\nb\n"}


def test_overwriting_replaces_the_name_and_not_the_old_bytes(tailrace):
    write("in.log", "new\n")
    os.link(write("out.log", "old\n"), "kept.log")
    tailrace.run("in.log -o out.log --if-exists overwrite")
    assert (read("out.log"), read("kept.log")) == (b"new\n", b"old\n")


@pytest.mark.parametrize("taken", ["0.log", "1.log"])
def test_a_taken_id_fails_and_the_next_run_finishes(tailrace, taken):
    write("in.log", "a\nb\nc\n")
    write(f"out/{taken}", "foreign\n")
    assert tailrace.run("in.log -o out/{id}.log --roll-count 1", status=1).says(taken, "--if-exists")
    assert read(f"out/{taken}") == b"foreign\n"
    os.remove(f"out/{taken}")
    tailrace.run("in.log -o out/{id}.log --roll-count 1")
    assert contents() == {"0.log": "a\n", "1.log": "b\n", "2.log": "c\n"}


@pytest.mark.parametrize(
    ("choice", "expected"), [("number", {"0.log": "foreign\n", "0.1.log": "a\n"}), ("overwrite", {"0.log": "a\n"})]
)
def test_a_taken_id_can_be_numbered_or_replaced(tailrace, choice, expected):
    write("in.log", "a\n")
    write("out/0.log", "foreign\n")
    tailrace.run(f"in.log -o out/{{id}}.log --if-exists {choice}")
    assert contents() == expected


def test_a_name_that_recurs_is_numbered_by_default(tailrace):
    for n in range(3):
        append("in.jsonl", jsonl([{"ts": "2027-01-02", "n": n}]))
        tailrace.run("in.jsonl -o out/{.ts:%F}.csv.gz --fields n")
    assert contents() == {
        "2027-01-02.csv.gz": "n\n0\n",
        "2027-01-02.1.csv.gz": "n\n1\n",
        "2027-01-02.2.csv.gz": "n\n2\n",
    }


def test_a_name_that_recurs_can_fail_without_losing_its_records(tailrace):
    write("in.log", "a\n")
    write("out/a.log", "foreign\n")
    tailrace.run("in.log -o out/{.message}.log --if-exists fail", status=1)
    tailrace.run("in.log -o out/{.message}.log")
    assert contents() == {"a.log": "foreign\n", "a.1.log": "a\n"}


def test_overwriting_reads_a_changed_source_anew(tailrace):
    write("in/a.log", "a\n")
    write("in/b.log", "b\n")
    command = "in -o out/{source} --if-exists overwrite"
    tailrace.run(command)
    append("in/a.log", "more\n")
    assert tailrace.run(command).counts == (2, 0, 1)
    assert contents() == {"a.log": "a\nmore\n", "b.log": "b\n"}


def test_overwriting_partitions_reads_all_inputs_anew_once_one_has_changed(tailrace):
    write("in/1.log", "a\nb\n")
    command = "in -o out/{.message}.log --if-exists overwrite"
    tailrace.run(command)
    assert tailrace.run(command).counts == (0, 0, 0)
    write("in/2.log", "a\n")
    tailrace.run(command)
    assert contents() == {"a.log": "a\na\n", "b.log": "b\n"}


@pytest.mark.parametrize("interval", ["0", "1h"])
def test_files_of_one_run_never_replace_each_other(tailrace, interval):
    write("in/x/a.log", "x\n")
    write("in/y/a.log", "y\n")
    write("out/a.log", "old\n")
    tailrace.run(f"in -o out/{{source.name}} --if-exists overwrite --commit-interval {interval}")
    assert contents() == {"a.log": "x\n", "a.1.log": "y\n"}


def test_overwriting_one_source_keeps_the_file_of_another_with_the_same_name(tailrace):
    write("in/x/a.log", "x\n")
    write("in/y/a.log", "y\n")
    command = "in -o out/{source.name} --if-exists overwrite"
    tailrace.run(command)
    append("in/y/a.log", "more\n")
    tailrace.run(command)
    assert contents() == {"a.log": "x\n", "a.1.log": "y\nmore\n"}


@pytest.mark.parametrize("output", ["out/{id}.csv", "out/all.csv --if-exists overwrite"])
def test_nothing_to_write_leaves_earlier_output_untouched(tailrace, output):
    write("in.jsonl", '{"a":1}\n')
    tailrace.run(f"in.jsonl -o {output}")
    before = contents()
    write("in.jsonl", "")
    assert tailrace.run(f"in.jsonl -o {output}").counts == (0, 0, 0)
    assert tailrace.run(f"--input-format jsonl -o {output}", pipe="").counts == (0, 0, 0)
    assert contents() == before
