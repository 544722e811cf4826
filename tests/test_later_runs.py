"""A second run lands only what is new."""

import os
import random
import shutil
import subprocess

import pytest
from support.files import append, compress, contents, landed, published, rejects, write
from support.records import awkward_text, numbered, spell

COMMAND = "in -o out/{id}.log"


def test_only_new_files_and_appended_records_land(tailrace):
    write("in/b.log", "1\n")
    tailrace.run(COMMAND)
    os.utime("in/b.log")
    again = tailrace.run(COMMAND)
    assert (again.counts, again.notices) == ((0, 0, 0), [])
    append("in/b.log", "3\n")
    write("in/a.log", "2\n")
    tailrace.run(COMMAND)
    assert contents() == {"0.log": "1\n", "1.log": "2\n3\n"}


def test_growth_past_the_proof_never_causes_a_second_reading(tailrace):
    expected = ""
    for length in [1, 5, 4085, 1, 1, 4090, 1, 9000]:
        expected += "x" * length + "\n"
        append("in.log", "x" * length + "\n")
        assert tailrace.run("in.log -o out/{id}.log").written == 1
    assert landed() == expected


def test_the_header_and_line_numbers_carry_over(tailrace):
    write("in.csv", "a;b\r\n1;2\r\n")
    tailrace.run("in.csv -o out/{id}.jsonl --set at={line}:{offset}")
    append("in.csv", "3;4\r\n")
    tailrace.run("in.csv -o out/{id}.jsonl --set at={line}:{offset}")
    assert contents()["1.jsonl"] == '{"a":"3","b":"4","at":"3:10"}\n'


def test_files_that_were_taken_away_do_not_come_back(tailrace):
    write("in/a.log", "1\n")
    tailrace.run(COMMAND)
    os.remove("out/0.log")
    append("in/a.log", "2\n")
    tailrace.run(COMMAND)
    assert contents() == {"1.log": "2\n"}


def test_the_same_paths_may_be_spelled_another_way(tailrace, tmp_path):
    write("in/a.log", "1\n")
    tailrace.run(COMMAND)
    assert tailrace.run(f"'{tmp_path}/in/a.log' -o ./in/../out/{{id}}.log").written == 0


def test_an_input_that_one_run_leaves_out_is_remembered(tailrace):
    write("in/a.log", "a\n")
    write("in/b.log", "b\n")
    assert [tailrace.run(f"{name} -o out/{{id}}.log").written for name in ["in/a.log", "in/b.log", "in"]] == [1, 1, 0]


def test_a_rotated_file_goes_on_under_its_new_name(tailrace):
    write("in/a.log", "1\n")
    tailrace.run(COMMAND)
    append("in/a.log", "2\n")
    os.rename("in/a.log", "in/a.log.1")
    write("in/a.log", "1\nnew\n")
    tailrace.run(COMMAND)
    assert contents()["1.log"] == "2\n1\nnew\n"


def test_a_tree_that_was_restored_from_a_backup_goes_on(tailrace):
    write("site/in/a.log", numbered(0, 5000))
    tailrace.run("site/in -o site/out/{id}.log")
    subprocess.run(["cp", "-a", "site", "backup"], check=True)
    shutil.rmtree("site")
    os.rename("backup", "site")
    append("site/in/a.log", "5000\n")
    assert tailrace.run("site/in -o site/out/{id}.log").notices == []
    assert landed("site/out") == numbered(0, 5001)


@pytest.mark.parametrize("new", [numbered(1, 10), numbered(1, 9000), numbered(0, 4999) + "xxxx\n"], ids=len)
def test_a_file_whose_content_was_replaced_is_read_from_its_start(tailrace, new):
    write("in/a.log", numbered(0, 5000))
    tailrace.run(COMMAND)
    write("in/a.log", new)
    assert tailrace.run(COMMAND).says("in/a.log", "from its start")
    assert contents()["1.log"] == new


def create_with_inode(path, inode, data):
    """Creates files until the file system hands the inode out again."""
    for n in range(2000):
        candidate = write(f"in/.try{n}", "")
        if candidate.stat().st_ino == inode:
            write(candidate, data).rename(path)
            return
    pytest.skip("the file system did not use the inode again")


