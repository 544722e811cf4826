"""tailrace check"""

import json
import os
import select
import shlex
import socket
from pathlib import Path

import pytest
from support.files import append, contents, published, write
from support.questions import ask, by_path, snapshot

EVENTS = '{"ts":0,"k":"a/b","n":1}\nbad\n{"ts":86400,"k":"c","x,y":2}\n'
LAKE = "in -o out/{.ts:%F}/{.k}/{id}.csv.gz"


def test_it_foretells_a_run_and_writes_nothing(tailrace):
    write("in/a.jsonl", EVENTS)
    write("in/b.txt", "x\n")
    before = snapshot()
    answer = ask(tailrace, "check", f"{LAKE} --exclude *.txt --roll-time 90m --delete-input")
    assert snapshot() == before
    settings = {row["option"]: (row["value"], row["from"]) for row in answer["settings"]}
    assert (settings["roll-time"], settings["roll-size"]) == (("90m", "given"), ("128M", "default"))
    assert (settings["format"][0], settings["compress"][0]) == ("csv", "gzip")
    inputs = by_path(answer["inputs"])
    assert (inputs["in/a.jsonl"]["format"], inputs["in/b.txt"]["why"]) == ("jsonl", "it matches --exclude")
    assert [reject["place"] for reject in answer["rejects"]] == ["in/a.jsonl:2"]

    tailrace.run(f"{LAKE} --exclude *.txt --fields {shlex.quote(answer['fields'])}", status=3)
    assert contents() == {
        row["lands_in"].removeprefix("out/").format(id=n): f"{answer['header']}\n{row['record']}\n"
        for n, row in enumerate(answer["records"])
    }


def test_it_knows_what_has_landed(tailrace):
    write("in/a.log", "a\n")
    write("in/b.log", "b\n")
    tailrace.run("in -o out/{id}.log")
    append("in/b.log", "more\n")
    before = snapshot()
    answer = ask(tailrace, "check", "in -o out/{id}.log --follow")
    assert [(row["state"], row["unread_bytes"]) for row in answer["inputs"]] == [("unread", 5), ("done", 0)]
    assert [row["record"] for row in answer["records"]] == ["a", "b", "more"]
    assert "afresh" in ask(tailrace, "check", "in -o out/{id}.csv")["notes"][0]["note"]
    assert snapshot() == before


def test_a_pattern_can_be_tried_on_a_piped_sample(tailrace):
    text = tailrace.run(
        r"-o out/{id}.csv --pattern (?<level>[A-Z]+):(?<text>.*) --fields level,txet",
        command="check",
        pipe="W:\033[2J\nno\n",
    ).stdout.decode()
    assert ("out/{id}.csv  W," in text, "-:2" in text, 'the nearest is "text"' in text) == (True, True, True)
    assert os.listdir() == []


def test_data_is_shown_without_its_control_characters(tailrace):
    write("in.log", b"\x1b[2J\x07\xc2\x9b\x9b\xc3\xa9\n")
    assert "\\x1b[2J\\x07\\x9b\\x9bé\n" in tailrace.run("in.log -o -", command="check").stdout.decode()
    assert ask(tailrace, "check", "in.log -o -")["records"][0]["record"] == "\x1b[2J\x07\x9b\\x9bé"


def test_records_that_are_not_text_are_shown_as_json(tailrace):
    write("in.csv", "n\né\n")
    assert ask(tailrace, "check", "in.csv -o out.csv --encoding UTF-16")["records"][0]["record"] == '{"n":"é"}'


def test_nothing_is_taken_from_a_named_pipe(tailrace):
    os.mkfifo("pipe")
    with open("pipe", "r+b", buffering=0) as pipe:
        pipe.write(b"precious\n")
        assert "no records were tried" in ask(tailrace, "check", "pipe -o out/{id}.log")["notes"][0]["note"]
        pipe.write(b"more\n")
        assert pipe.read(100) == b"precious\nmore\n"


def test_it_previews_retention(tailrace):
    write("in.log", "a\nb\nc\nd\n")
    tailrace.run("in.log -o out/{id}.log --roll-count 1")
    expired = [row["path"] for row in ask(tailrace, "check", "in.log -o out/{id}.log --keep-size 4")["expired"]]
    assert (expired, len(published())) == (["out/0.log", "out/1.log"], 4)
    tailrace.run("in.log -o out/{id}.log --keep-size 4")
    assert published() == ["2.log", "3.log"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("good.jsonl -o taken/0.csv", ["taken/0.csv", "exists"]),
        ("good.jsonl -o taken/{id}.csv", ["taken/0.csv", "exists"]),
        ("good.jsonl -o taken/0.csv/{id}.csv", ["taken/0.csv", "in the way"]),
        ("bad.jsonl -o out/{id}.csv --on-error fail", ["--on-error"]),
        ("bad.csv good.jsonl -o out/{id}.csv", ["1 input"]),
        ("good.jsonl -o out/{id}.csv --metrics port", ["--metrics"]),
    ],
)
def test_it_fails_where_the_run_would(tailrace, arguments, words):
    write("good.jsonl", '{"a":1}\n')
    write("bad.jsonl", "bad\n")
    write("bad.csv", "n,n\n1,2\n")
    write("taken/0.csv", "")
    checked = tailrace.run(arguments, command="check", status=None)
    assert checked.says(*words), checked.stderr
    assert checked.status == tailrace.run(arguments, status=None).status


def test_it_warns_of_settings_that_an_interrupted_run_forbids(tailrace):
    write("in.jsonl", '{"a":1,"b":2}\n')
    run = tailrace.start("in.jsonl --follow -o out/{id}.csv --fields a --commit-interval 10ms")
    run.wait_until(lambda: b'"open_records":1' in tailrace.run("out --json", command="status", status=None).stdout)
    run.signal(9)
    run.finish(-9)
    assert tailrace.run("in.jsonl -o out/{id}.csv --fields b", command="check", status=2).says("--fields a")
    assert not list(Path("out").glob("*.csv"))


def test_the_inferred_schema_can_be_pinned(tailrace):
    write("in.jsonl", '{"n":1,"at":"2027-01-02T03:04:05Z","tags":["a"],"x y":{"f":0.5}}\n')
    answer = ask(tailrace, "check", "in.jsonl -o a.parquet")
    assert json.loads(answer["records"][0]["record"]) == json.loads(Path("in.jsonl").read_text())
    assert ("n:int64" in answer["schema"], "list<text>" in answer["schema"]) == (True, True)
    tailrace.run("in.jsonl -o a.parquet")
    tailrace.run(f"in.jsonl -o b.parquet --schema {shlex.quote(answer['schema'])}")
    assert Path("a.parquet").read_bytes() == Path("b.parquet").read_bytes()


@pytest.mark.parametrize("form", ["", "--json"])
def test_secrets_are_never_shown(tailrace, form):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        result = tailrace.run(
            f"-o s3://lake/{{id}}.log --s3-endpoint http://127.0.0.1:{ours.getsockname()[1]} "
            f"--s3-header x-amz-meta-key:SECRET1 --state state {form}",
            command="check",
            env={"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "SECRET2", "AWS_REGION": "us-east-1"},
            pipe="a\n",
        )
        assert select.select([ours], [], [], 0)[0] == []
    said = result.stdout.decode() + result.stderr
    assert ("x-amz-meta-key:(hidden)" in said, "SECRET" in said, os.listdir()) == (True, False, [])
