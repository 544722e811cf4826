"""--schema and --infer, through the command."""

import csv
import io
import json
import os
import random
import struct
import subprocess
import time
from decimal import Decimal
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
TAILRACE = ROOT / os.environ.get("TAILRACE_BUILD", "build") / "tailrace"


def run(text, *options, source="jsonl", to="jsonl", env=None):
    command = [TAILRACE, "run", "--input-format", source, "-o", "-", "--format", to, *options]
    return subprocess.run(command, input=text, capture_output=True, encoding="utf-8", env=os.environ | (env or {}))


def land(text, *options, **formats):
    result = run(text, *options, **formats)
    assert result.returncode == 0, result.stderr
    return result.stdout


def reasons(result):
    assert result.returncode == 3, result.stderr
    return [json.loads(line)["reason"] for line in result.stderr.splitlines() if line.startswith("{")]


def table(*cells):
    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows([["x"], *([cell] for cell in cells)])
    return out.getvalue()


FITTING = {
    "int8": {"-128": "-128", "127": "127", " 7 ": "7", "+7": "7", "007": "7", "12.0": "12", "1.2e1": "12", "-0": "0"},
    "uint64": {"18446744073709551615": "18446744073709551615", "1E19": "10000000000000000000", "": "null"},
    "int64": {"-9223372036854775808": "-9223372036854775808", "0e999": "0", "1200e-2": "12"},
    "float64": {
        "1.50": "1.50",
        ".5": "0.5",
        "\u22121.5": "-1.5",
        "+5.": "5",
        "-00.1E+3": "-0.1E+3",
        "0.10000000000000001": "0.10000000000000001",
        "5e-324": "5e-324",
        "5.684341886080802e-14": "5.684341886080802e-14",
        "nan": '"NaN"',
        "-INF": '"-Infinity"',
    },
    "float32": {"0.1": "0.1", "16777216": "16777216", "3.4028235e38": "3.4028235e38"},
    "decimal(5,2)": {"1.5": "1.50", "-999.99": "-999.99", "1e2": "100.00", "0.010": "0.01", "-0.00": "0.00"},
    "decimal(2,2)": {"0.25": "0.25", "0": "0.00"},
    "decimal32": {"1.50": "1.50", "9999999e90": "9999999e90", "100000000": "100000000"},
    "boolean": {"TRUE": "true", " no": "false", "1": "true"},
    "text[3]": {" é": '" é"', "": '""'},
    "enum{a, b}": {"b ": '"b"'},
    "bytes": {"AP8=": '"AP8="', "AP8": '"AP8="', "-_-_": '"+/+/"', "": '""'},
    "date": {"2027/01/02": '"2027-01-02"', "2027-01-02 00:00:00": '"2027-01-02"'},
    "time": {
        "2027-01-02T03:04:05.120Z": '"2027-01-02T03:04:05.120Z"',
        "2027-01-02 03:04:05.5+01:00": '"2027-01-02T02:04:05.500Z"',
        "2027-01-02T03:04:05.000Z": '"2027-01-02T03:04:05Z"',
        "2027-01-02T030405.00Z": '"2027-01-02T03:04:05Z"',
        "1700000000123456789": '"2023-11-14T22:13:20.123456789Z"',
        "-0.25": '"1969-12-31T23:59:59.750Z"',
    },
    "list<optional<int8>>": {'[ 1.0,\n"2", null ]': "[1,2,null]", "[]": "[]", "null": "null"},
    "map<int8, list<text>>": {'{"01": [1, "\\n"]}': '{"1":["1","\\n"]}'},
    "struct<a:int8, b:time>": {'{"b": 0}': '{"a":null,"b":"1970-01-01T00:00:00Z"}'},
    "tuple<complex32 c, set<rstring[2]>[2] s>": {'{"c":[1,"2"],"s":["a","b"]}': '{"c":[1,2],"s":["a","b"]}'},
}

