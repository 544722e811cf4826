"""The formats of IBM Streams, through the command."""

import base64
import json
import os
import random
import struct
import subprocess
import time
from decimal import Decimal
from pathlib import Path

import pytest
from support.cases import for_each_case

ROOT = Path(__file__).resolve().parent.parent
TAILRACE = ROOT / os.environ.get("TAILRACE_BUILD", "build") / "tailrace"
FORMATS = ["streams-csv", "streams-txt", "streams-bin"]

# Where Streams' 15 or 6 digits would change a float. docs/streams.md lists the same.
KEPT_DIGITS = {
    b"0.3": b"0.30000000000000004",
    b"3.14159265358979": b"3.141592653589793",
    b"3.14159": b"3.1415927",
    b"1.23457e+06": b"1234567",
}


def run(data, source, to, *options, env=None):
    command = [TAILRACE, "run", "--input-format", source, "-o", "-", "--format", to, *options]
    return subprocess.run(command, input=data, capture_output=True, env=os.environ | (env or {}))


def land(data, source, to, *options, env=None):
    result = run(data, source, to, *options, env=env)
    assert result.returncode == 0, result.stderr
    return result.stdout


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def parse(data):
    return [json.loads(line) for line in data.splitlines()]


def as_record(record, schema):
    """A case's record, with each value as its tuple holds it."""
    if "$punct" in record:
        return {"@punctuation": record["$punct"]}

    def held(name, value):
        if f"blob {name}" in schema:
            return base64.b64encode(bytes.fromhex(value)).decode()
        return struct.unpack("f", struct.pack("f", value))[0] if f"float32 {name}" in schema else value

    return {name: held(name, value) for name, value in record.items()}


@for_each_case("streams.json")
def test_case(case):
    params = case["params"]
    to = "streams-" + params.get("format", "csv")
    options = ["--schema", case["schema"]]
    for param, option in {"separator": "--separator", "eolMarker": "--line-end", "encoding": "--encoding"}.items():
        options += [option, params[param]] if param in params else []
    options += ["--drop", ",".join(params["suppress"])] if "suppress" in params else []
    options += [] if params.get("quoteStrings", True) else ["--quoting", "never"]
    options += ["--punctuation", "add"] if params.get("writePunctuations") else []
    records = [as_record(r, case["schema"]) for r in case["records"] if "$punct" not in r or "--punctuation" in options]
    expected = bytes.fromhex(case["expected_hex"]) if "expected_hex" in case else case["expected"].encode()
    if "float" in case["name"]:
        expected = b"\n".join(KEPT_DIGITS.get(line, line) for line in expected.split(b"\n"))

    assert land(jsonl(records), "jsonl", to, *options) == expected
    if to in FORMATS and not params.keys() & {"suppress", "encoding", "quoteStrings"}:
        options += ["--input-punctuation", "keep"] if "--punctuation" in options else []
        assert land(expected, to, to, *options) == expected


SCHEMA = (
    "rstring s, ustring u, rstring[300] b, xml x, int8 i, uint64 n, float32 f, float64 d, decimal32 d32,"
    "decimal128 d128, decimal(12,2) m, complex64 c, boolean ok, blob raw, timestamp t, date day, enum{no,yes} e,"
    "optional<rstring> o, list<optional<int16>>[3] l, set<rstring>[2] set, map<int32,list<float64>> map,"
    "map<list<int8>,tuple<blob b, xml x>>[2] deep, tuple<timestamp t, optional<tuple<ustring u>> in> tuple"
)


