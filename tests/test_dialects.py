"""CSV dialects, headers and footers, raw bytes, and encodings."""

import csv
import gzip
import io
import json
import random
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.files import append, original, rejects, write

ROWS = '{"a":"x,y","b":1,"c":null}\n{"a":"","b":true,"c":"it\'s"}\n'


def as_records(tailrace, text, arguments="", **options):
    return [
        json.loads(line) for line in tailrace.convert(text, "csv", "jsonl", arguments, **options).stdout.splitlines()
    ]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--separator ';'", 'a;b;c\nx,y;1;\n"";true;it\'s\n'),
        ("--separator '||' --no-header", 'x,y||1||\n""||true||it\'s\n'),
        ("--quoting always", '"a","b","c"\n"x,y","1",\n"","true","it\'s"\n'),
        ("--quoting text", '"a","b","c"\n"x,y",1,\n"",true,"it\'s"\n'),
        (r"--quoting never --separator '\t'", "a\tb\tc\nx,y\t1\t\n\ttrue\tit's\n"),
        ('--quote "\'"', "a,b,c\n'x,y',1,\n'',true,'it''s'\n"),
        (r"--line-end '\r\n'", 'a,b,c\r\n"x,y",1,\r\n"",true,it\'s\r\n'),
        ("--header 'HDR' --footer 'TRL {count}' --no-header --fields b", "HDR\n1\ntrue\nTRL 2\n"),
    ],
)
def test_written_dialects(tailrace, arguments, expected):
    assert tailrace.convert(ROWS, "jsonl", "csv", arguments).stdout.decode() == expected


@pytest.mark.parametrize(("separator", "quote", "line_end"), [(";", '"', "\r\n"), ("|", "'", "\n"), ("\t", "~", "\r")])
def test_dialects_round_trip_through_python_and_back(tailrace, separator, quote, line_end):
    rng = random.Random(3)
    rows = [
        ["x" + "".join(rng.choices("ab ,;|\t\"'~\n水", k=rng.choice([0, 3, 90]))) for _ in "abc"] for _ in range(300)
    ]
    text = "".join(json.dumps(dict(zip("abc", row, strict=True))) + "\n" for row in rows)
    spelled = [f"'\\x{ord(c):02x}'" for c in (separator, quote)]
    style = f"--separator {spelled[0]} --quote {spelled[1]} --line-end '{line_end}'"
    table = tailrace.convert(text, "jsonl", "csv", style).stdout.decode()
    assert list(csv.reader(io.StringIO(table, newline=""), delimiter=separator, quotechar=quote))[1:] == rows
    back = as_records(tailrace, table, f"--input-separator {spelled[0]} --input-quote {spelled[1]}")
    assert [list(record.values()) for record in back] == rows


def test_a_cell_that_needs_forbidden_quotes_is_rejected(tailrace):
    result = tailrace.convert(ROWS, "jsonl", "csv", "--quoting never", status=3)
    assert result.stdout == b"a,b,c\n,true,it's\n" and "--quoting never" in result.stderr


def test_excel_csv_keeps_formulas_as_text(tailrace):
    cells = ["=1+1", "@SUM(A1)", "+cmd", " -2+3", "\t=x", "-12.5", "plain"]
    text = "".join(json.dumps({"=name": cell, "n": -1}) + "\n" for cell in cells)
    written = tailrace.convert(text, "jsonl", "excel-csv").stdout
    assert written.startswith(b"\xef\xbb\xbf") and written.count(b"\r\n") == 8
    rows = list(csv.reader(io.StringIO(written.decode("utf-8-sig"), newline="")))
    assert [row[0] for row in rows] == ["'=name", "'=1+1", "'@SUM(A1)", "'+cmd", "' -2+3", "'\t=x", "-12.5", "plain"]
    assert {row[1] for row in rows[1:]} == {"-1"}


@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        ("1;2\n3;4\n", "--input-no-header", [{"column1": "1", "column2": "2"}, {"column1": "3", "column2": "4"}]),
        ("1,2\n", "--columns a,b", [{"a": "1", "b": "2"}]),
        ("x,x\n1,2\n", "--skip-rows 1 --columns a,b", [{"a": "1", "b": "2"}]),
        ('a:b\n"1:2\n', "--input-separator : --input-quote none", [{"a": '"1', "b": "2"}]),
        ("a,b\n1\n1,2,3\n", "--ragged", [{"a": "1", "b": None}, {"a": "1", "b": "2", "column3": "3"}]),
        (",a,,b\n1,2,3,4\n", "--skip-rows 0", [{"column1": "1", "a": "2", "column3": "3", "b": "4"}]),
    ],
)
def test_read_dialects(tailrace, text, arguments, expected):
    assert as_records(tailrace, text, arguments) == expected


