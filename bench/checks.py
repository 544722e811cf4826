"""Comparisons of a run's output with its input. Peers may reorder records; tailrace may not."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Protocol

from bench import output, sql
from bench.conversion import Conversion
from bench.datasets import Repeated, members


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
    """The files, decompressed and joined, are the source: the input, or a file of what it should become."""

    source: str
    roll_size: int | None = None
    compressed: bool = False

    def __call__(self, files: Sequence[Path], *, strict: bool) -> None:
        if self.compressed and not all(map(output.decompressor, files)):
            raise WrongOutputError("the output is not compressed")
        landed = digest(block for path in files for block in output.plain_bytes(path))
        if landed != digest(block for path in members(self.source) for block in output.plain_bytes(path)):
            raise WrongOutputError(f"the output's bytes are not those of {self.source}")
        # A file may end one compressed piece past the size.
        if strict and self.roll_size and max(path.stat().st_size for path in files) > self.roll_size + (1 << 20):
            raise WrongOutputError("the output was not rolled at the size asked for")


@dataclass(frozen=True)
class SameRepeats:
    """The files are these repeats, which are too large to write out: so many records, and the right ones."""

    expected: Repeated

    def __call__(self, files: Sequence[Path], *, strict: bool) -> None:
        if digest(block for path in files for block in output.stored_bytes(path)) != digest(self.expected.blocks()):
            raise WrongOutputError(f"the output is not {self.expected.times} copies of the right records")


def lines(files: Iterable[Path]) -> Iterator[bytes]:
    for path in files:
        with path.open("rb") as file:
            yield from file


@dataclass(frozen=True)
class SameLines:
    """Each line of the folder's files is there once, and those of one file are in order. No two lines are alike."""

    folder: str

    def __call__(self, files: Sequence[Path], *, strict: bool) -> None:
        landed, sources = list(lines(files)), members(self.folder)
        if sorted(landed) != sorted(lines(sources)):
            raise WrongOutputError(f"the output's {len(landed):,} lines are not those of {self.folder}")
        place = {line: number for number, line in enumerate(landed)}
        for path in sources:
            places = [place[line] for line in lines([path])]
            if places != sorted(places):
                raise WrongOutputError(f"the lines of {path} are out of order")


@dataclass(frozen=True)
class JoinedLines:
    """Each record of several lines is a JSON line's `message`.

    A peer that only follows files cannot know that the last record is whole, and may hold that one back.
    """

    source: str
    start: str

    def __call__(self, files: Sequence[Path], *, strict: bool) -> None:
        text = Path(self.source).read_text().removesuffix("\n")
        wanted = re.split(f"\n(?={self.start})", text, flags=re.MULTILINE)
        for number, (message, line) in enumerate(zip_longest(wanted, lines(files)), 1):
            held_back = not strict and line is None and number == len(wanted)
            if not held_back and (line is None or json.loads(line) != {"message": message}):
                raise WrongOutputError(f"record {number:,} of {len(wanted):,} is missing, or is not the input's")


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