def random_record(rng):
    def text():
        return "".join(rng.choices('ab ,;:="\\{}[]\n\r\t\0\x1b\x7f\x85é€\u2028🌊', k=rng.choice([0, 1, 5, 70])))

    def double():
        anything = struct.unpack("d", struct.pack("Q", rng.randrange(0x7FF << 52)))[0]
        return rng.choice([anything, round(rng.uniform(-99, 99), rng.randrange(9)), "NaN", "-NaN", "-Infinity"])

    def blob():
        return base64.b64encode(rng.randbytes(rng.randrange(5))).decode()

    def stamp():
        seconds = time.strftime("%FT%T", time.gmtime(rng.randrange(-(2**32), 2**33)))
        return seconds + rng.choice(["Z", ".120Z", ".000000007Z[_machine=-3]"])

    return {
        "s": text() * 2,
        "u": text(),
        "b": text(),
        "x": text(),
        "i": rng.randrange(-128, 128),
        "n": rng.randrange(2 ** rng.randint(1, 64)),
        "f": rng.randrange(-4000, 4000) / 100,
        "d": double(),
        "d32": float(f"{rng.randrange(-9999999, 10**7)}e{rng.randint(-101, 90)}"),
        "d128": rng.randrange(10**34),
        "m": rng.randrange(-(10**11), 10**11) / 100,
        "c": [double(), double()],
        "ok": rng.random() < 0.5,
        "raw": blob(),
        "t": stamp(),
        "day": stamp()[:10],
        "e": rng.choice(["no", "yes"]),
        "o": rng.choice([None, "null", text()]),
        "l": [rng.choice([None, -300]) for _ in range(rng.randrange(4))],
        "set": sorted({text() for _ in range(rng.randrange(3))}),
        "map": {str(key - 1): [double() for _ in range(key)] for key in range(rng.randrange(4))},
        "deep": {f"[{key},1]": {"b": blob(), "x": text()} for key in range(rng.randrange(3))},
        "tuple": {"t": stamp(), "in": rng.choice([None, {"u": text()}])},
    }


def random_items(seed, count):
    rng = random.Random(seed)
    return [
        {"delay": rng.random()} | (random_record(rng) if i % 7 else {"@punctuation": rng.choice(["window", "final"])})
        for i in range(count)
    ]


WRITE = ["--schema", SCHEMA, "--delay", "delay", "--punctuation", "keep"]
READ = ["--schema", SCHEMA, "--input-delay", "delay", "--input-punctuation", "keep"]


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(("threads", "block", "simd"), [("1", "262144", ""), ("3", "61", "portable")])
def test_every_type_comes_back(name, threads, block, simd):
    items = random_items(name, 400)
    env = {"TAILRACE_BLOCK_SIZE": block} | ({"TAILRACE_SIMD": simd} if simd else {})
    written = land(jsonl(items), "jsonl", name, *WRITE, "--threads", threads, env=env)
    assert written == land(jsonl(items), "jsonl", name, *WRITE)
    assert parse(land(written, name, "jsonl", *READ, "--threads", threads, env=env)) == items
    assert land(written, name, name, *READ, *WRITE[2:], env=env) == written


@pytest.mark.parametrize(("source", "to"), [*zip(FORMATS, FORMATS[1:] + FORMATS[:1], strict=True)])
def test_a_killed_run_resumes(tmp_path, source, to):
    data = land(jsonl(random_items(source, 1000)), "jsonl", source, *WRITE)
    options = [*READ, "--delay", "delay", "--punctuation", "add"]
    (tmp_path / "in").write_bytes(data)
    command = [TAILRACE, "run", "in", "--input-format", source, "-o", "out/all", "--format", to, *options]
    for _ in range(2):
        with subprocess.Popen([*command, "--rate", "500", "--commit-interval", "5ms"], cwd=tmp_path) as process:
            time.sleep(0.3)
            process.kill()
    assert not (tmp_path / "out/all").exists()
    subprocess.run(command, cwd=tmp_path, check=True)
    assert (tmp_path / "out/all").read_bytes() == land(data, source, to, *options)


@pytest.mark.parametrize("name", FORMATS)
def test_damaged_input_does_not_crash(name):
    rng = random.Random(name)
    written = land(jsonl(random_items(1, 10)), "jsonl", name, *WRITE)
    for _ in range(25):
        data = bytearray(written)
        for _ in range(8):
            data[rng.randrange(len(data))] = rng.choice(b'\0\1\2\x80\xff",:]}\\9')
        assert run(bytes(data), name, rng.choice(FORMATS), *READ, *WRITE[2:]).returncode in (0, 1, 3)


