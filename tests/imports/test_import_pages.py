"""The pages of docs/import/ against the tests beside this one, and what all importers share."""

import importlib
import random
import re
from pathlib import Path

import pytest
from import_support import PAGES, first_cells, run, translate
from support.cases import CASES
from support.files import contents, landed, write

SYSTEMS = ["streams", "dataflow", "viaducta", "punch", "teraslice"]
REFERENCE = CASES.parent / "reference/systems.md"


def page(system):
    return (PAGES / f"{system}.md").read_text()


def example(system):
    return re.search(r"```\w*\n(.*?)```", page(system), re.S)[1]


@pytest.mark.parametrize("system", SYSTEMS)
def test_every_row_has_a_test(system):
    tests = vars(importlib.import_module(f"test_import_{system}"))
    tested = {row for name, test in tests.items() if name.startswith("test_") for row in getattr(test, "rows", [])}
    assert set(first_cells(page(system))) == tested


@pytest.mark.skipif(not REFERENCE.exists(), reason=f"there is no {REFERENCE}")
@pytest.mark.parametrize("system", SYSTEMS)
def test_every_parameter_has_a_row(system):
    section = REFERENCE.read_text().split("\n## ")[SYSTEMS.index(system) + 1]
    first_table = re.search(r"(^\|.*\n)+", section, re.M)[0]
    names = [f"`{cell.split()[0]}`" for cell in first_cells(first_table)]
    assert len(names) > 5
    assert set(names) <= set(first_cells(page(system)))


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_example_of_each_page_runs(tailrace, system):
    for name in ["people.jsonl", "orders.jsonl", "orders.log", "inbox/a.txt", "logs/a.log"]:
        write(name, '{"name":"Ines","age":31}\n' * 3)
    translate(tailrace, system, example(system))
    run(tailrace, re.search(r"^    tailrace run -c pipeline.yaml (.*)", page(system), re.M)[1])
    assert landed().count("Ines") == 3


SENDER = {"path": "out", "id": "w", "format": "ldjson"}


def test_an_input_supplies_or_replaces_that_of_the_file(tailrace):
    for name in "abc":
        write(name, f'"{name}"\n')
    job = {"operations": [{"_op": "file_reader", "path": "a"}, {"_op": "file_exporter", **SENDER}]}
    translate(tailrace, "teraslice", job)
    run(tailrace)
    run(tailrace, "b")
    write("pipeline.yaml", tailrace.run("teraslice - c", command="import", pipe=Path("config").read_bytes()).stdout)
    run(tailrace)
    assert landed() == '"a"\n"b"\n"c"\n'


@pytest.mark.parametrize(
    "text",
    ["${HOME}", "$${id}$", "{id}", "a: b # c", "'\"\\n", "null", "~", "- [x]", " \t\n\x01\x7f\x85\u2028\ufeff é🌊 "],
)
def test_text_stays_text(tailrace, text):
    translate(tailrace, "teraslice", {**SENDER, "id": text, "line_delimiter": text, "fields": [text + ",x"]})
    run(tailrace, pipe='{"a":1}\n')
    assert contents() == {f"{text}.ldjson": "{}" + text}


@pytest.mark.parametrize(
    "text",
    [
        "path: out\nid: w\nformat: ldjson\nextension: ~\n",
        "# Hjson\n{\n path: out\n id: 'w' // one\n /* two */ format: \"ld\\u006ason\", extension: null, }",
        '\ufeff{"path":"out","id":"w","format":"ldjson"}',
    ],
)
def test_yaml_and_hjson_are_read(tailrace, text):
    translate(tailrace, "teraslice", text)
    run(tailrace, pipe="1\n")
    assert contents() == {"w.ldjson": "1\n"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", ["no operations"]),
        ('{"path": "out",\n"format" "csv"}', ["config:2", "a colon"]),
        ('{"path": "out', ["config:1", "never closed"]),
        ('{"path": "a\\qb"}', ["escape"]),
        ('{"path": "out"} x', ["end of the file"]),
        ('{"path": [1,', ["the file ends"]),
        ("[" * 100_000, ["limit of 64"]),
        ("a: &x 1\nb: *x\n", ["config:2", "aliases"]),
        ("a: b: c\n", ["config:1", "not JSON or YAML"]),
        (b'{"path": "\xe9"}', ["UTF-8"]),
        ('{"path": {}, "format": "csv"}', ["path needs one value"]),
        ('{"path": "out",\n\n"format": "avro"}', ["config:3", "json|ldjson|csv|tsv|raw"]),
        ('{"path": "out", "format": "csv", "field_delimiter": "\\""}', ["cannot be translated", "--separator"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_gives_one_message(tailrace, text, words):
    result = translate(tailrace, "teraslice", text, status=2)
    assert len(result.notices) == 1
    assert result.says(*words)


@pytest.mark.parametrize(
    ("arguments", "word"),
    [("", "usage"), ("flume x", "teraslice"), ("punch missing", "missing"), ("punch x -o y", "tailrace run")],
)
def test_wrong_usage(tailrace, arguments, word):
    assert tailrace.run(arguments, command="import", status=2).says(word)


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_damaged_configuration_is_translated_or_refused(tailrace, system):
    rng = random.Random(system)
    for _ in range(25):
        pieces = re.findall(r"\w+|.", example(system), re.S)
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(pieces))
            pieces[at : at + rng.choice([0, 1, 1, 500])] = rng.choices(pieces, k=rng.randrange(2)) or [" "]
        write("config", "".join(pieces))
        result = tailrace.run(f"{system} config", command="import", status=None)
        assert (result.status, bool(result.stdout)) in [(0, True), (2, False)], result.stderr