@pytest.mark.parametrize("above", ["Sales\n\n", "Exported by,jo\nDate,today\n\n", "Sales;;;\n"])
def test_the_message_about_a_title_names_the_option_that_mends_it(tailrace, above):
    table = "a,b,c,d\n1,2,3,4\n5,6,7,8\n9,9,9,9\n"
    text = above + (table.replace(",", ";") if ";" in above else table)
    rows = above.count("\n")
    assert tailrace.convert(text, "csv", "jsonl", status=1).says("title", f"--skip-rows {rows}")
    assert as_records(tailrace, text, f"--skip-rows {rows}") == as_records(tailrace, table)


@pytest.mark.parametrize("arguments", ["--format jsonl --separator ';'", "--format csv --input-format lines --ragged"])
def test_an_option_for_another_format_is_refused(tailrace, arguments):
    write("a.csv", "a\n1\n")
    assert tailrace.run(f"a.csv -o - {arguments}", status=2).says("is not for", "csv")


def test_each_rolled_file_has_the_header_and_its_own_count(tailrace):
    write("a.log", "1\n2\n3\n")
    tailrace.run("a.log -o 'out/{id}.log.gz' --roll-count 2 --header begin --footer 'n={count}'")
    assert [gzip.decompress(Path(f"out/{n}.log.gz").read_bytes()) for n in (0, 1)] == [
        b"begin\n1\n2\nn=2\n",
        b"begin\n3\nn=1\n",
    ]


@pytest.mark.parametrize(("line_end", "expected"), [("''", b"x\nyz"), (r"'\x1e'", b"x\ny\x1ez\x1e")])
def test_lines_come_from_a_chosen_field_with_any_ending(tailrace, line_end, expected):
    text = '{"a":"x\\ny","b":1}\n{"a":"z"}\n'
    assert tailrace.convert(text, "jsonl", "lines", f"--fields a --line-end {line_end}").stdout == expected


@pytest.mark.parametrize("start", [b"\xef\xbb\xbf", b"\x1f\x8b\x08", b"PK\x03\x04", b"\0" * 5000, b"\xff\xfe\0\0"])
def test_raw_copies_byte_for_byte(tailrace, start):
    rng = random.Random(4)
    data = start + rng.randbytes(300_000) + b"\r\n" + b"x" * 200_000 + b"\r"
    write("a.bin", data)
    tailrace.run("a.bin -o 'out/{id:03}' --format raw --roll-size 100K")
    assert b"".join(path.read_bytes() for path in sorted(Path("out").glob("0*"))) == data
    append("a.bin", "\nmore")
    tailrace.run("a.bin -o 'out/{id:03}' --format raw --roll-size 100K")
    assert b"".join(path.read_bytes() for path in sorted(Path("out").glob("0*"))) == data + b"\nmore"


@pytest.mark.parametrize(("name", "content"), [("a.csv", b"x,y\n"), ("a.log.gz", b""), ("a.jsonl", b"")])
def test_an_empty_file_is_written_only_when_asked_for(tailrace, name, content):
    write("in.jsonl", "")
    fields = "--fields x,y" if content else ""
    tailrace.run(f"in.jsonl -o {name} {fields}")
    assert not Path(name).exists()
    tailrace.run(f"in.jsonl -o {name} {fields} --write-empty")
    written = Path(name).read_bytes()
    assert (gzip.decompress(written) if name.endswith(".gz") else written) == content


@pytest.mark.parametrize("encoding", ["UTF-16", "UTF-16BE", "UTF-32", "WINDOWS-1252", "SHIFT_JIS", "ISO-2022-JP"])
def test_encodings_round_trip(tailrace, encoding):
    word = "Zoë" if encoding == "WINDOWS-1252" else "水曜"
    table = f"{word},n\n" + "".join(f"{word},{n}\n" for n in range(20_000))
    written = tailrace.convert(table, "csv", "csv", f"--encoding {encoding}").stdout
    assert written.decode(encoding) == table
    assert tailrace.convert(written, "csv", "csv", f"--input-encoding {encoding}").stdout.decode() == table