@pytest.mark.parametrize("name", ["a.log", "b.log"])
def test_a_new_file_with_an_old_inode_is_read_from_its_start(tailrace, name):
    inode = write("in/a.log", "old\n").stat().st_ino
    tailrace.run(COMMAND)
    os.remove("in/a.log")
    create_with_inode(f"in/{name}", inode, "a longer line\n")
    tailrace.run(COMMAND)
    assert landed() == "old\na longer line\n"


def test_a_last_line_waits_while_its_writer_has_the_file_open(tailrace):
    with write("in/a.log", "").open("wb", buffering=0) as writer:
        writer.write(b"one\ntw")
        assert tailrace.run(COMMAND).says("in/a.log", "next run")
        assert landed() == "one\n"
        writer.write(b"o\nthree")
        tailrace.run(COMMAND)
        assert landed() == "one\ntwo\n"
    tailrace.run(COMMAND)
    assert landed() == "one\ntwo\nthree\n"


@pytest.mark.parametrize("output", ["out.log", "-"])
def test_a_last_line_does_not_wait_when_no_later_run_could_take_it(tailrace, output):
    with write("in.log", "one\ntwo").open("ab"):
        assert tailrace.run(f"in.log -o {output}").written == 2


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_late_line_end_is_no_record(tailrace, ending):
    write("in/a.log", "a\nb")
    tailrace.run(COMMAND)
    append("in/a.log", f"{ending}c\n")
    tailrace.run(COMMAND)
    assert landed() == "a\nb\nc\n"


def test_a_line_end_that_was_half_written_is_no_record(tailrace):
    write("in/a.log", "a\r")
    tailrace.run(COMMAND)
    append("in/a.log", "\nb\r\n")
    tailrace.run(COMMAND)
    assert landed() == "a\nb\n"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("codec", ["", "gz", "zst"])
@pytest.mark.parametrize("source", ["log", "jsonl", "csv"])
def test_a_file_that_grows_by_any_pieces_lands_as_if_read_once(tailrace, source, codec, seed):
    rng = random.Random(f"{source}{codec}{seed}")
    records = [{"message": f"{n}{awkward_text(rng, source != 'log')}", "n": n} for n in range(12)]
    data = ("\ufeff" + spell(source, records).replace("\n", "\r\n")).encode()
    data = compress(codec, data) if codec else data
    cuts = sorted(rng.randrange(rng.choice([24, len(data)])) for _ in range(6))
    command = f"in.{source} --set at={{line}}:{{offset}} -o"

    with open(f"in.{source}", "wb", buffering=0) as writer:
        for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True):
            writer.write(data[start:end])
            tailrace.run(f"{command} out/{{id}}.jsonl")
    tailrace.run(f"{command} once/{{id}}.jsonl")
    assert landed() == landed("once") != ""


@pytest.mark.parametrize(
    ("source", "first", "second"),
    [("log", "a\n" + "x" * 50, "tail\nb\n"), ("csv", 'message\na\n"' + "x" * 50, '\ntail\ntail"\nb\n')],
    ids=["log", "csv"],
)
def test_the_rest_of_a_long_record_never_becomes_a_record(tailrace, source, first, second):
    with open(f"in.{source}", "wb", buffering=0) as writer:
        for piece in (first, second):
            writer.write(piece.encode())
            tailrace.run(f"in.{source} -o out/{{id}}.log --max-record 32", status=3)
    assert landed() == "a\nb\n"


def test_old_rejects_are_neither_repeated_nor_held_against_a_later_run(tailrace):
    write("in.jsonl", "bad\n1\n")
    tailrace.run("in.jsonl -o out/{id}.jsonl", status=3)
    append("in.jsonl", "2\n")
    assert tailrace.run("in.jsonl -o out/{id}.jsonl").counts == (1, 0, 1)
    assert len(rejects()) == 1


def test_the_state_can_live_elsewhere(tailrace):
    write("in/a.log", "a\n")
    assert [tailrace.run(f"{COMMAND} --state state").written for _ in range(2)] == [1, 0]
    assert tailrace.run(COMMAND, status=1).says("--state")
    assert published() == ["0.log"]
