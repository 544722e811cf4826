"""Every format to every other, and what each keeps."""

import json
import random

import pytest
from support.files import original, parse, parse_jsonl, parse_table, read, rejects, write
from support.records import FORMATS, awkward_text, awkward_value, jsonl, spell, table


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("source", FORMATS)
def test_every_pairing_keeps_the_records(tailrace, source, target):
    rng = random.Random(source + target)
    records = [{"message": f"{n} {awkward_text(rng, line_breaks=False)}"} for n in range(300)]
    write(f"in.{source}", spell(source, records))
    assert tailrace.run(f"in.{source} -o out.{target}").counts == (300, 0, 1)
    assert parse(target, read(f"out.{target}")) == records


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("source", ["jsonl", "csv", "tsv"])
def test_several_fields_of_awkward_text_are_kept(tailrace, source, target):
    rng = random.Random(source + target)
    records = [{"n": str(n), "a": "a" + awkward_text(rng), 'b "é"': awkward_text(rng) + "b"} for n in range(500)]
    output = tailrace.convert(spell(source, records), source, target).stdout
    assert parse("jsonl" if target == "log" else target, output) == records


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("between", ["csv", "tsv"])
def test_text_null_and_empty_survive_a_round_trip_through_a_table(tailrace, between, seed):
    rng = random.Random(seed)
    records = [{key: rng.choice([None, awkward_text(rng), awkward_text(rng)]) for key in "abc"} for _ in range(1000)]
    records = [record for record in records if any(value is not None for value in record.values())]
    there = tailrace.convert(jsonl(records), "jsonl", between).stdout
    assert parse_jsonl(tailrace.convert(there, between, "jsonl").stdout) == records


@pytest.mark.parametrize("between", ["csv", "tsv"])
@pytest.mark.parametrize("separator", ",;|\t")
def test_lines_full_of_separators_survive_a_round_trip_through_a_table(tailrace, between, separator):
    lines = "".join(separator.join([str(n), "INFO", "api", "started"]) + "\n" for n in range(30))
    there = tailrace.convert(lines, "log", between).stdout
    assert tailrace.convert(there, between, "log").stdout.decode() == lines


@pytest.mark.parametrize("spelling", [{}, {"ensure_ascii": False}, {"separators": (" ,\t", " : ")}])
def test_json_that_is_taken_apart_keeps_its_values(tailrace, spelling):
    rng = random.Random(1)
    keys = [f"k{n}{awkward_text(rng)}" for n in range(12)]
    records = [{key: awkward_value(rng) for key in rng.sample(keys, rng.randrange(6))} for _ in range(1000)]
    output = tailrace.convert(jsonl(records, **spelling), "jsonl", "jsonl", "--set added=x").stdout
    assert [list(record.items()) for record in parse_jsonl(output)] == [[*r.items(), ("added", "x")] for r in records]


NUMBERS = ["0.30000000000000004", "1e-5", "9007199254740993", "-0", "1.10", "1E+400", "1" + "0" * 80]


@pytest.mark.parametrize("arguments", ["", "--fields n", "--drop other"])
def test_numbers_keep_their_digits_in_json(tailrace, arguments):
    data = "".join(f'{{"n":{number}}}\n' for number in NUMBERS)
    assert tailrace.convert(data, "jsonl", "jsonl", arguments).stdout.decode() == data


def test_numbers_keep_their_digits_in_a_table(tailrace):
    data = "".join(f'{{"n":{number}}}\n' for number in NUMBERS)
    assert tailrace.convert(data, "jsonl", "csv").stdout.decode().split() == ["n", *NUMBERS]


def test_cells_stay_text(tailrace):
    record = {"zip": "01234", "yes": "true", "none": "null", "price": "1.50", "list": "[1]"}
    assert parse_jsonl(tailrace.convert(table([record]), "csv", "jsonl").stdout) == [record]


def test_cells_are_quoted_only_where_needed(tailrace):
    data = jsonl([{"a": None, "b": "", "c": "x y", "d": "x,y", "e": 'x"y', "f": "x\ny", "g": "x\ty", "h": True}])
    assert tailrace.convert(data, "jsonl", "csv").stdout == b'a,b,c,d,e,f,g,h\n,"",x y,"x,y","x""y","x\ny",x\ty,true\n'
    assert tailrace.convert(data, "jsonl", "tsv", "--fields d,g").stdout == b'd\tg\nx,y\t"x\ty"\n'


def test_lists_and_objects_become_json_text_in_a_table(tailrace):
    record = {"list": [1, "a,b", None], "map": {"k": {"q": '"'}}}
    (row,) = parse_table(tailrace.convert(jsonl([record]), "jsonl", "csv").stdout)
    assert {key: json.loads(cell) for key, cell in row.items()} == record


