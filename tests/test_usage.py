"""The command line, pipeline files, and mistakes in either."""

import os
import re

import pytest
from support.files import contents, write

MISTAKES = [
    ("in.jsonl", ["-o"]),
    ("in.jsonl -o", ["--output"]),
    ("missing.jsonl -o out/a.csv", ["missing.jsonl"]),
    ("in.jsonl -o out/a.csv --feilds a", ["--feilds", "--fields"]),
    ("in.jsonl -o out/a.csv --field a", ["--field", "--fields"]),
    ("in.jsonl -o out/a.csv -x", ["-x"]),
    ("in.jsonl -o out/a.csv --fields --drop a", ["--fields"]),
    ("in.jsonl -o out/a.csv --fields a,,b", ["--fields", "empty"]),
    ("in.jsonl -o out/a.csv --fields a,a", ["--fields", "twice"]),
    ("in.jsonl -o out/a.csv --fields a --drop a", ["--drop", "--fields"]),
    ("in.jsonl -o out/a.csv --set a", ["--set", "NAME=TEMPLATE"]),
    ("in.jsonl -o out/a.csv --set a={id}", ["{id}"]),
    ("in.jsonl -o out/a.csv --format nonsense", ["--format", "nonsense"]),
    ("in.jsonl -o out/a.csv --input-format nonsense", ["--input-format", "nonsense"]),
    ("in.jsonl -o out/a.csv --compress nonsense", ["--compress", "nonsense"]),
    ("in.jsonl -o out/a.csv --if-exists nonsense", ["--if-exists", "nonsense"]),
    ("in.jsonl -o out/a.csv --on-error ignore", ["--on-error", "ignore"]),
    ("in.jsonl -o out/a.csv --level 3", ["--level"]),
    ("in.jsonl -o out/a.csv.gz --level 10", ["--level", "9"]),
    ("in.jsonl -o out/a.csv --roll-count 5", ["--roll-count", "{id}"]),
    ("in.jsonl -o out/{.a}.csv --roll-size 1M --if-exists fail", ["--roll-size", "{id}"]),
    ("in.jsonl -o - --roll-time 1s", ["--roll-time"]),
    ("in.jsonl -o - --state state", ["--state"]),
    ("in.jsonl -o out/{id}.csv --roll-size big", ["--roll-size", "big"]),
    ("in.jsonl -o out/{id}.csv --roll-time 5", ["--roll-time", "unit"]),
    ("in.jsonl -o out/{id}.csv --roll-count -1", ["--roll-count"]),
    ("in.jsonl -o out/{id}.csv --rate 0", ["--rate"]),
    ("in.jsonl -o out/{id}.csv --threads 0", ["--threads"]),
    ("in.jsonl -o out/{id}.csv --memory 1M", ["--memory"]),
    ("in.jsonl -o out/{id}.csv --memory 32M --max-record 16M", ["--memory", "--max-record"]),
    ("in.jsonl -o out/{id}.csv --memory 32M --threads 64", ["--memory", "--threads"]),
    ("in.jsonl -o out/{id}.csv --worker a", ["--worker"]),
    ("in.jsonl -o out/{id}.csv --time-zone UTC", ["--time-zone"]),
    ("in.jsonl -o out/{.a:%F}.csv --time-zone Mars/Olympus", ["Mars/Olympus"]),
    ("in.jsonl -o out/{.a:%F}.csv --time-format %H:%M", ["--time-format", "year"]),
    ("in.jsonl -o out/{service}.csv", ["{.service}"]),
    ("in.jsonl -o out/{sorce}.csv", ["{source}"]),
    ("in.jsonl -o out/{id.csv", ["never closed"]),
    ("in.jsonl -o out/{id:x}.csv", ["width"]),
    ("in.jsonl -o out/{gmtime}.csv", ["format"]),
    ("in.jsonl -o out/{line}.csv", ["{line}"]),
    ("in.jsonl -o out/{id}/../a.csv", [".."]),
    ("in.jsonl -o out/", ["folder"]),
    ("in.jsonl -o .", ["folder"]),
    ("in.jsonl -o out/a.avro", [".avro"]),
    ("in.jsonl -o nonsense://place/{id}.csv", ["nonsense://"]),
    ("in.jsonl -o in.jsonl --if-exists overwrite", ["in.jsonl", "own output"]),
    ("in.avro -o out/a.csv", [".avro", "--input-format"]),
    ("in.log -o out/a.csv --fields level", ["level", "--input-format"]),
    ("-o out/{.level}.csv", ["level", "--input-format"]),
    ("in.log in.jsonl -o out/{id}", ["--format"]),
    ("in.log - -o out/{id}.log", ["only input"]),
    ("-c missing.yaml", ["missing.yaml"]),
]