UNFITTING = {
    "int8": {"128": "range", "-129": "range", "1.5": "fraction", "1e999999999": "range", "x": "not a number"},
    "uint64": {"18446744073709551616": "range", "-1": "range", "1.000": "thousands", "1.234": "thousands"},
    "float64": {
        "1,5": "has a decimal comma",
        "1,234": "thousands separator or a decimal comma",
        "1,234.5": "has a thousands separator",
        "1.234,5": "has a thousands separator",
        "1\u202f234": "has a thousands separator",
        "12 kg": "unit",
        "$5": "currency",
        "5%": "unit",
        "(1.5)": "sign",
        "1.5-": "sign",
        "#DIV/0!": "not a number",
        "2027-01-02": "not a number",
        "9007199254740993": "round",
        "1e309": "round",
        "1e-400": "round",
    },
    "float32": {"16777217": "round", "3.14159265": "round", "1e39": "round"},
    "decimal(5,2)": {"1.005": "after the point", "1000": "before the point", "nan": "not a number"},
    "decimal32": {"12345678": "round", "1e97": "round", "1e-102": "round"},
    "boolean": {"2": "not a boolean"},
    "text[3]": {"éé": "more bytes"},
    "enum{a,b}": {"A": "enum"},
    "bytes": {"A": "base64", "AP9=": "base64", "a b": "base64"},
    "date": {"2027-01-02 00:00:01": "time of day", "46389": "spreadsheet"},
    "time": {"01/02/2027": "--time-format", "2027-01-02T03:04:05.0000000001Z": "finer", "2016-12-31T23:59:60Z": "leap"},
    "list<int8>[1]": {"[1,2]": "more items", "[300]": "range", "{}": "array", "[1]]": "array", '[1],"a":[1]': "array"},
    "set<int8>": {"[1,1.0]": "twice", json.dumps([*range(20), 7]): "twice"},
    "map<text,int8>": {'{"a":1,"\\u0061":2}': "twice"},
    "struct<a:struct<b:int8>>": {'{"a":{"b":300}}': '"x.a.b"', '{"c":1}': '"x.c"'},
    "complex64": {"[1]": "complex"},
}


@pytest.mark.parametrize("kind", FITTING)
def test_a_value_that_fits_gets_one_spelling(kind):
    expected = "".join(f'{{"x":{value}}}\n' for value in FITTING[kind].values())
    assert land(table(*FITTING[kind]), "--schema", f"x:{kind}", source="csv") == expected
    assert land(expected, "--schema", f"x:{kind}") == expected


@pytest.mark.parametrize("kind", UNFITTING)
def test_a_value_that_does_not_fit_is_rejected_with_its_cause(kind):
    result = run(table(*UNFITTING[kind]), "--schema", f"x:{kind}", source="csv")
    assert result.stdout == ""
    for reason, cause in zip(reasons(result), UNFITTING[kind].values(), strict=True):
        assert reason.startswith('field "x')
        assert cause in reason


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ("a", "NAME:TYPE"),
        ("a:int33", "the nearest is int32"),
        ("a:int8,a:text", "twice"),
        ("a:int8,", "missing"),
        ("a:decimal", "decimal(10,2)"),
        ("a:decimal(2,3)", "decimal(10,2)"),
        ("a:map<text>", "what it holds"),
        ("a:list<int8", "what it holds"),
        ("a:text[0]", "bound"),
        ("a:int8 b", "follows"),
        ("a:struct<b:int8>,a.b:text", "inside"),
        ("a:" + "list<" * 40 + "int8" + ">" * 40, "32 levels"),
    ],
)
def test_a_wrong_schema_is_a_usage_error(schema, cause):
    result = run("{}", "--schema", schema)
    assert result.returncode == 2
    assert cause in result.stderr


def test_the_schema_types_fields_and_does_not_choose_them():
    text = "Name,Price (USD),n\n007,1.5,2\n"
    options = ["--schema", "price (usd):decimal(4,2)", "--schema", "uint8 n"]
    assert land(text, *options, source="csv") == '{"Name":"007","Price (USD)":1.50,"n":2}\n'


def test_a_dotted_name_is_typed_where_it_lies():
    text = '{"a":{"b":{"c":"1"},"d":2},"e":0}\n{"a.b.c":"3"}\n{"a":5}\n'
    expected = '{"a":{"b":{"c":1},"d":"2"},"e":0}\n{"a.b.c":3}\n{"a":5}\n'
    assert land(text, "--schema", "a.b.c:int8,a.d:text") == expected


def test_a_member_of_a_struct_can_be_chosen():
    text = '{"a":"{\\"b\\":1.0}"}\n{"a.b":"2"}\n'
    assert land(text, "--schema", "a:struct<b:int8>", "--fields", "a.b") == '{"a.b":1}\n{"a.b":2}\n'


