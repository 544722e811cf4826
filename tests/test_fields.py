"""--fields, --drop and --set."""

import json
import random
import socket
import uuid

import pytest
from support.files import contents, parse_jsonl, write
from support.records import jsonl

RECORD = {"a": 1, "b": "x", "user": {"name": "Ann", "password": "p", "home": {"city": "Oslo", "zip": 7}}}


@pytest.fixture
def edit(tailrace):
    """Passes records through the arguments, and returns the items of each in their order."""

    def run(arguments, *records):
        output = tailrace.convert(jsonl(records), "jsonl", "jsonl", arguments).stdout
        return [list(record.items()) for record in parse_jsonl(output)]

    return run


def test_fields_are_chosen_and_ordered(edit):
    assert edit("--fields b,a", RECORD) == edit("--fields b --fields ' a '", RECORD) == [[("b", "x"), ("a", 1)]]


def test_a_missing_field_is_left_out_of_json_and_empty_in_a_table(tailrace):
    data = jsonl([{"a": 1}, {"a": 2, "b": None}])
    assert tailrace.convert(data, "jsonl", "jsonl", "--fields a,b").stdout.decode() == data
    assert tailrace.convert(data, "jsonl", "csv", "--fields a,b").stdout == b"a,b\n1,\n2,\n"


def test_a_name_can_hold_a_comma(edit):
    assert edit(r"--fields 'x\,y'", {"x": 1, "x,y": 2}) == [[("x,y", 2)]]


def test_a_dotted_name_reaches_into_objects(edit):
    assert edit("--fields user.home.zip,user.name,b.c", RECORD) == [[("user.home.zip", 7), ("user.name", "Ann")]]


def test_a_literal_key_wins_at_every_level(edit):
    records = [
        {"a": {"b": {"c": "deep"}}, "a.b.c": "wins"},
        {"a": {"b": {"c": "deep"}, "b.c": "wins"}},
        {"a": {"b": {"c": "deep"}}, "a.b": {"c": "wins"}},
    ]
    assert edit("--fields a.b.c", *records) == [[("a.b.c", "wins")]] * 3


def test_a_key_matches_however_it_is_escaped(tailrace):
    result = tailrace.convert('{"\\u0061":{"\\u00e9":1}}\n', "jsonl", "csv", "--fields a.é")
    assert result.stdout.decode() == "a.é\n1\n"


def test_dropping_works_at_any_depth(edit):
    assert edit("--drop a,user.password,user.home.zip,absent.too", RECORD) == [
        [("b", "x"), ("user", {"name": "Ann", "home": {"city": "Oslo"}})]
    ]


def test_dropping_removes_every_spelling_of_the_name(tailrace):
    data = '{"u.p":1,"u":{"p":2,"k":3,"\\u0070":4}}\n'
    assert tailrace.convert(data, "jsonl", "jsonl", "--drop u.p").stdout == b'{"u":{"k":3}}\n'


def test_dropping_reaches_into_chosen_fields_and_cells(tailrace):
    data = jsonl([{"u": {"p": 1, "k": 2}, "x": 3}])
    assert tailrace.convert(data, "jsonl", "csv", "--fields u --drop u.p").stdout == b'u\n"{""k"":2}"\n'
    assert tailrace.convert(data, "jsonl", "csv", "--drop u.p,x").stdout == b'u\n"{""k"":2}"\n'


def test_a_dropped_field_still_names_the_output(tailrace):
    write("in.jsonl", jsonl([{"k": "x", "n": 1}]))
    tailrace.run("in.jsonl -o out/{.k}.jsonl --drop k")
    assert contents() == {"x.jsonl": '{"n":1}\n'}


def test_setting_adds_at_the_end_and_replaces_in_place(tailrace, edit):
    assert edit("--set c=new --set a=<{.a}>", {"a": 1, "b": 2}) == [[("a", "<1>"), ("b", 2), ("c", "new")]]
    assert tailrace.convert("a,b\n1,2\n", "csv", "csv", "--set c=new --set a=<{.a}>").stdout == b"a,b,c\n<1>,2,new\n"