@pytest.mark.parametrize(("arguments", "words"), MISTAKES, ids=[arguments for arguments, _ in MISTAKES])
def test_a_mistake_gives_one_message_and_writes_nothing(tailrace, arguments, words):
    inputs = [write(name, '{"a":1}\n').name for name in ["in.avro", "in.jsonl", "in.log"]]
    result = tailrace.run(arguments, status=2, pipe="")
    assert result.says(*words), result.stderr
    assert (result.stderr.count("\n"), result.stdout) == (1, b"")
    assert sorted(os.listdir()) == inputs


@pytest.mark.parametrize("command", ["", "rnu", "--nonsense"])
def test_a_missing_or_unknown_command_is_wrong_usage(tailrace, command):
    result = tailrace.run("", command=command, status=2)
    assert "run" in result.stderr or "--help" in result.stderr


@pytest.mark.parametrize("command", ["--help", "-h", "run --help", "run in.log -o out.log -h"])
def test_help_goes_to_standard_output(tailrace, command):
    result = tailrace.run("", command=command)
    assert b"--roll-size SIZE" in result.stdout
    assert (result.stderr, os.listdir()) == ("", [])


def test_the_version_is_one_line(tailrace):
    assert re.match(rb"tailrace \d+\.\d+\.\d+.*\n$", tailrace.run("", command="--version").stdout)


def test_a_value_may_be_attached_to_its_flag(tailrace):
    write("in.log", "a\n")
    assert tailrace.run("-o- --format=csv --set=k=v=w in.log").stdout == b"message,k\na,v=w\n"


def test_short_flags_may_be_joined(tailrace):
    write("in.log", "a\n")
    assert tailrace.run("in.log -qvo out/{id}.log").says("published")


@pytest.mark.parametrize("command", ["check", "status", "verify", "forget"])
def test_each_command_has_help_of_its_own(tailrace, command):
    text = tailrace.run("--help", command=command).stdout
    assert f"tailrace {command} ".encode() in text
    assert tailrace.run(command, command="help").stdout == text


PIPELINE = """\
# Paths are relative to the current folder.
input: [events/]
output: out/day={.ts:%F}/{id}.csv
fields: [n, "x,y"]
set:
  - file={source}
roll-count: 1
"""
EVENTS = '{"ts":0,"n":1,"x,y":2}\n{"ts":0,"n":3}\n'


def test_a_pipeline_file_holds_the_options(tailrace):
    write("etc/pipeline.yaml", PIPELINE)
    write("events/a.jsonl", EVENTS)
    tailrace.run("-c etc/pipeline.yaml")
    assert contents() == {
        "day=1970-01-01/0.csv": 'n,"x,y",file\n1,2,a.jsonl\n',
        "day=1970-01-01/1.csv": 'n,"x,y",file\n3,,a.jsonl\n',
    }


@pytest.mark.parametrize("arguments", ["-c pipeline.yaml {}", "{} --config=pipeline.yaml"])
def test_flags_replace_the_values_and_lists_of_a_pipeline_file(tailrace, arguments):
    write("pipeline.yaml", PIPELINE)
    write("b.jsonl", EVENTS)
    tailrace.run(arguments.format("b.jsonl --fields ts --roll-count 5"))
    assert contents() == {"day=1970-01-01/0.csv": "ts,file\n0,b.jsonl\n0,b.jsonl\n"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("input: in.log\nroll_size: 1M\n", [":2", "roll_size", "roll-size"]),
        ("input: in.log\n\nroll-size: big\n", [":3", "big"]),
        ("input: a\ninput: b\n", [":2", "twice"]),
        ("output: {id}.log\n", [":1", "quotes"]),
        ("input: *.log\n", [":1", "quotes"]),
        ("output: [a, b]\n", [":1", "output"]),
        ("output:\n", ["output", "empty"]),
        ("- input\n", [":1"]),
        ("input: a\n---\ninput: b\n", ["second document"]),
        ("input: 'open\n", ["YAML"]),
    ],
)
def test_a_mistake_in_a_pipeline_file_names_its_line(tailrace, text, words):
    write("pipeline.yaml", text)
    assert tailrace.run("-c pipeline.yaml", status=2).says("pipeline.yaml", *words)
    assert os.listdir() == ["pipeline.yaml"]
