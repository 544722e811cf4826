"""Names that reach into lists, and the placeholders for optional folders and for more facts of an input."""

import os

import pytest
from support.files import contents, parse_jsonl, write

RECORD = '{"tags":["a", "b"],"m":{"l":[[1,2],{"x":3}],"0":4},"lit[0]":5,"lit":[6]}\n'


@pytest.mark.parametrize(
    ("name", "value"),
    [("tags.0", "a"), ("tags[1]", "b"), ("m.l[0][1]", 2), ("m.l.1.x", 3), ("m.l[1].x", 3), ("m.0", 4), ("lit[0]", 5)],
)
def test_a_name_reaches_into_a_list(tailrace, name, value):
    assert parse_jsonl(tailrace.convert(RECORD, "jsonl", "jsonl", f"--fields {name}").stdout) == [{name: value}]


@pytest.mark.parametrize("name", ["tags.2", "tags[01]", "tags[1", "tags.x", "m.l.x"])
def test_a_place_that_a_list_lacks_is_missing(tailrace, name):
    assert tailrace.convert(RECORD, "jsonl", "jsonl", f"--fields {name}").stdout == b"{}\n"


def test_an_item_is_dropped_or_typed_in_its_place(tailrace):
    options = "--drop tags.0,m.l[1].x,lit,lit[0] --schema m.l[0][0]:text --set n=1"
    [record] = parse_jsonl(tailrace.convert(RECORD, "jsonl", "jsonl", options).stdout)
    assert record == {"tags": [None, "b"], "m": {"l": [["1", 2], {}], "0": 4}, "n": "1"}


def test_folders_may_be_absent(tailrace):
    write("in.jsonl", '{"a:b":"x/y"}\n{"a:b":null}\n{}\n{"a:b":"../z"}\n')
    tailrace.run("in.jsonl -o 'out/{.a:b:folders}f.jsonl'")
    assert contents() == {
        "x/y/f.jsonl": '{"a:b":"x/y"}\n',
        "f.jsonl": '{"a:b":null}\n{}\n',
        "%2E./z/f.jsonl": '{"a:b":"../z"}\n',
    }


def test_an_input_has_a_base_name_and_a_time(tailrace):
    os.utime(write("in/report.v1.dat", "x\n"), ns=(0, 1_700_000_000_123_000_000))
    tailrace.run("in -o 'out/{source.base}.jsonl' --set 'at={source.modified}'")
    assert contents() == {"report.v1.jsonl": '{"message":"x","at":1700000000123}\n'}