def test_a_set_field_joins_the_chosen_ones(edit):
    assert edit("--fields c,a --set c=1 --set d=2", RECORD) == [[("c", "1"), ("a", 1), ("d", "2")]]


def test_a_lone_placeholder_keeps_its_type(edit):
    assert edit("--fields a --set n={.a} --set h={.user.home} --set t={.a}{.a} --set z={.absent}", RECORD) == [
        [("a", 1), ("n", 1), ("h", {"city": "Oslo", "zip": 7}), ("t", "11"), ("z", None)]
    ]


def test_later_templates_and_the_output_see_a_set_field(tailrace):
    write("in.jsonl", jsonl([{"ts": 0}]))
    tailrace.run("in.jsonl -o out/{.tag}.jsonl --set day={.ts:%F} --set tag=d{.day}")
    assert contents() == {"d1970-01-01.jsonl": '{"ts":0,"day":"1970-01-01","tag":"d1970-01-01"}\n'}


def test_set_values_are_neither_encoded_nor_expanded_again(edit):
    assert edit("--set 'b={{{.a}}}=\"'", {"a": "../{.a}\n"}) == [[("a", "../{.a}\n"), ("b", '{../{.a}\n}="')]]


def test_line_and_offset_say_where_a_record_began(tailrace):
    result = tailrace.convert('\ufeffa\r\n"x\ny"\r\n\r\nz\r\n', "csv", "jsonl", "--set l={line} --set o={offset}")
    assert parse_jsonl(result.stdout) == [{"a": "x\ny", "l": 2, "o": 6}, {"a": "z", "l": 5, "o": 15}]


def test_a_record_can_carry_its_source_worker_and_a_uuid(tailrace):
    write("in/sub/a.b.log", "x\n" * 40)
    sets = "--set s={source} --set n={source.name} --set t={source.stem} --set w={worker} --set u={uuid}"
    records = parse_jsonl(tailrace.run(f"in -o - {sets}").stdout)
    assert len({uuid.UUID(record.pop("u")) for record in records}) == 40
    assert records[0] == {"message": "x", "s": "sub/a.b.log", "n": "a.b.log", "t": "a.b", "w": socket.gethostname()}


@pytest.mark.parametrize("arguments", ["--fields levle", "--set x={.levle}"])
def test_a_name_that_no_record_has_is_reported_with_the_nearest(tailrace, arguments):
    assert tailrace.convert(jsonl([{"ts": 1, "level": 2}]), "jsonl", "csv", arguments).says('"levle"', '"level"')


def test_a_rare_name_is_not_reported(tailrace):
    data = jsonl([*[{"a": 1}] * 5000, {"rare": 1}])
    assert tailrace.convert(data, "jsonl", "csv", "--fields a,rare").notices == []


def test_dotted_names_find_the_same_values_with_and_without_the_quick_way(tailrace):
    """A --schema turns off the lookups that are made while a record is read."""
    rng = random.Random(5)

    def value(depth):
        if depth == 0 or rng.random() < 0.3:
            return rng.choice([1, "x", None, [{"a": 1}], {}])
        names = rng.sample(["a", "b", "c", "d"] + ["a.b", "b.c", "a.b.c"] * (rng.random() < 0.2), rng.randint(1, 4))
        return {name: value(depth - 1) for name in names}

    text = "".join(json.dumps(value(4), separators=rng.choice([",:", (" , ", " :  ")])) + "\n" for _ in range(5000))
    arguments = "--fields a.b,a.b.c,b.c.d,d,c.a.b.c --drop a.b.d"
    quick = tailrace.convert(text, "jsonl", "jsonl", arguments)
    assert quick.stdout == tailrace.convert(text, "jsonl", "jsonl", f"{arguments} --schema unused:text").stdout
    assert quick.written == 5000 and b'"c.a.b.c":' in quick.stdout
