"""What it costs to watch a pipeline: `status` with many inputs, and progress and metrics during a run."""

import contextlib
import http.client
import json
import os
import pty
import re
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bench import output
from bench.case import Case, Job
from bench.cases import CASES, CROWD
from bench.checks import SameBytes
from bench.datasets import members
from bench.tools import TAILRACE, Sample, Tailrace, execute

FLOOR = 0.981  # A cost of just under 2%.
RUNS = 21


@dataclass(frozen=True)
class Status:
    """Lands the folder, and times only the question."""

    folder: str
    as_json: bool
    name: str = "tailrace"

    def __str__(self) -> str:
        return f"tailrace status {output.OUT}" + " --json" * self.as_json

    def run(self) -> Sample:
        execute([TAILRACE, "run", self.folder, "-o", f"{output.OUT}/{{id}}.log"], None)
        with open("status.txt", "w") as file:
            started = time.perf_counter()
            subprocess.run([TAILRACE, *str(self).split()[1:]], stdout=file, check=True)
            seconds = time.perf_counter() - started
        answer, count = Path("status.txt").read_text(), len(members(self.folder))
        listed = (
            len(json.loads(answer)["pipelines"][0]["inputs"]) == count if self.as_json else f"{count} done" in answer
        )
        if not listed:
            raise RuntimeError("the answer lacks some inputs")
        return Sample(seconds)


@dataclass(frozen=True)
class OnTerminal:
    """A run whose standard error is a terminal. If it serves metrics, they are fetched once as soon as they can be."""

    name: str
    arguments: Sequence[str]

    def __str__(self) -> str:
        return f"{Tailrace(self.arguments)}, on a terminal"

    def run(self) -> Sample:
        ours, theirs = pty.openpty()
        said = b""
        started = time.perf_counter()
        with subprocess.Popen(
            [TAILRACE, *self.arguments], stdin=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm"}
        ) as process:
            os.close(theirs)
            with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):  # EIO is its end.
                while more := terminal.read(4096):
                    said += more
                    if address := re.search(rb"http://127\.0\.0\.1:(\d+)/", more):
                        scrape(int(address[1]))
        seconds = time.perf_counter() - started
        if process.returncode:
            raise RuntimeError(f"exit status {process.returncode}: {said.decode(errors='replace')}")
        return Sample(seconds)


def scrape(port: int) -> None:
    """A very short run may have ended by then."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection, contextlib.suppress(OSError):
        connection.request("GET", "/metrics")
        connection.getresponse().read()


def watched(name: str, what: str, options: Sequence[str]) -> Case:
    """The peer is the same run under --quiet."""
    job = next(case.job for case in CASES if case.name == name)
    assert isinstance(job.tailrace, Tailrace)
    arguments = job.tailrace.arguments
    job = replace(
        job,
        tailrace=OnTerminal("tailrace", [*arguments, *options]),
        peers=[OnTerminal("unwatched", [*arguments, "--quiet"])],
    )
    return Case(f"watch-{name}-{what}", f"{name} with {what}", job, floor=FLOOR, min_runs=RUNS)


def status(name: str, as_json: bool) -> Case:
    job = Job(CROWD, Status(CROWD.name, as_json), [], SameBytes(CROWD.name))
    return Case(name, f"{job.tailrace}, with 20,000 inputs", job, floor_ms=100)


OPERATIONS = [
    status("status", as_json=False),
    status("status-json", as_json=True),
    *(watched(name, "progress", []) for name in ("P1", "P3")),
    *(watched(name, "metrics", ["--metrics", "0"]) for name in ("P1", "P3")),
]
