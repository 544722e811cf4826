"""Conversions by DuckDB and Polars, each on its fastest fair settings. Neither has to keep the records' order.

Each function does the imports and the set-up, which are not timed, and returns the work, which is.
"""

from collections.abc import Callable

from bench import sql
from bench.conversion import Conversion

Work = Callable[[], object]


def with_duckdb(job: Conversion) -> Work:
    import duckdb

    connection = duckdb.connect(config={"preserve_insertion_order": False})
    connection.execute("SET enable_progress_bar = false")
    if job.pattern:
        select = sql.select_groups([job.data.name], job.fields, job.pattern)
    else:
        select = (sql.select_csv if job.from_csv else sql.select_json)([job.data.name], job.fields)
    options = ["FORMAT csv, HEADER" if job.to_csv else "FORMAT json"]
    if job.compressed:
        options.append("COMPRESSION zstd")
    if job.partition:
        options.append(f"PARTITION_BY ({job.partition}), WRITE_PARTITION_COLUMNS, FILE_EXTENSION '{job.extension}'")
    return lambda: connection.execute(f"COPY ({select}) TO '{job.target}' ({', '.join(options)})")


def with_polars(job: Conversion) -> Work:
    import polars as pl

    types = {"VARCHAR": pl.String, "BIGINT": pl.Int64, "DOUBLE": pl.Float64, "BOOLEAN": pl.Boolean}
    schema = pl.Schema({name: types[kind] for name, kind in job.fields.items()})

    def scan() -> pl.LazyFrame:
        if job.pattern:
            return pl.scan_lines(job.data.name).select(pl.first().str.extract_groups(job.pattern).struct.unnest())
        return (pl.scan_csv if job.from_csv else pl.scan_ndjson)(job.data.name, schema=schema)

    def work() -> None:
        frame = scan()
        sink = frame.sink_csv if job.to_csv else frame.sink_ndjson
        sink(
            pl.PartitionBy(job.target, key=job.partition, include_key=True) if job.partition else job.target,
            compression="zstd" if job.compressed else "uncompressed",
            compression_level=1 if job.compressed else None,
            maintain_order=False,
            mkdir=True,
            engine="streaming",
        )

    return work