def test_a_character_that_cannot_be_written_is_rejected(tailrace):
    write("a.log", "é\n水\nok\n")
    assert tailrace.run("a.log -o out/a.log --encoding latin1", status=3).says("a.log:2", "--encoding")
    assert Path("out/a.log").read_bytes() == b"\xe9\nok\n"
    assert [original(reject) for reject in rejects()] == ["水".encode()]


@pytest.mark.parametrize("data", ["a,é\n1,2\n".encode("latin-1"), "a,b\n1,2\n".encode("utf-16")])
def test_other_bytes_than_utf8_name_the_option(tailrace, data):
    assert tailrace.convert(data, "csv", "jsonl", status=1).says("--input-encoding")


def test_a_bad_wide_character_costs_only_its_record(tailrace):
    data = "a\n".encode("utf-16-le") + b"\x0a\xd8" + "b\nc\n".encode("utf-16-le")
    assert tailrace.convert(data, "log", "jsonl", "--input-encoding UTF-16LE", status=3).counts[:2] == (2, 1)


def test_utf16_that_grows_in_odd_pieces_survives_restarts(tailrace):
    lines = [f"{n} \U0001f600 \u010a" for n in range(6)]
    data = ("\ufeff" + "".join(line + "\r\n" for line in lines)).encode("utf-16-le")
    command = "a.log --follow --input-encoding UTF-16LE -o out/a.log --in-place"
    for start, end in [(0, 23), (23, 61), (61, len(data))]:
        append("a.log", data[start:end]) if start else write("a.log", data[:end])
        whole = data[: end - end % 2].decode("utf-16-le", "ignore").count("\n")
        run = tailrace.start(command)
        run.wait_until(lambda n=whole: Path("out/a.log").exists() and Path("out/a.log").read_bytes().count(b"\n") == n)
        run.signal(signal.SIGKILL)
        run.finish(None)
    assert Path("out/a.log").read_text().splitlines() == lines


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
@pytest.mark.parametrize("name", ["json", "xml"])
def test_documents_are_whole_in_another_encoding(tailrace, name, encoding):
    text = '{"a":"Zoë"}\n{"a":"b"}\n'
    written = tailrace.convert(text, "jsonl", name, f"--encoding {encoding}").stdout
    assert (
        json.loads(written.decode(encoding)) if name == "json" else ElementTree.fromstring(written)[0][0].text == "Zoë"
    )
    assert tailrace.convert(written, name, "jsonl", f"--input-encoding {encoding}").stdout.decode() == text


def test_an_empty_document_is_valid(tailrace):
    write("in.json", "[]")
    tailrace.run("in.json -o a.json --write-empty")
    tailrace.run("in.json -o a.xml --write-empty")
    assert json.loads(Path("a.json").read_text()) == [] and len(ElementTree.parse("a.xml").getroot()) == 0


def test_no_copy_keeps_what_is_dropped_and_a_mistyped_name_is_reported(tailrace):
    result = tailrace.convert('{"u":{"n":1,"pw":2}}\n', "jsonl", "jsonl", "--set 'c={.u}' --drop u.pw,uu")
    assert result.stdout == b'{"u":{"n":1},"c":{"n":1}}\n' and result.says('"uu"', 'nearest is "u"')


@pytest.mark.parametrize(
    ("text", "option"),
    [("a,b\nkg,$\n1,2\n3,4\n", "--skip-rows 2"), ("x,1\ny,2\n", "--input-no-header"), ("a,a\n1,2\n", "--columns")],
)
def test_a_doubtful_header_gets_one_message_with_the_option(tailrace, text, option):
    result = tailrace.convert(text, "csv", "jsonl", status=None)
    assert result.says("in.csv", option)


def test_lines_that_end_in_a_bare_cr_are_reported(tailrace):
    assert tailrace.convert("a\rb\r", "log", "jsonl").says("in.log", "bare CR")


def test_a_comma_in_a_name_and_in_every_row_does_not_hide_the_semicolons(tailrace):
    result = tailrace.convert("Name;Menge;Preis (EUR, netto)\nApfel;3;1,50\n", "csv", "jsonl")
    assert json.loads(result.stdout) == {"Name": "Apfel", "Menge": "3", "Preis (EUR, netto)": "1,50"}
    assert result.says("--input-separator")


@pytest.mark.parametrize("text", ["Report\na;b\n1;2\n3;4\n", "Report,\na,b\n1,2\n", "Sales,Jan,\na,b,c\n1,2,3\n"])
def test_a_title_above_a_narrow_table_is_noticed(tailrace, text):
    assert tailrace.convert(text, "csv", "jsonl", status=1).says("title", "--skip-rows 1")
