"""Output names and their placeholders."""

import os
import socket
import time
import uuid
from pathlib import Path
from urllib.parse import unquote

import pytest
from support.files import compress, contents, parse_jsonl, published, rejects, write
from support.records import events, jsonl, numbered

NULL = "__HIVE_DEFAULT_PARTITION__"


def test_each_partition_has_its_records_in_input_order(tailrace):
    records = events(3000)
    write("in.jsonl", jsonl(records))
    tailrace.run("in.jsonl -o out/day={.ts:%F}/service={.service}/{id}.jsonl.gz")
    expected = {}
    for record in records:
        expected.setdefault(f"day={record['ts'][:10]}/service={record['service']}", []).append(record)
    assert {os.path.dirname(name): parse_jsonl(text) for name, text in contents().items()} == expected


def test_one_counter_numbers_all_partitions_and_runs_without_gaps(tailrace):
    for run in range(2):
        write(f"in/{run}.jsonl", jsonl({"k": n % 3} for n in range(12)))
        tailrace.run("in -o out/{.k}/{id:03}.jsonl --roll-count 2")
    assert sorted(Path(name).stem for name in published()) == [f"{n:03}" for n in range(12)]


def test_an_id_may_outgrow_its_width_and_name_a_folder(tailrace):
    write("in.log", numbered(0, 11))
    tailrace.run("in.log -o out/{id:1}/part.log --roll-count 1")
    assert contents() == {f"{n}/part.log": f"{n}\n" for n in range(11)}


@pytest.mark.parametrize(
    ("value", "folder"),
    [
        ("../x", "%2E.%2Fx"),
        ("_rejects", "%5Frejects"),
        ("a b+é", "a b+é"),
        ("a=b:c%", "a%3Db%3Ac%25"),
        ("{id}", "%7Bid}"),
        ("\0\n", "%00%0A"),
        (1.50, "1.5"),
        (True, "true"),
        (None, NULL),
        ("", NULL),
    ],
)
def test_a_value_is_encoded_as_hive_does(tailrace, value, folder):
    write("in.jsonl", jsonl([{"k": {"v": value}}]))
    tailrace.run("in.jsonl -o out/{.k.v}/{id}.jsonl")
    assert published() == [f"{folder}/0.jsonl"]


HOSTILE = ["../x", "a/b", "a%2Fb", "..", ".", "/x", "a//b", "a/", "/", "a/../../x", ".tailrace", "_rejects/x", NULL]


@pytest.mark.parametrize("placeholder", ["{.app}", "{.app:path}", "app={.app}", ".{.app}"])
def test_no_value_leaves_the_root_and_distinct_values_stay_distinct(tailrace, placeholder):
    unusable = [{"app": ""}, {"app": None}, {}]
    write("in.jsonl", jsonl([*({"app": value} for value in HOSTILE), *unusable, {"app": "x" * 300}]))
    tailrace.run(f"in.jsonl -o top/out/{placeholder}/{{id}}.jsonl", status=3)

    assert (sorted(os.listdir()), os.listdir("top")) == (["in.jsonl", "top"], ["out"])
    prefix = placeholder.partition("{")[0]
    found = {os.path.dirname(name): parse_jsonl(text) for name, text in contents("top/out").items()}
    assert found.pop(prefix + NULL) == unusable
    assert {unquote(folder): records for folder, records in found.items()} == {
        prefix + value: [{"app": value}] for value in HOSTILE
    }
    assert ["too long" in reject["reason"] for reject in rejects("top/out")] == [True]


def test_a_path_field_makes_folders(tailrace):
    write("in.jsonl", jsonl([{"p": "a/b/c"}]))
    tailrace.run("in.jsonl -o out/{.p:path}.jsonl")
    assert published() == ["a/b/c.jsonl"]


def test_a_link_below_the_root_is_not_followed(tailrace):
    write("in.jsonl", jsonl([{"k": "link"}]))
    os.makedirs("elsewhere")
    os.makedirs("out")
    os.symlink("../elsewhere", "out/link")
    assert tailrace.run("in.jsonl -o out/{.k}/{id}.jsonl", status=1).says("link")
    assert os.listdir("elsewhere") == []
    os.remove("out/link")
    tailrace.run("in.jsonl -o out/{.k}/{id}.jsonl")
    assert published() == ["link/0.jsonl"]


def test_the_root_itself_may_be_a_link(tailrace):
    write("in.log", "a\n")
    os.makedirs("real")
    os.symlink("real", "out")
    tailrace.run("in.log -o out/{id}.log")
    assert published("real") == ["0.log"]


@pytest.mark.parametrize(
    ("template", "names"),
    [
        ("{source}.txt", ["a.log.txt", "sub/b.c.log.gz.txt"]),
        ("{source.name}.txt", ["a.log.txt", "b.c.log.gz.txt"]),
        ("{source.stem}.txt", ["a.txt", "b.c.txt"]),
    ],
)
def test_each_input_can_have_its_own_output(tailrace, template, names):
    write("in/a.log", "a\n")
    write("in/sub/b.c.log.gz", compress("gz", "b\n"))
    tailrace.run(f"in -o out/{template}")
    assert contents() == dict(zip(names, ["a\n", "b\n"], strict=True))


def test_inputs_with_one_name_keep_separate_files(tailrace):
    write("in/x/a.log", "x\n")
    write("in/y/a.log", "y\n")
    tailrace.run("in -o out/{source.name}")
    assert contents() == {"a.log": "x\n", "a.1.log": "y\n"}


def test_the_clock_names_a_file(tailrace):
    write("in.log", "a\n")
    before = int(time.time())
    tailrace.run("in.log -o out/{gmtime:%FT%T}/{localtime:%FT%T}.log", env={"TZ": "XXX-5:30"})

    def spelt(seconds):
        return time.strftime("%FT%T", time.gmtime(seconds))

    assert published() in [[f"{spelt(now)}/{spelt(now + 19800)}.log"] for now in range(before, int(time.time()) + 1)]


def test_a_worker_has_its_own_name_and_state(tailrace):
    write("in.log", "a\n")
    for option in ["", "--worker one", "--worker two/2", "--worker one"]:
        tailrace.run(f"in.log -o out/{{worker}}-{{id}}.log {option}")
    assert set(published()) == {f"{socket.gethostname()}-0.log", "one-0.log", "two%2F2-0.log"}


def test_each_file_gets_a_new_uuid(tailrace):
    write("in.log", numbered(0, 40))
    tailrace.run("in.log -o out/{uuid}.log --roll-count 2")
    assert [uuid.UUID(Path(name).stem).version for name in published()] == [4] * 20


def test_doubled_braces_are_braces(tailrace):
    write("in.log", "a\n")
    tailrace.run("in.log -o out/{{a}}/{{id}}{id}.log")
    assert published() == ["{a}/{id}0.log"]


def test_another_template_in_the_same_root_starts_afresh_and_says_so(tailrace):
    write("in.log", "a\n")
    tailrace.run("in.log -o out/a{id}.log")
    assert tailrace.run("in.log -o out/b{id}.log").says("afresh")
    assert contents() == {"a0.log": "a\n", "b0.log": "a\n"}


def test_alternating_hours_make_one_file_each(tailrace):
    write("in.jsonl", "".join(f'{{"ts":{n % 2 * 3600},"n":{n}}}\n' for n in range(100_000)))
    assert tailrace.run("in.jsonl -o out/{.ts:%H}/{id}.csv --commit-interval 10ms").counts == (100_000, 0, 2)