def test_a_bare_value_and_a_set_field_are_typed():
    assert land('"1"\n', "--schema", "value:int8") == '{"value":1}\n'
    options = ["--set", "t={.t:%F}", "--set", "y={.t:%Y}", "--schema", "t:date,y:int16", "--time-format", "%d.%m.%Y"]
    assert land('{"t":"02.01.2027"}\n', *options) == '{"t":"2027-01-02","y":2027}\n'


def test_a_misspelt_name_is_reported():
    assert 'the nearest is "amount"' in run('{"amount":1}\n', "--schema", "amuont:int8").stderr


def test_types_come_before_routing(tmp_path):
    (tmp_path / "in.csv").write_text("t;n;x\n02.01.2027 00:30:00.25;07;1,5\n02.01.2027 00:31:00.0;7,0;2\n")
    options = ["--schema", "t:time,n:int8,x:float64", "--decimal-comma"]
    options += ["--time-format", "%d.%m.%Y %T.%f", "--time-zone", "Europe/Berlin"]
    subprocess.run([TAILRACE, "run", "in.csv", "-o", "out/{.t:%F}/{.n}.csv", *options], cwd=tmp_path, check=True)
    expected = "t,n,x\n2027-01-01T23:30:00.250Z,7,1.5\n2027-01-01T23:31:00Z,7,2\n"
    assert (tmp_path / "out/2027-01-02/7.csv").read_text() == expected


def test_a_point_beside_decimal_commas_is_not_guessed():
    result = run(table("1.234"), "--schema", "x:float64", "--decimal-comma", "--infer", source="csv")
    assert "thousands" in reasons(result)[0]


def test_a_time_without_a_year_is_in_the_last_twelve_months():
    then = time.gmtime(time.time() - 200 * 86400)
    expected = time.strftime('{"x":"%FT%TZ"}\n', then)
    assert land(table(time.strftime("%b %e %T", then)), "--schema", "x:time", source="csv") == expected


def test_infer_types_only_what_comes_back_unchanged():
    typed = ["0", "-7", "1.50", "1e-05", "123456789012345678901234567890", "true", "false"]
    kept = ["007", "+1", " 1", "1.", ".5", "-", "12E3", "1,5", "True", "NaN", "2027-01-02", ""]
    expected = "".join(f'{{"x":{value}}}\n' for value in [*typed, *map(json.dumps, kept)])
    assert land(table(*typed, *kept), "--infer", source="csv") == expected
    assert land(table(*typed, *kept), "--infer", "--fields", "x", source="csv") == expected
    assert land(table("1"), "--infer", "--schema", "x:text", source="csv") == '{"x":"1"}\n'


@pytest.mark.parametrize("options", [["--infer"], ["--decimal-comma"], ["--schema", "a:int8", "--time-zone", "UTC"]])
def test_an_option_that_nothing_uses_is_refused(options):
    assert run("{}\n", *options).returncode == 2


def test_a_float_fits_if_it_is_within_one_in_its_last_digit():
    rng = random.Random(1)
    doubles = [struct.unpack("d", struct.pack("Q", rng.randrange(0x7FF << 52)))[0] for _ in range(1000)]
    texts = [repr(x) for x in doubles + [2.0**n for n in range(-1074, 1024)]]
    texts += [f"{rng.randrange(10 ** rng.randint(15, 19))}e{rng.randint(-345, 290)}" for _ in range(3000)]

    def fits(text):
        number = Decimal(text).normalize()
        return abs(number - Decimal(float(text))) < Decimal(1).scaleb(number.as_tuple().exponent) and float(text) != 0

    result = run(table(*texts), "--schema", "x:float64", source="csv", to="csv")
    assert result.stdout.split()[1:] == [text for text in texts if fits(text)]


def test_threads_and_blocks_change_nothing():
    rng = random.Random(2)
    text = "".join(f'{{"a":{{"n":"{rng.randrange(140)}"}},"t":{rng.randrange(10**13)}}}\n' for _ in range(5000))
    results = [
        run(text, "--schema", "a.n:int8,t:time", "--threads", threads, env={"TAILRACE_BLOCK_SIZE": size})
        for threads, size in [("1", "262144"), ("3", "97")]
    ]
    assert results[0].stdout == results[1].stdout
    assert results[0].stdout.count("\n") + len(reasons(results[1])) == 5000
