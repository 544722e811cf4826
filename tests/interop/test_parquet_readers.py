"""pyarrow and DuckDB read what tailrace writes. TAILRACE_SEEDS sets how many random schemas are tried."""

import datetime
import gzip
import json
import math
import os
import random
import signal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from support.files import append, published, write
from support.kills import trickle_with_kills
from support.parquet_file import Time, time_of
from support.records import jsonl
from support.typed_records import Table, assert_exactly

SEEDS = range(int(os.environ.get("TAILRACE_SEEDS", "6")))
CODECS = ["zstd", "snappy", "gzip", "lz4", "none"]
NANOS = {"ms": 10**6, "us": 10**3, "ns": 1}
# Stripes of 256K, and row groups of 2M.
SMALL = "--memory 32M"


def values_of(array):
    """As to_pylist(), but with maps as dicts and times to the nanosecond."""
    kind = array.type
    if pa.types.is_timestamp(kind):
        values = [Time((ticks or 0) * NANOS[kind.unit]) for ticks in array.cast(pa.int64()).to_pylist()]
    elif pa.types.is_struct(kind):
        members = zip(*(values_of(array.field(i)) for i in range(kind.num_fields)), strict=True)
        values = [dict(zip(kind.names, row, strict=True)) for row in members]
    elif pa.types.is_map(kind) or pa.types.is_list(kind):
        items, ends = values_of(array.values), array.offsets.to_pylist()
        values = [items[ends[i] : ends[i + 1]] for i in range(len(array))]
        if pa.types.is_map(kind):
            values = [dict(pair.values() for pair in pairs) for pairs in values]
    else:
        return array.to_pylist()
    return [value if valid else None for value, valid in zip(values, array.is_valid().to_pylist(), strict=True)]


def records_of(table):
    return [record for batch in table.to_batches() for record in values_of(batch.to_struct_array())]


def by_pyarrow(path):
    table = pq.read_table(path, page_checksum_verification=True)
    table.validate(full=True)
    return records_of(table)


def by_duckdb(path):
    with duckdb.connect() as connection:
        return records_of(connection.sql(f"SELECT * FROM '{path}'").to_arrow_table())


READERS = [by_pyarrow, by_duckdb]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_schemas_written_with_kills_read_back_in_both(tailrace, seed):
    # DuckDB cuts a time in UTC to microseconds.
    table = Table(seed, 15_000, columns=12, time_digits=(3, 6))
    lines = jsonl(table.spelled).splitlines(keepends=True)
    arguments = f"-o out/{{id}}.parquet --schema '{table.schema}' --compress {CODECS[seed % 5]} {SMALL}"
    trickle_with_kills(tailrace, "in.jsonl", lines, arguments, kills=3)
    assert published() == ["0.parquet"]
    for read in READERS:
        assert_exactly(read("out/0.parquet"), table.meant)


def test_what_is_learnt_has_the_same_types_in_both(tailrace):
    record = {"i": 1, "f": 0.5, "big": 2**64, "t": "2027-01-02T03:04:05Z", "o": {"l": [True]}, "j": 1, "none": None}
    write("in.jsonl", jsonl([record | {"ns": "2027-01-02T03:04:05.123456789Z"}, record | {"j": "x"}]))
    tailrace.run("in.jsonl -o out.parquet")
    assert [str(kind) for kind in pq.read_schema("out.parquet").types] == [
        *["int64", "double", "decimal128(38, 0)", "timestamp[us, tz=UTC]", "struct<l: list<element: bool>>"],
        *["extension<arrow.json>", "string", "timestamp[ns, tz=UTC]"],
    ]
    assert by_pyarrow("out.parquet")[0]["ns"] == time_of("2027-01-02T03:04:05.123456789Z")
    assert [row[1] for row in duckdb.sql("DESCRIBE 'out.parquet'").fetchall()][:-1] == [
        *["BIGINT", "DOUBLE", "DECIMAL(38,0)", "TIMESTAMP WITH TIME ZONE", "STRUCT(l BOOLEAN[])", "JSON", "VARCHAR"]
    ]
    assert duckdb.sql("SELECT j FROM 'out.parquet'").fetchall() == [("1",), ('"x"',)]


@pytest.mark.parametrize("read", READERS)
def test_a_file_without_records_is_an_empty_table(tailrace, read):
    write("in.jsonl", "")
    tailrace.run("in.jsonl -o out/{id}.parquet --write-empty")
    assert read("out/0.parquet") == []


@pytest.mark.parametrize("read", READERS)
def test_a_real_log_whose_keys_come_and_go_keeps_every_value(tailrace, samples, read):
    source = samples / "real/zeek-weird.json.gz"
    tailrace.run(f"{source} -o out.parquet")
    wanted = [json.loads(line) for line in gzip.decompress(source.read_bytes()).splitlines()]
    for record in wanted:
        record.update({name: time_of(record[name]) for name in ("ts", "_write_ts")})
    assert len(wanted) == 24_202
    assert [{k: v for k, v in record.items() if v is not None} for record in read("out.parquet")] == wanted


def sort_key(value):
    return (1, 0) if value != value else (0, value)


