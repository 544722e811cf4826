"""Parquet with zstd. DuckDB is told the types, and tailrace works them out unless its input is CSV."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import shapes, sql
from bench.case import Case, Job
from bench.cases import EVENTS, ROWS
from bench.checks import WrongOutputError, summarise, summarise_afresh
from bench.conversion import Conversion, Fields
from bench.datasets import Dataset
from bench.libraries import Work
from bench.tools import Library, Tailrace

EVENT_TYPES = shapes.EVENT_COLUMNS | {"ts": "TIMESTAMPTZ"}
EVENT_SCHEMA = "ts:time,user:int64,status:int64,ms:float64,cached:boolean"
NESTED_TYPES = {
    "ts": "TIMESTAMPTZ",
    "origin": "STRUCT(service VARCHAR, host STRUCT(name VARCHAR, zone VARCHAR))",
    "tags": "VARCHAR[]",
    "spans": "STRUCT(name VARCHAR, us BIGINT)[]",
    "http": "STRUCT(request STRUCT(id VARCHAR), status BIGINT)",
    "msg": "VARCHAR",
}
# Faster than its defaults, and the file is smaller too.
DUCKDB_OPTIONS = "FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, PARQUET_VERSION v2"


def select_input(job: Conversion) -> str:
    return (sql.select_csv if job.from_csv else sql.select_json)([job.data.name], job.fields)


def with_duckdb(job: Conversion, options: str = DUCKDB_OPTIONS) -> Work:
    import duckdb

    connection = duckdb.connect(config={"preserve_insertion_order": False})
    connection.execute("SET enable_progress_bar = false")
    options += f", PARTITION_BY ({job.partition})" if job.partition else ""
    return lambda: connection.execute(f"COPY ({select_input(job)}) TO '{job.target}' ({options})")


def with_duckdb_defaults(job: Conversion) -> Work:
    return with_duckdb(job, "FORMAT parquet, COMPRESSION zstd")


@dataclass(frozen=True)
class SameTypedRecords:
    """DuckDB reads the same values, of the same types, from the output as from the input."""

    job: Conversion

    def hashes(self, select: str) -> str:
        cells = ", ".join(f'"{name}", typeof("{name}")' for name in self.job.fields)
        return f"SELECT {self.job.partition or 0} AS part, hash({cells}) AS row_hash FROM ({select})"

    def __call__(self, files: Sequence[Path], *, strict: bool) -> None:
        count_in, set_in, order_in = summarise(self.hashes(select_input(self.job)))
        count, contents, order = summarise_afresh(self.hashes(f"FROM read_parquet({list(map(str, files))})"))
        if count != count_in:
            raise WrongOutputError(f"{count:,} records came out, but {count_in:,} went in")
        if contents != set_in:
            raise WrongOutputError("values or types differ from the input's")
        if strict and order != order_in:
            raise WrongOutputError("the records are out of order")


def to_parquet(data: Dataset, types: Fields = EVENT_TYPES, partition: str | None = None) -> Job:
    job = Conversion(data, types, "parquet", partition, all_fields=True)
    schema = ["--schema", EVENT_SCHEMA] if job.from_csv else []
    tailrace = Tailrace([*job.tailrace_arguments(), *schema])
    beside = [Library("DuckDB, plain zstd", with_duckdb_defaults, job)] if data == EVENTS and not partition else []
    return Job(data, tailrace, [Library("DuckDB", with_duckdb, job)], SameTypedRecords(job), beside)


P6 = [
    Case("P6", "JSON Lines to Parquet", to_parquet(EVENTS), floor=1.5, goal=2, memory_mib=96, size_limit=1),
    Case("P6-csv", "CSV to Parquet", to_parquet(ROWS), goal=2, memory_mib=96, size_limit=1),
    Case(
        "P6-partitioned",
        "JSON Lines to 64 partitions of Parquet",
        to_parquet(EVENTS, partition="service"),
        goal=2,
        memory_mib=256,
    ),
]
PARQUET = [
    *P6,
    Case("parquet-nested", "Nested JSON to Parquet", to_parquet(shapes.NESTED, NESTED_TYPES)),
    Case("parquet-wide", "200 fields to Parquet", to_parquet(shapes.WIDE, shapes.WIDE_COLUMNS)),
    Case("parquet-sparse", "10 fields of 100 to Parquet", to_parquet(shapes.SPARSE, shapes.SPARSE_COLUMNS)),
    Case("parquet-huge", "100 kB records to Parquet", to_parquet(shapes.HUGE)),
]