def test_floats_are_written_as_printf_does_unless_that_changes_them():
    rng = random.Random(3)
    numbers = [float(f"{rng.randrange(10 ** rng.randint(1, 15))}e{rng.randint(-25, 20)}") for _ in range(2000)]
    numbers += [-0.0, 5e-324, 1e15, 999999999999999.0, 0.0001, 0.00009]
    expected = "".join(f"{x:.15g}\n" for x in numbers).encode()
    assert land(jsonl({"x": x} for x in numbers), "jsonl", "streams-csv", "--schema", "x:float64") == expected
    packed = struct.pack(f">{len(numbers)}d", *numbers)
    assert land(packed, "streams-bin", "streams-csv", "--schema", "x:float64") == expected
    assert land(expected, "streams-csv", "streams-bin", "--schema", "x:float64") == packed


def test_any_float32_comes_back():
    rng = random.Random(4)
    packed = b"".join(struct.pack(">I", rng.randrange(0xFF << 23)) for _ in range(3000))
    packed += b"".join(struct.pack(">f", rng.randrange(10**6) / 10 ** rng.randrange(12)) for _ in range(3000))
    text = land(packed, "streams-bin", "streams-txt", "--schema", "x:float32")
    assert land(text, "streams-txt", "streams-bin", "--schema", "x:float32") == packed


@pytest.mark.parametrize(
    ("kind", "text", "bits"),
    [
        ("decimal32", "1", "32800001"),
        ("decimal32", "9.999999e96", "77f8967f"),
        ("decimal64", "-7.50", "b1800000000002ee"),
        ("decimal(16,2)", "0.00", "3180000000000000"),
        ("decimal128", "1", "30400000000000000000000000000001"),
    ],
)
def test_decimals_have_a_binary_coefficient(kind, text, bits):
    packed = bytes.fromhex(bits)[::-1]
    assert land(text.encode(), "streams-csv", "streams-bin", "--schema", f"x:{kind}") == packed
    back = land(packed, "streams-bin", "streams-csv", "--schema", f"x:{kind}")
    assert Decimal(back.decode()).as_tuple() == Decimal(text).as_tuple()


def test_bounded_types_fill_their_slots():
    options = ["--schema", "rstring[2] s, list<int8>[2] l, set<int8>[2] u"]
    packed = land(b'"a",[7],{8}', "streams-csv", "streams-bin", *options)
    assert packed.hex(" ") == "01 61 00 00 01 07 00 01 08 00 01 00"
    assert land(packed[:8] + b"\5\x08\0\1", "streams-bin", "streams-csv", *options) == b'"a",[7],{8}\n'


def test_without_a_schema_values_keep_their_kinds():
    data = jsonl([{"s": "a", "n": 1.5, "l": [True, None], "t": {"a": {"b c": 1}}}, {"s": "b"}])
    assert land(data, "jsonl", "streams-csv") == b'"a",1.5,[true,null],{a={"b c":1}}\n"b",null,null,null\n'
    assert land(data, "jsonl", "streams-txt", "--fields", "s,n") == b'{s="a",n=1.5}\n{s="b",n=null}\n'
    assert land(b"a\xff\n", "lines", "streams-line") == b"a\xff\n"


@pytest.mark.parametrize("name", FORMATS)
def test_null_needs_an_optional_type(name):
    result = run(b'{"a":1}\n{"a":1,"b":2}', "jsonl", name, "--schema", "a:int8,b:int8")
    assert result.stdout == land(b'{"a":1,"b":2}', "jsonl", name, "--schema", "a:int8,b:int8")
    assert b"optional<TYPE>" in result.stderr


@pytest.mark.parametrize("separator", ",;|\t")
def test_csv_is_read_with_its_separator_and_without_quotes(separator):
    data = '0.5,Bo Li_[1, 2]_"x"\r\n\n0,_[]_null\n'.replace("_", separator).encode()
    options = ["--schema", "rstring s, list<int8> l, optional<rstring> o", "--input-delay", "d"]
    expected = [{"d": 0.5, "s": "Bo Li", "l": [1, 2], "o": "x"}, {"d": 0, "s": "", "l": [], "o": None}]
    assert parse(land(data, "streams-csv", "jsonl", *options)) == expected


