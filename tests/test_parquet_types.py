"""The types that Parquet's columns take from the records, and how they widen."""

import random
from decimal import Decimal

import pytest
from support.files import published, rejects, write
from support.parquet_file import Parquet, time_of
from support.records import awkward_value, jsonl
from support.typed_records import assert_exactly

SAMPLE = 4096
NOON = "2027-01-02T12:00:00Z"
FINE = "2027-01-02T12:00:00.123456789+01:00"
FAR = "9999-01-02T12:00:00Z"


def lines_of(*values):
    return "".join(f'{{"v":{value}}}\n' for value in values)


def convert(tailrace, data, arguments="", source="jsonl", status=0):
    write(f"in.{source}", data)
    result = tailrace.run(f"in.{source} -o out/all.parquet {arguments}", status=status)
    return Parquet("out/all.parquet"), result


def files():
    return [Parquet(f"out/{name}") for name in published()]


# Two values as they are spelled, the type that holds both, and what they read back as.
PAIRS = [
    ("true", "null", "boolean", [True, None]),
    ("-9223372036854775808", "9223372036854775807", "int64", [-(2**63), 2**63 - 1]),
    ("1", "2.5", "float64", [1.0, 2.5]),
    ("1", "-0", "float64", [1.0, -0.0]),
    ("0.30000000000000004", "1e300", "float64", [0.30000000000000004, 1e300]),
    ("1", "9223372036854775808", "decimal(38,0)", [Decimal(1), Decimal(2**63)]),
    ("0.5", "9007199254740993", "decimal(38,1)", [Decimal("0.5"), Decimal(2**53 + 1)]),
    ("0.5", "12345678901234567000", "decimal(38,1)", [Decimal("0.5"), Decimal(12345678901234567000)]),
    ("0.5", "0.1234567890123456789", "decimal(38,19)", [Decimal("0.5"), Decimal("0.1234567890123456789")]),
    ("1", "1e400", "json", [1, Decimal("1e400")]),
    ("1", '"1"', "json", [1, "1"]),
    ('"a\\n"', "[1]", "json", ["a\n", [1]]),
    ("null", "7", "int64", [None, 7]),
    ('"\\u00e9"', '""', "text", ["é", ""]),
    (f'"{NOON}"', '"2027-01-02T13:00:00\\u002B01:00"', "time(6)", [time_of(NOON)] * 2),
    (f'"{NOON}"', f'"{FINE}"', "time(9)", [time_of(NOON), time_of(FINE)]),
    (f'"{FAR}"', f'"{FINE}"', "text", [FAR, FINE]),
    (f'"{NOON}"', '"2027-01-02T12:00:00"', "text", [NOON, "2027-01-02T12:00:00"]),
    (f'"{NOON}"', '"2016-12-31T23:59:60Z"', "text", [NOON, "2016-12-31T23:59:60Z"]),
    ("[]", "[1,null,0.5]", "list<float64>", [[], [1.0, None, 0.5]]),
    ("[1]", '["a"]', "list<json>", [[1], ["a"]]),
    ('{"a":1}', '{"b":[true]}', "struct<a:int64,b:list<boolean>>", [{"a": 1, "b": None}, {"a": None, "b": [True]}]),
    ("{}", "null", "json", [{}, None]),
]


@pytest.mark.parametrize(("first", "second", "kind", "values"), PAIRS)
@pytest.mark.parametrize("between", [0, SAMPLE], ids=["sampled", "late"])
def test_a_column_gets_the_narrowest_type_that_changes_no_value(tailrace, first, second, kind, values, between):
    file, result = convert(tailrace, lines_of(first, *["null"] * between, second))
    assert file.types == {"v": kind}
    assert_exactly([file.column("v")[0], file.column("v")[-1]], values)
    assert result.says("no one type holds", '"v"') == ("json" in kind)


def test_doubles_of_any_length_are_the_nearest(tailrace):
    rng = random.Random(1)
    numbers = [rng.random() * 10 ** rng.randrange(-6, 18) * rng.choice([1, -1]) for _ in range(5000)]
    file, _ = convert(
        tailrace, lines_of(*(f"{n:.17g}" if i % 2 and abs(n) < 1e15 else n for i, n in enumerate(numbers)))
    )
    assert file.types == {"v": "float64"}
    assert file.column("v") == numbers


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [without_nulls(item) for item in value]
    return Decimal(repr(value)) if isinstance(value, float) else value


@pytest.mark.parametrize("seed", range(6))
def test_any_json_reads_back_while_its_types_widen(tailrace, seed):
    rng = random.Random(seed)
    records = [{f"c{rng.randrange(60)}": awkward_value(rng)} for _ in range(150)]
    write("in.jsonl", "{}\n" * SAMPLE * (seed % 2) + jsonl([{"first": 1}] * SAMPLE + records))
    tailrace.run("in.jsonl -o out/{id}.parquet")
    found = [record for file in files() for record in file.records]
    assert without_nulls(found[-150:]) == without_nulls(records)