def as_parameter(value):
    if isinstance(value, Time):
        return datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc) + datetime.timedelta(
            microseconds=value.nanos // 1000
        )
    return value


COMPARISONS = {"=": pc.equal, "<": pc.less, "<=": pc.less_equal, ">": pc.greater, ">=": pc.greater_equal}


@pytest.mark.parametrize("seed", SEEDS)
def test_filters_give_the_rows_of_a_full_scan(tailrace, seed):
    """The records are sorted by each column in turn, and the files are short, so that most of them can be skipped."""
    table, rng = Table(seed, 400, columns=14, time_digits=(3, 6)), random.Random(seed)
    for name, kind in table.types.items():
        rows = sorted(
            ((meant[name], spelled) for spelled, meant in zip(table.spelled, table.meant, strict=True)),
            key=lambda row: (2, 0) if row[0] is None or "<" in kind else sort_key(row[0]),
        )
        if "<" in kind or rows[0][0] is None:
            continue
        write("in.jsonl", jsonl(spelled for _, spelled in rows))
        fields = ",".join({"n", name})
        tailrace.run(f"in.jsonl -o {name}/{{id}}.parquet --schema '{table.schema}' --fields {fields} --roll-count 50")
        values = [value for value, _ in rows if value is not None]
        edges = [*rng.sample(values[::50] + values[49::50], 1), values[0], values[-1], rng.choice(values)]
        check_filters(name, [as_parameter(value) for value in edges + [0.0, -0.0] * kind.startswith("float")])


def check_filters(name, values):
    dataset = ds.dataset(name)
    everything = dataset.to_table()
    with duckdb.connect() as connection:
        connection.execute(f"CREATE TABLE everything AS SELECT * FROM '{name}/*.parquet'")
        for value in values:
            scalar = pa.scalar(value, everything[name].type)
            for sign, compare in COMPARISONS.items():
                wanted = everything.filter(compare(everything[name], scalar))
                assert dataset.to_table(filter=compare(pc.field(name), scalar))["n"] == wanted["n"], (sign, value)
                found, wanted = (
                    connection.execute(f"SELECT n FROM {source} WHERE {name} {sign} ? ORDER BY n", [value]).fetchall()
                    for source in (f"'{name}/*.parquet'", "everything")
                )
                assert found == wanted, (sign, value)


def test_both_skip_by_our_statistics_but_never_a_nan(tailrace):
    values = [{"n": n, "f": "NaN" if n == 10 else n, "s": f"{n:04}" + "é" * 100} for n in range(200)]
    write("in.jsonl", jsonl(values))
    tailrace.run("in.jsonl -o out/{id}.parquet --schema f:float64 --roll-count 100")
    [_, found] = duckdb.sql("SELECT f FROM 'out/*.parquet' WHERE f > 198 ORDER BY f").fetchall()
    assert math.isnan(found[0])

    # With the pages of the first file ruined, only a reader that skips it can answer.
    data = Path("out/0.parquet").read_bytes()
    footer = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    write("out/0.parquet", b"PAR1".ljust(footer, b"\xff") + data[footer:])
    assert duckdb.sql("SELECT sum(n) FROM 'out/*.parquet' WHERE s > '0199'").fetchall() == [(199,)]
    assert pq.read_table("out", filters=[("s", ">", "0199")])["n"].to_pylist() == [199]


ODD = ["plain", None, "a/b", "..", ".hidden", "_under", "a b", "a=b", "100%", "%2F", "é€😀", "new\nline", "*?[", "a+b"]
HARD = ["", "007", "NULL", "__HIVE_DEFAULT_PARTITION__"]


@pytest.mark.parametrize("names", [ODD, ODD + HARD], ids=["in-the-path", "in-the-file-too"])
def test_a_hive_tree_reads_back_in_both_while_it_is_written(tailrace, names):
    def records(start, stop):
        days = ["2027-01-02T03:04:05Z", "2027-01-03T00:00:00Z"]
        return [{"n": n, "k": names[n % len(names)], "ts": days[n // len(names) % 2]} for n in range(start, stop)]

    def check(count):
        wanted = [(record["n"], record["k"], record["ts"][:10], time_of(record["ts"])) for record in records(0, count)]
        for found in by_pyarrow("out"), by_duckdb("out/**/*.parquet"):
            found = [
                (row["n"], row["k_value" if HARD[0] in names else "k"], str(row["day"]), row["ts"]) for row in found
            ]
            assert sorted(found) == wanted

    whole, files = 20 * len(names), 2 * len(names)
    write("in.jsonl", jsonl(records(0, whole)) + "not json\n")
    run = tailrace.start("in.jsonl -o out/day={.ts:%F}/k={.k}/{id}.parquet --follow --roll-count 10")
    append("in.jsonl", jsonl(records(whole, whole + files)))
    run.wait_until(lambda: len(published()) == files and list(Path("out/.tailrace").glob("*/f*")))
    check(whole)
    run.signal(signal.SIGTERM)
    run.finish()
    assert list(Path("out/_rejects").iterdir())
    check(whole + files)
