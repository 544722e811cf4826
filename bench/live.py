"""Following files that grow: how soon a line shows in the output, and what waiting for one costs."""

import os
import shlex
import shutil
import statistics
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from random import Random

from bench import output, records
from bench.datasets import SEED, Folder, members
from bench.service import Service, Starter, running, size_of
from bench.tools import TAILRACE, Sample

LIVE = "live"  # A copy of the input, which may grow.
LANDED = output.OUT / "live.log"
LINES = 21  # In each run.


@dataclass(frozen=True)
class TailraceFollowing:
    source: str
    descriptors: int | None = None

    def command(self, program: str) -> list[str]:
        limit = ["prlimit", f"--nofile={self.descriptors}"] if self.descriptors else []
        return [*limit, program, "run", self.source, "--follow", "--in-place", "-o", str(LANDED)]

    def __str__(self) -> str:
        return shlex.join(self.command("tailrace"))

    def __call__(self) -> AbstractContextManager[Service]:
        return running(self.command(TAILRACE))


@dataclass(frozen=True)
class Follower:
    """Once it has caught up, it gets a line now and then, and at last is left alone. Its time is the median delay."""

    name: str
    start: Starter
    data: Folder
    calm_seconds: float = 1.5  # For the last line's work to end.
    idle_seconds: float = 4

    def __str__(self) -> str:
        return str(self.start)

    def run(self) -> Sample:
        shutil.rmtree(LIVE, ignore_errors=True)
        shutil.copytree(self.data.name, LIVE)
        os.sync()
        rng, files = Random(SEED), members(LIVE)
        backlog = sum(map(size_of, files))
        with self.start() as service:
            service.wait_until(lambda: size_of(LANDED) >= backlog, pause=0.01)
            delays = []
            for number in range(LINES):
                time.sleep(rng.uniform(0.05, 0.15))  # Uneven, so as not to keep step with a timer.
                delays.append(delay(service, rng.choice(files), records.access_line(rng, number).encode()))
            time.sleep(self.calm_seconds)
            before = service.cpu_seconds()
            time.sleep(self.idle_seconds)
            idle_share = (service.cpu_seconds() - before) / self.idle_seconds
            return Sample(statistics.median(delays), service.peak_mib(), idle_share)


def delay(service: Service, path: Path, line: bytes) -> float:
    """Append a line and wait for it, to within about 0.1 ms."""
    wanted = size_of(LANDED) + len(line)
    with path.open("ab", buffering=0) as file:
        started = time.perf_counter()
        file.write(line)
        service.wait_until(lambda: size_of(LANDED) >= wanted, pause=0.00005)
        return time.perf_counter() - started
