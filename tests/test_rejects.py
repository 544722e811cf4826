"""What happens to a bad record, and how it is told."""

import os
import re

import pytest
from support.files import compress, contents, landed, original, published, rejects, write
from support.records import jsonl, numbered


@pytest.mark.parametrize("pack", [str.encode, lambda data: compress("gz", data)], ids=["plain", "gzip"])
def test_a_reject_has_its_source_place_reason_and_bytes(tailrace, pack):
    write("in/a.jsonl", pack('\ufeff{"a":1}\r\n\n {"a":2,}\r\n{"a":3}\n'))
    result = tailrace.run("in -o out/{id}.jsonl", status=3)
    (reject,) = rejects()
    assert "trailing comma" in reject.pop("reason")
    assert reject == {"source": "in/a.jsonl", "line": 3, "offset": 13, "original": ' {"a":2,}'}
    assert result.says("in/a.jsonl:3", "trailing comma", "out/_rejects")
    assert landed() == '{"a":1}\n{"a":3}\n'


@pytest.mark.parametrize(
    ("line", "target", "word"),
    [
        (b"plain text", "jsonl", "--input-format"),
        (b'{"a":1}{"a":2}', "jsonl", "line of its own"),
        (b'{"a":1}\r{"a":2}', "jsonl", "CR"),
        (b"// note", "jsonl", "comments"),
        (b'{"a":"\xe9"}', "jsonl", "UTF-8"),
        (b'{"a":1}\0', "csv", "JSON"),
        (b'{"a":"\\ud800"}', "csv", "surrogate"),
        (b'{"a":1,"a":2}', "csv", "twice"),
    ],
)
def test_the_reason_names_the_cause(tailrace, line, target, word):
    write("in.jsonl", b'{"a":0}\n' + line + b'\n{"a":0}\n')
    assert tailrace.run(f"in.jsonl -o out/all.{target}", status=3).counts[:2] == (2, 1)
    (reject,) = rejects()
    assert word in reject["reason"]
    assert original(reject) == line


@pytest.mark.parametrize(("source", "target"), [("log", "jsonl"), ("log", "csv"), ("csv", "csv")])
def test_bytes_that_are_not_text_are_kept_in_base64(tailrace, source, target):
    write(f"in.{source}", b"good\nfine\ncaf\xe9\n")
    assert tailrace.run(f"in.{source} -o out/all.{target}", status=3).says(f"in.{source}:3", "UTF-8")
    assert [reject["original_base64"] for reject in rejects()] == ["Y2Fm6Q=="]


def test_only_the_first_of_each_kind_is_reported(tailrace):
    write("in.jsonl", "bad\n# note\n" * 1000)
    result = tailrace.run("in.jsonl -o out/{id}.jsonl", status=3)
    assert len(result.notices) == 2
    assert [reject["line"] for reject in rejects()] == list(range(1, 2001))
    assert published() == []


def test_conversions_keep_each_others_rejects(tailrace):
    for n in range(3):
        write("in.jsonl", f"1\nbad {n}\n")
        tailrace.run("in.jsonl -o out/all.jsonl --if-exists overwrite", status=3)
    assert sorted(reject["original"] for reject in rejects()) == ["bad 0", "bad 1", "bad 2"]


def test_a_source_whose_name_is_not_text_still_gives_valid_rejects(tailrace):
    write(os.fsdecode(b"in/caf\xe9.jsonl"), "bad\n")
    tailrace.run("in -o out/{id}.jsonl", status=3)
    assert [reject["source"] for reject in rejects()] == ["in/caf%E9.jsonl"]


@pytest.mark.parametrize("output", ["{id}.jsonl --roll-count 20000", "all.jsonl"])
def test_failing_stops_at_the_bad_record_and_resumes_once_it_is_mended(tailrace, output):
    command = f"in.jsonl -o out/{output} --on-error fail --commit-interval 0"
    write("in.jsonl", numbered(0, 90_000) + "bad\n" + numbered(90_001, 90_010))
    for _ in range(2):
        assert tailrace.run(command, status=1).says("in.jsonl:90001", "JSON", "--on-error")
        assert numbered(0, 90_000).startswith(landed())
    write("in.jsonl", numbered(0, 90_010))
    tailrace.run(command)
    assert landed() == numbered(0, 90_010)
    assert rejects() == []


def test_failing_writes_what_came_before_to_standard_output(tailrace):
    assert tailrace.convert("1\n2\nbad\n3\n", "jsonl", "jsonl", "--on-error fail", status=1).stdout == b"1\n2\n"


def test_a_pipe_that_failed_can_go_on_by_rejecting(tailrace):
    tailrace.run("--input-format jsonl -o out/{id}.jsonl --on-error fail", pipe="1\nbad\n2\n", status=1)
    tailrace.run("--input-format jsonl -o out/{id}.jsonl", pipe="3\n", status=3)
    assert contents() == {"0.jsonl": "1\n2\n3\n"}
    assert [reject["original"] for reject in rejects()] == ["bad"]


NASTY = "\x1b[2J\x07\r\n\x7f\x9b"


@pytest.mark.parametrize(
    ("name", "data", "arguments"),
    [
        (f"{NASTY}.jsonl", "bad\n", ""),
        ("a.jsonl", jsonl([{f"a{NASTY}": 1}]), "--fields a"),
        ("a.jsonl", jsonl([{NASTY: "\ud800"}]), ""),
        ("a.csv", f'"{NASTY}","{NASTY}"\n1,2\n', ""),
        ("a.log", "a\n", f"'--{NASTY}'"),
        ("a.log", "a\n", f"'missing{NASTY}'"),
    ],
    ids=["file name", "nearest field", "bad field", "header", "option", "input"],
)
def test_control_characters_never_reach_a_message(tailrace, name, data, arguments):
    write(f"in/{name}", data)
    result = tailrace.run(f"in -o out/{{id}}.csv {arguments}", status=None)
    assert result.says("[2J")
    assert re.fullmatch(r"(tailrace: [^\x00-\x1f\x7f-\x9f]*\n)+", result.stderr)
