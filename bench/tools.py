"""The contenders, and how each is timed until its output is durable."""

import multiprocessing
import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from bench import output
from bench.conversion import Conversion
from bench.libraries import Work

ROOT = Path(__file__).resolve().parent.parent
TAILRACE = str(Path(os.environ.get("TAILRACE", ROOT / "build" / "tailrace")).resolve())


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_mib: float | None = None
    idle_share: float | None = None  # Of a core.


class Tool(Protocol):
    @property
    def name(self) -> str: ...

    def run(self) -> Sample: ...


def execute(command: Sequence[str], piped: str | None) -> None:
    """Run a command, with `cat` feeding it the file `piped` if there is one."""
    if piped:
        with subprocess.Popen(["cat", piped], stdout=subprocess.PIPE) as cat:
            done = subprocess.run(command, stdin=cat.stdout, capture_output=True)
    else:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"exit status {done.returncode}: {done.stderr.decode(errors='replace').strip()}")


def weigh(command: Sequence[str], piped: str | None = None, *, weighed: bool = True) -> Sample:
    """Time a command that syncs its own output."""
    # A child inherits its parent's peak memory, so the parent must be GNU time and not Python.
    with tempfile.NamedTemporaryFile("r") as peak:
        scales = ["time", "--format=%M", f"--output={peak.name}"] if weighed else []
        started = time.perf_counter()
        execute([*scales, *command], piped)
        seconds = time.perf_counter() - started
        return Sample(seconds, int(peak.read()) / 1024 if weighed else None)


def time_until_synced(work: Work) -> Sample:
    started = time.perf_counter()
    work()
    output.sync()
    return Sample(time.perf_counter() - started)


@dataclass(frozen=True)
class Tailrace:
    """tailrace syncs its own output before it exits."""

    arguments: Sequence[str]
    piped: str | None = None
    weighed: bool = True  # Measuring memory costs one more process, which shows in a run of a few milliseconds.
    name: str = "tailrace"

    def __str__(self) -> str:
        return (f"cat {self.piped} | " if self.piped else "") + shlex.join(["tailrace", *self.arguments])

    def run(self) -> Sample:
        return weigh([TAILRACE, *self.arguments], self.piped, weighed=self.weighed)


@dataclass(frozen=True)
class Command:
    name: str
    line: str
    piped: str | None = None

    def run(self) -> Sample:
        return time_until_synced(lambda: execute(shlex.split(self.line), self.piped))


@dataclass(frozen=True)
class Library:
    """Runs in a process of its own, so that its threads and memory are gone when the next tool starts."""

    name: str
    set_up: Callable[[Conversion], Work]
    job: Conversion

    def run(self) -> Sample:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(self.run_here).result()

    def run_here(self) -> Sample:
        return time_until_synced(self.set_up(self.job))
