"""Which files are read, and in what order."""

import os
import shutil
import subprocess

import pytest
from support.files import contents, landed, published, write


def write_named(*paths):
    """Each file holds its own path."""
    for path in paths:
        write(path, f"{path}\n")


def read_order(tailrace, inputs):
    return tailrace.run(f"{inputs} -o -").stdout.decode().splitlines()


@pytest.fixture
def unprivileged():
    """A wrapper under which permissions hold, even for root."""
    wrapper = "setpriv --bounding-set=-dac_override,-dac_read_search --inh-caps=-all"
    if os.geteuid() != 0:
        return ""
    if not shutil.which("setpriv") or subprocess.run([*wrapper.split(), "true"], check=False).returncode != 0:
        pytest.skip("root can read anything, and setpriv cannot take that away here")
    return wrapper


def test_a_folder_is_read_in_name_order_with_numbers_by_value(tailrace):
    paths = ["in/a2.log", "in/a10.log", "in/b/c/d.log", "in/c with space.log"]
    write_named(*reversed(paths), "in/.hidden.log", "in/.git/x.log", "in/_rejects/x.log")
    assert read_order(tailrace, "in") == read_order(tailrace, "in/") == paths


def test_inputs_are_read_in_the_order_given(tailrace):
    write_named("a.log", ".b.log", "-c.log")
    assert tailrace.run("-o - .b.log --input a.log -- -c.log").stdout == b".b.log\na.log\n-c.log\n"


def test_a_glob_matches_files_and_folders(tailrace):
    write_named("in/a.log", "in/b.txt", "in/c.out", "in/d.log/e.out", "in/_rejects/f.log")
    assert read_order(tailrace, "in/*.log") == ["in/a.log", "in/d.log/e.out"]
    assert read_order(tailrace, "in/{b,a}.*") == ["in/a.log", "in/b.txt"]
    assert read_order(tailrace, "i?/*/[e-f].*") == ["in/d.log/e.out"]


def test_a_glob_reads_names_that_only_resemble_the_rejects_folder(tailrace):
    paths = ["in/_rejects_old/a.log", "in/b/order_rejects.log", "in/mail_rejects/c.log"]
    write_named(*paths)
    assert read_order(tailrace, "in/*/*.log") == paths


def test_a_name_that_exists_is_no_glob(tailrace):
    write_named("a[1].log", "a1.log")
    assert read_order(tailrace, "a[1].log") == ["a[1].log"]


def test_a_glob_that_matches_nothing_says_so(tailrace):
    assert tailrace.run("*.log -o out/{id}.log").says("no file matches", "*.log")


def test_a_source_is_named_from_the_first_wildcard(tailrace):
    write_named("in/x/a.log")
    tailrace.run("in/*/*.log -o out/{source}")
    assert published() == ["x/a.log"]


def test_a_file_is_read_once_however_many_names_lead_to_it(tailrace):
    write_named("in/a.log", "elsewhere/b.log", "elsewhere/folder/c.log")
    os.link("in/a.log", "in/hard.log")
    os.symlink("a.log", "in/soft.log")
    os.symlink("../elsewhere/b.log", "in/b.log")
    os.symlink("../elsewhere/folder", "in/folder")
    os.symlink(".", "in/loop")
    os.symlink("nowhere", "in/dangling")
    assert read_order(tailrace, "in in/a.log in/*.log") == ["in/a.log", "elsewhere/b.log", "elsewhere/folder/c.log"]


def test_equal_files_are_different_files(tailrace):
    write("in/a.log", "same\n")
    tailrace.run("in -o out/{id}.log")
    shutil.copy2("in/a.log", "in/b.log")
    tailrace.run("in -o out/{id}.log")
    assert landed() == "same\nsame\n"


def test_empty_files_and_pipes_in_a_folder_are_passed_over_quietly(tailrace):
    write("in/empty.csv", "")
    write("in/a.log", "a\n")
    os.mkfifo("in/fifo")
    result = tailrace.run("in -o out/{source}")
    assert (result.notices, contents()) == ([], {"a.log": "a\n"})


def test_a_last_line_is_never_glued_to_the_next_file(tailrace):
    write("in/1.log", "a\nb")
    write("in/2.log", "c")
    assert tailrace.run("in -o out/{id}.log").written == 3
    assert landed() == "a\nb\nc\n"


@pytest.mark.parametrize("closed", ["in/b/b.log", "in/b"])
def test_an_unreadable_input_is_reported_and_the_others_land(tailrace, unprivileged, closed):
    write_named("in/a.log", "in/b/b.log", "in/c.log")
    os.chmod(closed, 0)
    result = tailrace.run("in -o out/{id}.log", status=1, under=unprivileged)
    os.chmod(closed, 0o700)
    assert result.says(closed, "permissions")
    assert landed() == "in/a.log\nin/c.log\n"
    assert tailrace.run("in -o out/{id}.log").written == 1


def test_a_conversion_with_an_unreadable_input_publishes_nothing(tailrace, unprivileged):
    write_named("in/a.log", "in/b.log")
    os.chmod("in/b.log", 0)
    assert tailrace.run("in -o out/all.log", status=1, under=unprivileged).says("in/b.log")
    assert published() == []


@pytest.mark.parametrize(
    ("inputs", "output"),
    [
        ("in", "in/out/{id}.jsonl"),
        ("in", "in/part-{id}.jsonl"),
        ("in", "in/k={.k}/{id}.jsonl --state in/state"),
        ("in", "in/{.k}.out.jsonl"),
        ("in/*", "in/out/{id}.jsonl"),
        (".", "{id}.jsonl"),
    ],
)
def test_own_output_state_and_rejects_are_never_input(tailrace, inputs, output):
    for run in range(3):
        write(f"in/new{run}.jsonl", '{"k":"x"}\nbad\n')
        assert tailrace.run(f"{inputs} -o {output}", status=3).counts[:2] == (1, 1)


def test_a_conversion_into_its_input_folder_does_not_read_itself(tailrace):
    write("in/a.log", "a\n")
    for _ in range(2):
        assert tailrace.run("in -o in/all.log --if-exists overwrite").written == 1


@pytest.mark.parametrize("link", ["../out", "../out/0.log"])
def test_a_link_does_not_lead_back_into_the_output(tailrace, link):
    write("in/a.log", "a\n")
    os.symlink(link, "in/latest")
    tailrace.run("in -o out/{id}.log")
    assert tailrace.run("in -o out/{id}.log").written == 0


def test_inputs_named_like_the_output_keep_their_format(tailrace):
    write("a.csv", "k,n\nx,1\n")
    write("b.csv", "k,n\nx,2\n")
    tailrace.run("a.csv b.csv -o {.k}")
    assert contents(".")["x"] == "k,n\nx,1\nx,2\n"
