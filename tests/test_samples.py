"""Files that other people wrote."""

import json
import os
import tarfile
from urllib.parse import unquote

import pytest
from support.files import contents, original, parse, parse_jsonl, parse_table, read, rejects, write


@pytest.fixture(scope="module")
def json_suite(samples):
    """The documents that fit on one line, by name."""
    with tarfile.open(samples / "json-test-suite.tar.gz") as archive:
        found = {os.path.basename(m.name): archive.extractfile(m).read() for m in archive if m.name.endswith(".json")}
    lines = {name: data.rstrip(b"\n") for name, data in sorted(found.items())}
    return {name: line for name, line in lines.items() if b"\n" not in line and line.strip()}


@pytest.mark.parametrize("width", ["portable", "avx2", "widest"])
@pytest.mark.parametrize(
    ("wrapper", "arguments"),
    [(b"%s", ""), (b"%s", "--drop absent"), (b'{"v":%s}', "--fields v")],
    ids=["copied", "taken apart", "inside an object"],
)
def test_the_json_test_suite_gets_its_verdicts(tailrace, json_suite, wrapper, arguments, width):
    lines = {name: wrapper % line for name, line in json_suite.items()}
    write("in.jsonl", b"".join(line + b"\n" for line in [b"{}", *lines.values()]))
    tailrace.run(f"in.jsonl -o out/all.jsonl {arguments}", status=3, env={"TAILRACE_SIMD": width})

    names = dict(enumerate(lines, start=2))
    rejected = {names[reject["line"]]: original(reject) for reject in rejects()}
    assert len(lines) > 250
    assert [name for name in lines if name[:2] == ("y_" if name in rejected else "n_")] == []
    assert rejected == {name: lines[name] for name in rejected}
    assert parse_jsonl(read("out/all.jsonl"))[1:] == [json.loads(lines[name]) for name in lines if name not in rejected]


def test_csv_spectrum_reads_as_its_json(tailrace, samples):
    cases = sorted((samples / "csv-spectrum").glob("*.csv"))
    assert cases
    for case in cases:
        records = parse_jsonl(tailrace.convert(case.read_bytes(), "csv", "jsonl").stdout)
        assert records == json.loads(case.with_suffix(".json").read_bytes()), case.name


@pytest.fixture
def real(tailrace, samples):
    os.symlink(samples / "real", "real")


@pytest.mark.usefixtures("real")
@pytest.mark.parametrize(("name", "count"), [("apache-access", 2947), ("postgres-multiline", 32_405)])
def test_real_logs_survive_a_round_trip_through_csv(tailrace, name, count):
    assert tailrace.run(f"real/{name}.log.gz -o there.csv.zst").written == count
    assert tailrace.run("there.csv.zst -o - --format lines").stdout == read(f"real/{name}.log.gz")


@pytest.mark.usefixtures("real")
@pytest.mark.parametrize(("name", "count"), [("seattle-weather.csv", 1461), ("unemployment.tsv", 3218)])
def test_real_tables_read_as_python_reads_them(tailrace, name, count):
    records = parse_jsonl(tailrace.run(f"real/{name} -o - --format jsonl").stdout)
    assert len(records) == count
    assert records == parse(name[-3:], read(f"real/{name}"))


@pytest.mark.usefixtures("real")
def test_real_events_become_one_table_with_every_key(tailrace):
    records = parse_jsonl(read("real/zeek-weird.json.gz"))
    tailrace.run("real/zeek-weird.json.gz --input-format jsonl -o all.csv")
    rows = parse_table(read("all.csv"))
    assert list(rows[0]) == list(dict.fromkeys(key for record in records for key in record))
    assert [row["name"] for row in rows] == [record["name"] for record in records]


@pytest.mark.usefixtures("real")
def test_real_events_land_once_in_their_partitions(tailrace):
    command = (
        "real/zeek-weird.json.gz --input-format jsonl -o out/day={.ts:%F}/name={.name}/{id}.csv.zst"
        " --fields ts,uid,id.orig_h"
    )
    assert tailrace.run(command).counts[:2] == (24_202, 0)
    assert tailrace.run(command).counts == (0, 0, 0)

    expected = {}
    for record in parse_jsonl(read("real/zeek-weird.json.gz")):
        row = {key: record.get(key) or "" for key in ["ts", "uid", "id.orig_h"]}
        expected.setdefault(f"day={record['ts'][:10]}/name={record['name']}", []).append(row)
    assert {unquote(os.path.dirname(name)): parse_table(text) for name, text in contents().items()} == expected