def test_markers_are_dropped_only_when_asked():
    data = b"1\nPunctuation received: WindowMarker\n"
    assert b"--input-punctuation" in run(data, "streams-csv", "jsonl", "--schema", "a:int8").stderr
    assert land(data, "streams-csv", "csv", "--schema", "a:int8", "--input-punctuation", "skip") == b"a\n1\n"
    assert land(b"\0\1\1\2", "streams-bin", "csv", "--schema", "a:int8", "--input-punctuation", "skip") == b"a\n1\n"


def test_each_file_ends_in_a_final_marker(tmp_path):
    options = ["--format", "streams-csv", "--punctuation", "add", "--roll-count", "1"]
    subprocess.run([TAILRACE, "run", "-o", tmp_path / "{id}", *options], input=b"a\nb\n", check=True)
    assert (tmp_path / "1").read_bytes() == b'"b"\nPunctuation received: FinalMarker\n'


def test_a_file_without_markers_can_be_appended_to(tmp_path):
    (tmp_path / "out").write_bytes(b"\1a")
    options = ["--format", "streams-bin", "--schema", "message:text", "--if-exists", "append"]
    subprocess.run([TAILRACE, "run", "-o", tmp_path / "out", *options], input=b"b\n", check=True)
    assert (tmp_path / "out").read_bytes() == b"\1a\1b"


def test_records_without_bytes_still_roll_files(tmp_path):
    options = ["--format", "streams-block", "--schema", "message:bytes", "--roll-count", "1"]
    subprocess.run([TAILRACE, "run", "-o", tmp_path / "{id}", *options], input=b"\nYQ==\n\n", check=True)
    assert [(tmp_path / name).read_bytes() for name in "012"] == [b"", b"a", b""]


@pytest.mark.parametrize("data", [b"\xef\xbb\xbf\x0a", b"\xff\xfe\0\0", b"\r\n", b"\0"])
def test_bin_is_not_taken_for_text(data):
    assert land(data, "streams-bin", "streams-bin", "--schema", "a:uint8") == data


def test_a_bin_item_that_is_cut_short_waits_for_its_rest(tmp_path):
    options = ["--input-format", "streams-bin", "--schema", "a:int16"]
    command = [TAILRACE, "run", "in", "-o", "out/{id}.csv", *options]
    (tmp_path / "in").write_bytes(b"\0\1\0")
    result = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert result.returncode == 1
    assert b"at byte 2: an item is cut short" in result.stderr
    (tmp_path / "in").write_bytes(b"\0\1\0\n")
    subprocess.run(command, cwd=tmp_path, check=True)
    assert [row for path in sorted(tmp_path.glob("out/*.csv")) for row in path.read_text().split()[1:]] == ["1", "10"]


def test_a_bin_item_past_the_limit_stops_the_input():
    result = run(b"\1a\x7f" + bytes(200), "streams-bin", "csv", "--schema", "a:text", "--max-record", "64")
    assert result.returncode == 1
    assert b"at byte 2" in result.stderr


@pytest.mark.parametrize(
    ("source", "to", "options", "cause"),
    [
        ("streams-csv", "jsonl", [], "--schema"),
        ("streams-bin", "jsonl", ["--schema", "a:int8", "--input-encoding", "latin1"], "is for text"),
        ("jsonl", "streams-bin", [], "--schema"),
        ("jsonl", "streams-bin", ["--schema", "a:int8", "--set", "b=1"], "the type of b"),
        ("jsonl", "streams-block", ["--fields", "a"], "a:bytes"),
        ("jsonl", "streams-line", ["--fields", "a,b"], "one field"),
        ("jsonl", "csv", ["--delay", "a"], "--format"),
        ("jsonl", "csv", ["--input-delay", "d"], "--input-format"),
        ("streams-csv", "streams-txt", ["--schema", "a:int8", "--input-delay", "d"], "delays would not"),
        ("streams-csv", "streams-txt", ["--schema", "a:int8", "--input-punctuation", "keep"], "markers would not"),
    ],
)
def test_wrong_usage(source, to, options, cause):
    result = run(b"", source, to, *options)
    assert result.returncode == 2
    assert cause.encode() in result.stderr
