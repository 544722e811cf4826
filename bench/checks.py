"""Comparisons of a run's output with its input. Peers may reorder records; tailrace may not."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Protocol

from bench import output, sql
from bench.conversion import Conversion


class WrongOutputError(Exception):
    pass


class Check(Protocol):
    def __call__(self, files: Sequence[Path], *, strict: bool) -> None:
        """Raise WrongOutputError unless the files are right. `strict` adds what only tailrace must do."""


def digest(blocks: Iterable[bytes]) -> bytes:
    state = hashlib.sha256()
    for block in blocks:
        state.update(block)
    return state.digest()


@dataclass(frozen=True)
class SameBytes:
    """The files, decompressed and joined, are the input."""

    source: str
    roll_size: int | None = None

    def __call__(self, files: Sequence[Path], *, strict: bool) -> None:
        landed = digest(block for path in files for block in output.plain_bytes(path))
        if landed != digest(output.plain_bytes(Path(self.source))):
            raise WrongOutputError(f"the output's bytes are not those of {self.source}")
        # A file may end one compressed piece past the size.
        if strict and self.roll_size and max(path.stat().st_size for path in files) > self.roll_size + (1 << 20):
            raise WrongOutputError("the output was not rolled at the size asked for")


@cache
def summarise(query: str) -> tuple[int, ...]:
    """`summarise_afresh` for the input, which does not change."""
    return summarise_afresh(query)


def summarise_afresh(query: str) -> tuple[int, ...]:
    """Of rows (part, row_hash): their count, a hash of the set, and a hash of the order within each part."""
    import duckdb

    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute(f"CREATE TABLE hashes AS {query}")
        summary = connection.execute("""
            SELECT count(*), sum(hash(hash(part, row_hash))), sum(hash(hash(position, row_hash)))
            FROM (SELECT *, row_number() OVER (PARTITION BY part ORDER BY rowid) AS position FROM hashes)
        """)
        return tuple(summary.fetchall()[0])


@dataclass(frozen=True)
class SameRecords:
    """DuckDB reads the same values from the output as from the input, each in its partition's folder.

    Values bound for CSV are compared as text, and those bound for JSON as JSON, so that a changed type shows.
    """

    job: Conversion

    def hashes(self, files: Sequence[str], is_csv: bool, part: str) -> str:
        kind = "VARCHAR" if is_csv or self.job.to_csv else "JSON"
        fields = dict.fromkeys(self.job.fields, kind)
        extra = f", {part} AS part"
        # The parallel CSV reader can lose its place among long cells with line breaks.
        select = (
            sql.select_csv(files, fields, extra, parallel=False) if is_csv else sql.select_json(files, fields, extra)
        )
        cell = 'to_json("{}")' if is_csv and not self.job.to_csv else '"{}"'
        return f"SELECT part, hash({', '.join(map(cell.format, fields))}) AS row_hash FROM ({select})"

    def check_headers(self, files: Sequence[Path]) -> None:
        header = ",".join(self.job.fields).encode() + b"\n"
        for path in files:
            if not next(output.plain_bytes(path), b"").startswith(header):
                raise WrongOutputError(f"{path} does not begin with the header {header!r}")

    def __call__(self, files: Sequence[Path], *, strict: bool) -> None:
        job, key = self.job, self.job.partition
        if job.to_csv:
            self.check_headers(files)
        value = f"""trim("{key}"::VARCHAR, '"')""" if key else "''"
        folder = f"regexp_extract(filename, '{key}=([^/]*)/', 1)" if key else "''"
        count_in, set_in, order_in = summarise(self.hashes([job.data.name], job.from_csv, value))
        count, contents, order = summarise_afresh(self.hashes([str(path) for path in files], job.to_csv, folder))
        if count != count_in:
            raise WrongOutputError(f"{count:,} records came out, but {count_in:,} went in")
        if contents != set_in:
            raise WrongOutputError("values differ from the input's, or are in the wrong partition")
        if strict and order != order_in:
            raise WrongOutputError("the records are out of order")
