"""The C library's sink, fed from one thread."""

import functools
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import output
from bench.case import Case, Job
from bench.cases import LOG, TEN
from bench.checks import SameBytes, WrongOutputError, digest
from bench.tools import ROOT, TAILRACE, Sample, Tailrace, weigh

RECORDS = "4000000"


@functools.cache
def program() -> str:
    library = Path(TAILRACE).parent
    source = [f"-I{ROOT / 'include'}", str(ROOT / "bench" / "feed_sink.c")]
    subprocess.run(
        ["cc", "-O2", "-o", "feed_sink", *source, f"-L{library}", "-ltailrace", f"-Wl,-rpath,{library}"], check=True
    )
    return "./feed_sink"


@dataclass(frozen=True)
class FeedSink:
    """It syncs its own output."""

    arguments: Sequence[str]
    name: str = "tailrace"

    def __str__(self) -> str:
        return " ".join(["feed_sink", *self.arguments])

    def run(self) -> Sample:
        return weigh([program(), *self.arguments])


class SameAsFirst:
    """The peer runs first."""

    def __init__(self) -> None:
        self.expected: bytes | None = None

    def __call__(self, files: Sequence[Path], *, strict: bool) -> None:
        found = digest(output.stored_bytes(files[0]))
        self.expected = self.expected or found
        if len(files) != 1 or found != self.expected:
            raise WrongOutputError("the file is not the one that fprintf wrote")


COMMAND = Tailrace(["run", LOG.name, "-o", "out/{id}.log", "--roll-size", "64M"], name="the command")
LINES = Job(LOG, FeedSink(["lines", LOG.name]), [COMMAND], SameBytes(LOG.name, roll_size=64 << 20))
TYPED = Job(TEN, FeedSink(["typed", RECORDS]), [FeedSink(["fprintf", RECORDS], "fprintf")], SameAsFirst())
SINK = [
    Case("sink-lines", "P1 through the C sink, a line a call", LINES, floor=0.5, memory_mib=32),
    Case("sink-typed", "4M typed records of six fields to CSV", TYPED, floor=2, memory_mib=32),
]