def test_a_later_value_opens_a_wider_file_and_the_next_run_remembers(tailrace):
    write("in/a.jsonl", lines_of(*[1] * SAMPLE, 2, 2.5, 3))
    assert tailrace.run("in -o out/{id}.parquet --fields v").says('"v" was int64', "float64")
    write("in/b.jsonl", lines_of(4))
    tailrace.run("in -o out/{id}.parquet --fields v")
    assert [(file.types["v"], file.column("v")[-2:]) for file in files()] == [
        ("int64", [1, 2]),
        ("float64", [2.5, 3]),
        ("float64", [4]),
    ]


def test_a_later_value_is_rejected_where_the_file_cannot_widen(tailrace):
    tailrace.run("- --input-format jsonl -o out/all.parquet", pipe=lines_of(*[1] * SAMPLE, 2.5, 3), status=3)
    assert Parquet("out/all.parquet").column("v")[-2:] == [1, 3]
    [reject] = rejects()
    assert reject["original"] == '{"v":2.5}'
    assert "--schema" in reject["reason"]


def test_objects_with_ever_new_keys_are_maps(tailrace):
    records = [{"v": {f"key{n}": {"a": n}, "other": {"a": 0.5}}} for n in range(600)]
    file, _ = convert(tailrace, jsonl(records) + '{"v":{"x":{},"x":{}}}\n', status=3)
    assert file.types == {"v": "map<text,struct<a:float64>>"}
    assert file.records == records
    assert "appears twice" in rejects()[0]["reason"]


def test_what_nests_too_deep_stays_json(tailrace):
    value = 1
    for _ in range(40):
        value = [value]
    file, _ = convert(tailrace, jsonl([{"v": value}]))
    assert file.types == {"v": "list<" * 31 + "json" + ">" * 31}
    assert file.column("v") == [value]


@pytest.mark.parametrize(
    ("bad", "words"),
    [('{"v":"\\ud800"}', "surrogate"), ('{"w":{"a":1,"a":2}}', "appears twice"), ('{"v":1,"v":2}', "appears twice")],
)
def test_what_no_type_can_hold_is_rejected(tailrace, bad, words):
    file, _ = convert(tailrace, f'{{"v":1,"w":{{"a":0}}}}\n{bad}\n{{"v":2}}\n', status=3)
    assert file.column("v") == [1, 2]
    assert words in rejects()[0]["reason"]


def test_cells_stay_text_unless_they_are_typed(tailrace):
    data = f"a,b,c,d\n1,007,{NOON},\n2,8,{NOON},x\n"
    assert convert(tailrace, data, source="csv")[0].types == dict.fromkeys("abcd", "text")
    file, _ = convert(tailrace, data, "--infer --schema b:int8 --if-exists overwrite", "csv")
    assert file.types == {"a": "int64", "b": "int8", "c": "time(6)", "d": "text"}
    assert file.records[0] == {"a": 1, "b": 7, "c": time_of(NOON), "d": None}


def test_lines_are_text_and_raw_input_is_bytes(tailrace):
    file, _ = convert(tailrace, b"one\n\xff\ntwo\n", source="log", status=3)
    assert file.records == [{"message": "one"}, {"message": "two"}]
    assert "--input-encoding" in rejects()[0]["reason"]
    file, _ = convert(tailrace, b"one\n\xff", "--input-format raw --if-exists overwrite", "dat")
    assert b"".join(file.column("message")) == b"one\n\xff"


def test_a_field_that_the_name_reads_as_a_time_is_one(tailrace):
    write("in.csv", "at,n\n02/01/2027 13:00,1\n")
    tailrace.run("in.csv -o out/{.at:%Y}/{id}.parquet --time-format '%d/%m/%Y %H:%M' --time-zone Europe/Berlin")
    assert Parquet("out/2027/0.parquet").records == [{"at": time_of(NOON), "n": "1"}]


def test_a_schema_and_edits_combine_with_what_is_learnt(tailrace):
    record = {"http": {"code": "200", "ms": 1, "key": "x"}, "mixed": 5, "any": {"a": 1}, "at": FINE}
    schema = "http.code:int16,mixed:text,any:json,at:time,absent:uint8"
    file, result = convert(tailrace, jsonl([record]), f"--schema {schema} --drop http.key --set n={{line}}")
    assert file.types == {
        "http": "struct<code:int16,ms:int64>",
        "mixed": "text",
        "any": "json",
        "at": "time(9)",
        "n": "int64",
        "absent": "uint8",
    }
    edited = {"http": {"code": 200, "ms": 1}, "mixed": "5", "at": time_of(FINE), "n": 1, "absent": None}
    assert file.records == [record | edited]
    assert not result.says("no one type")