def test_unchanged_json_is_copied_as_it_is(tailrace):
    data = b'{ "a" : "\\u00e9\\/", "a": 1.0 }\n[1, 2]\n"text"\nnull\n{"half":"\\ud800"}\n'
    assert tailrace.convert(data, "jsonl", "jsonl").stdout == data


def test_a_json_value_that_is_no_object_is_the_field_value(tailrace):
    assert tailrace.convert('1\n"a"\n[1,2]\n', "jsonl", "csv").stdout == b'value\n1\na\n"[1,2]"\n'
    assert tailrace.convert("7\n", "jsonl", "jsonl", "--set k=v").stdout == b'{"value":7,"k":"v"}\n'


def test_blank_lines_are_records_of_lines_but_not_of_jsonl(tailrace):
    assert tailrace.convert("\n1\n \n\r\n2\n", "jsonl", "jsonl").stdout == b"1\n2\n"
    assert tailrace.convert("\n1\n\n", "log", "csv").stdout == b'message\n""\n1\n""\n'


@pytest.mark.parametrize("arguments", ["", "--fields message"])
def test_lines_keep_every_byte_but_their_ends(tailrace, arguments):
    line = bytes(byte for byte in range(256) if byte != 10)
    result = tailrace.convert(line + b"\r\n" + line + b"\n\na\rb\r\r\n", "log", "log", arguments)
    assert result.stdout == line + b"\n" + line + b"\n\na\rb\r\n"


@pytest.mark.parametrize("source", FORMATS)
def test_a_byte_order_mark_is_dropped_only_at_the_start(tailrace, source):
    records = [{"message": "a"}, {"message": "\ufeffb"}]
    assert parse_jsonl(tailrace.convert("\ufeff" + spell(source, records), source, "jsonl").stdout) == records


def test_one_chosen_field_is_written_as_a_line_and_more_as_json(tailrace):
    data = jsonl([{"a": "é\t", "b": 1}])
    assert tailrace.convert(data, "jsonl", "log", "--fields a").stdout.decode() == "é\t\n"
    assert tailrace.convert(data, "jsonl", "log").stdout.decode() == data
    assert tailrace.convert('{"a":1}\n', "jsonl", "log").stdout == b'{"a":1}\n'


def test_a_line_break_cannot_go_into_a_line(tailrace):
    write("in.jsonl", jsonl([{"message": "a\nb"}, {"message": "c"}]))
    assert tailrace.run("in.jsonl -o out/all.log", status=3).says("line break")
    assert read("out/all.log") == b"c\n"
    assert [original(reject) for reject in rejects()] == [b'{"message":"a\\nb"}']


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("a.JSONL", {"a": 1}),
        ("a.ndjson", {"a": 1}),
        ("a.ldjson.1", {"a": 1}),
        ("a.jsonl-20270102", {"a": 1}),
        ("a.jsonl.2.GZ", {"a": 1}),
        ("a.txt", {"message": '{"a":1}'}),
        ("a.unknown", {"message": '{"a":1}'}),
        ("jsonl", {"message": '{"a":1}'}),
    ],
)
def test_the_extension_names_the_input_format(tailrace, name, expected):
    write(name, '{"a":1}\n')
    assert parse_jsonl(tailrace.run(f"{name} -o - --format jsonl").stdout) == [expected]


def test_options_win_over_extensions(tailrace):
    write("in.csv", '{"a":1,"b":2}\n')
    tailrace.run("in.csv --input-format jsonl -o out.jsonl --format tsv")
    assert read("out.jsonl") == b"a\tb\n1\t2\n"


def test_an_unknown_output_extension_keeps_the_input_format(tailrace):
    write("in.csv", "a;b\r\n1;2\r\n")
    tailrace.run("in.csv -o out.dat")
    assert read("out.dat") == b"a,b\n1,2\n"


def test_inputs_of_several_formats_share_one_table(tailrace):
    write("in/1.csv", "a,b\n1,2\n")
    write("in/2.jsonl", '{"b":3,"c":4}\n')
    write("in/3.log", "five\n")
    assert tailrace.run("in -o - --format csv").stdout == b"a,b,c,message\n1,2,,\n,3,4,\n,,,five\n"


@pytest.mark.parametrize(
    ("name", "data", "word"),
    [
        ("in.jsonl", b'[\n  {"a": 1}\n]\n', "several lines"),
        ("in.jsonl", b'{\r\n  "a": 1\r\n}\r\n', "several lines"),
        ("in.csv", "a,b\n1,2\n".encode("utf-16"), "UTF-16"),
        ("in.csv", "größe,b\n1,2\n".encode("latin-1"), "UTF-8"),
    ],
)
def test_a_file_that_is_not_in_its_format_is_refused_with_one_message(tailrace, tmp_path, name, data, word):
    write(name, data)
    result = tailrace.run(f"{name} -o out.jsonl", status=1)
    assert result.says(name, word)
    assert len(result.notices) == 1
    assert [path.name for path in tmp_path.iterdir()] == [name]
