"""A copy of the rejects under a name that ends in .rejects is read as the records that it holds."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.files import contents, landed, parse_jsonl, rejects, write

CASES = {
    "jsonl": ("a.jsonl", '{"n":1}\n{"n":"x"}\n{"n":"x"}\n', ""),
    "json": ("a.json", '[{"n":1},\n {"n":\n"x"}, {"n":"x"}]', ""),
    "csv": ("a.csv", 'n;"p;q"\r\n1;\r\nx;"two\nlines"\r\nx;\r\n', ""),
    "padded csv": ("a.csv", 'p, n\n"a", 1\n"b, c", x\n"d", x\n', ""),
    "skipped rows": ("a.csv", "Title\n\np,n\n0,1\n0,x\n0,x\n", "--skip-rows 2"),
    "no header": ("a.tsv", "0\t1\n0\tx\n0\tx\n", "--columns p,n"),
    "utf-16": ("a.csv", "p,n\né,1\né,x\né,x\n".encode("utf-16"), "--input-encoding UTF-16"),
    "xml": (
        "a.xml",
        '<!DOCTYPE r [<!ENTITY e "E">]><r xmlns:k="a&amp;b">'
        + "<i><n>1</n></i>"
        + "<i><n>x</n><k:p>&e;</k:p></i>" * 2
        + "</r>",
        "",
    ),
    "pattern": (".hidden.log", "n=1\nn=x\nn=x\n", "--pattern n=(?<n>.)"),
}


def mend(path="mended.rejects", change=lambda text: text.replace("x", "2")):
    lines = [json.dumps({**reject, "original": change(reject["original"])}) + "\n" for reject in rejects()]
    return write(path, "".join(lines))


@pytest.mark.parametrize(("name", "data", "options"), CASES.values(), ids=CASES)
def test_mended_rejects_land_as_if_the_input_had_been_right(tailrace, name, data, options):
    options += " --schema n:int32 --set from={source.name}"
    write(name, data)
    assert tailrace.run(f"{name} -o out/{{id}}.jsonl {options}", status=3).counts == (1, 2, 1)
    mend()
    assert tailrace.run(f"mended.rejects -o out/{{id}}.jsonl {options}").counts == (2, 0, 1)
    assert tailrace.run(f"mended.rejects -o out/{{id}}.jsonl {options}").written == 0

    encoding = "utf-16" if isinstance(data, bytes) else "utf-8"
    right = Path(name).read_bytes().decode(encoding).replace("xmlns", "\0").replace("x", "2").replace("\0", "xmlns")
    write(name, right.encode(encoding))
    assert landed() == tailrace.run(f"{name} -o - --format jsonl {options}").stdout.decode()


def test_each_source_keeps_its_own_header(tailrace):
    write("in/a.csv", "n,m\nx,1\n")
    write("in/b.csv", "m,n\n3,x\n")
    tailrace.run("in -o out/{id}.csv --fields n,m --schema n:int32", status=3)
    mend("in/mended.rejects")
    tailrace.run("in -o out/{id}.csv --fields n,m --schema n:int32 --include *.csv")
    assert list(contents().values()) == ["n,m\n2,1\n2,3\n"]


def test_rejects_need_no_mending_when_the_settings_were_at_fault(tailrace):
    write("in.log", b"short\n" + b"\xff" * 5000 + b"\n")
    tailrace.run("in.log -o out/{id}.log --max-record 1K", status=3)
    os.link(next(Path("out/_rejects").iterdir()), "long.rejects")
    tailrace.run("long.rejects -o out/{id}.log")
    assert Path("out/1.log").read_bytes() == b"\xff" * 5000 + b"\n"


def test_what_is_still_bad_is_rejected_again(tailrace):
    write("in.jsonl", "{one\n{two\n")
    tailrace.run("in.jsonl -o out/{id}.jsonl", status=3)
    mend(change=lambda text: text.replace("{one", '{"n":1}'))
    tailrace.run("mended.rejects -o out/{id}.jsonl", status=3)
    assert (parse_jsonl(landed()), rejects()[-1]["original"]) == ([{"n": 1}], "{two")


@pytest.mark.parametrize("edit", ["sed -i s/{two/2/", "sed -i s/{two/222222222/", "in place"])
def test_editing_a_file_that_has_landed_repeats_nothing(tailrace, edit):
    write("in.jsonl", "{one\n{two\n")
    tailrace.run("in.jsonl -o out/{id}.jsonl", status=3)
    [first] = Path("out/_rejects").iterdir()
    mend(change=lambda text: text.replace("{one", "1"))
    first.unlink()
    tailrace.run("mended.rejects -o out/{id}.jsonl", status=3)
    if edit == "in place":
        write("mended.rejects", Path("mended.rejects").read_text().replace("{two", "2"))
    else:
        subprocess.run([*edit.split(), "mended.rejects"], check=True)
    for _ in range(2):
        assert tailrace.run("mended.rejects -o out/{id}.jsonl", status=1).says("land twice", "_rejects/")
    assert landed() == "1\n"

    mend(change=lambda text: "2")
    assert tailrace.run("mended.rejects -o out/{id}.jsonl").stderr.count("\n") == 1
    assert landed() == "1\n2\n"


def test_a_file_of_which_nothing_was_written_may_be_edited(tailrace):
    for original, status in [("{one", 3), ("1", 0)]:
        write("a.rejects", json.dumps({"source": "a.jsonl", "original": original}))
        tailrace.run("a.rejects -o out/{id}.jsonl", status=status)
    assert landed() == "1\n"


@pytest.mark.parametrize(
    ("name", "data"), [("a.json", '[0,[{"n":1},22222222222]]'), ("a.jsonl", '0\n[{"n":1},22222222222]\n')]
)
def test_a_rejected_array_is_still_one_record(tailrace, name, data):
    write(name, data)
    tailrace.run(f"{name} -o out/{{id}}.jsonl --max-record 16", status=3)
    shutil.copy(next(Path("out/_rejects").iterdir()), "mended.rejects")
    assert tailrace.run("mended.rejects -o - --format jsonl").stdout == b'[{"n":1},22222222222]\n'


@pytest.mark.parametrize(
    "line",
    [
        '{"source":"a.log","original":"a"b"}',
        '{"source":"a.log"}',
        "[]",
        '{"source":"a.csv","header":null,"original":""}',
    ],
)
def test_a_slip_in_the_mending_lands_nothing_of_the_file(tailrace, line):
    good = '{"source":"a.log","original":"good"}\r\n\n'
    write("a.rejects", good + line)
    assert tailrace.run("a.rejects -o out/{id}.log", status=1).says("a.rejects", "line 3", "mend")
    assert landed() == ""
    write("a.rejects", good)
    tailrace.run("a.rejects -o out/{id}.log")
    assert landed() == "good\n"


def test_naming_the_rejects_themselves_says_what_to_do(tailrace):
    write("in.jsonl", "bad\n")
    tailrace.run("in.jsonl -o out/{id}.jsonl", status=3)
    name = next(Path("out/_rejects").iterdir())
    assert tailrace.run(f"{name} -o out/{{id}}.jsonl", status=2).says("copy", ".rejects")