@pytest.mark.parametrize(
    ("kind", "value", "words"),
    [("time(6)", FINE, "time(9)"), ("time(9)", FAR, "1678"), ("time", NOON + "[_machine=7]", "machine")],
)
def test_a_time_is_never_cut(tailrace, kind, value, words):
    file, _ = convert(tailrace, jsonl([{"v": NOON}, {"v": value}]), f"--schema 'v:{kind}'", status=3)
    assert file.column("v") == [time_of(NOON)]
    assert words in rejects()[0]["reason"]


@pytest.mark.parametrize(
    ("folder", "values", "stored"),
    [
        ("k={.k}", ["a/b", None, "7"], None),
        ("k={.k}", [1, 2], None),
        ("k={.k}", ["a", ""], "k_value"),
        ("k={.k}", ["007"], "k_value"),
        ("k={.k}", ["NULL"], "k_value"),
        ("k={.k}", [True, False], "k_value"),
        ("k={.k}", [1.5, 2.5], "k_value"),
        ("k={.k}", ["2024-1-1"], "k_value"),
        ("k={.k}", ["2024-01-01 12:00:00.10"], "k_value"),
        ("k={.k}", ["0b11"], "k_value"),
        ("k={.k}", ["epoch"], "k_value"),
        ("k={.k}", ["2024-01-01", "1-2"], None),
        ("k={.k}", [1, "1"], "k_value"),
        ("K={.n}", ["a"], "k_value"),
        ("k=x{.k}", ["a"], "k_value"),
        ("{.k}", ["a"], "k"),
        ("kk={.k}", ["a"], "k"),
    ],
)
def test_a_column_makes_way_for_a_hive_folder_and_loses_no_value(tailrace, folder, values, stored):
    write("in.jsonl", jsonl({"n": n, "k": value} for n, value in enumerate(values)))
    tailrace.run(f"in.jsonl -o out/{folder}/{{id}}.parquet")
    found = sorted((record for file in files() for record in file.records), key=lambda record: record["n"])
    assert found == [{"n": n} | ({stored: value} if stored else {}) for n, value in enumerate(values)]


def test_a_later_value_that_its_folder_cannot_hold_brings_the_column_back(tailrace):
    write("in.jsonl", jsonl([{"k": None, "n": 0}] * SAMPLE + [{"k": "", "n": 1}]))
    tailrace.run("in.jsonl -o out/k={.k}/{id}.parquet")
    assert [file.records[-1] for file in files()] == [{"n": 0}, {"k_value": "", "n": 1}]


def test_each_input_that_has_its_own_file_has_its_own_types(tailrace):
    write("in/a.jsonl", lines_of(1))
    write("in/b.jsonl", lines_of('"x"'))
    tailrace.run("in -o out/{source.stem}.parquet")
    assert [file.types for file in files()] == [{"v": "int64"}, {"v": "text"}]


def test_the_types_that_parquet_needs_serve_other_formats_too(tailrace):
    data = jsonl([{"j": [1], "t": "2027-01-02T12:00:00.120Z"}, {"j": 2, "t": FINE}])
    result = tailrace.convert(data, "jsonl", "jsonl", "--schema j:json,t:time(3)", status=3)
    assert result.stdout.decode() == data.splitlines(keepends=True)[0]
    assert tailrace.convert(data, "jsonl", "jsonl", "--schema t:time(4)", status=2).says("3, 6 or 9")


def test_the_types_of_streams_have_a_place(tailrace):
    record = {"e": "b", "s": [2, 1], "c": [1, 0.5], "d": "1.50", "x": "<a/>", "m": {"[1,2]": True}}
    schema = "e:enum{a,b},s:set<int8>,c:complex32,d:decimal64,x:xml,m:map<list<int8>,boolean>"
    file, _ = convert(tailrace, jsonl([record]), f"--schema '{schema}'")
    kinds = ["text", "list<int8>", "list<float32>", "text", "text", "map<list<int8>,boolean>"]
    assert list(file.types.values()) == kinds
    assert file.records == [record | {"m": {(1, 2): True}}]


@pytest.mark.parametrize("kind", ["float64", "boolean", "int8", "date"])
def test_a_member_that_a_dotted_key_hides_is_not_coerced(tailrace, kind):
    data = jsonl([{"a": {"b": None}}, {"a.b": None, "a": {"b": "text"}}])
    file, _ = convert(tailrace, data, f"--schema a.b:{kind}", status=3)
    assert (file.column("a"), len(rejects())) == ([{"b": None}], 1)


def test_members_may_come_in_any_order_and_spelling(tailrace):
    data = lines_of('{"a":1,"b":[2]}', '{ "b" : [ 4 , 5 ] , "a" : 3 }', '{"\\u0061":6}', '{"b":[ ]}', "{ }")
    file, _ = convert(tailrace, data)
    pairs = [(1, [2]), (3, [4, 5]), (6, None), (None, []), (None, None)]
    assert file.column("v") == [{"a": a, "b": b} for a, b in pairs]
