"""A durable file for each record."""

import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import output, records
from bench.case import Case, Job
from bench.checks import WrongOutputError, lines
from bench.datasets import Dataset
from bench.tools import ROOT, Sample, Tailrace, execute

SINGLES = Dataset("singles.log", records.access_line, 100_000)


@dataclass(frozen=True)
class FileLoop:
    """It syncs its own output."""

    name: str = "write, fsync, rename"

    def run(self) -> Sample:
        subprocess.run(["cc", "-O2", "-o", "file_loop", ROOT / "bench" / "file_loop.c"], check=True)
        started = time.perf_counter()
        execute(["./file_loop", SINGLES.name, str(output.OUT)], None)
        return Sample(time.perf_counter() - started)


def one_line_each(files: Sequence[Path], *, strict: bool) -> None:
    if [path.read_bytes() for path in files] != list(lines([Path(SINGLES.name)])):
        raise WrongOutputError(f"the {len(files):,} files are not the lines of {SINGLES.name}")


FILE_EACH = Tailrace(["run", SINGLES.name, "-o", "out/{id}.log", "--roll-count", "1"])
MANY_FILES = [
    Case(
        "file-each",
        "100,000 lines, each to a durable file",
        Job(SINGLES, FILE_EACH, [FileLoop()], one_line_each),
        floor=5,
        memory_mib=32,
        max_runs=3,
    )
]
