"""What a benchmark case is, and the two usual kinds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bench.checks import Check, SameBytes, SameRecords
from bench.conversion import Conversion
from bench.datasets import Dataset, Repeated
from bench.libraries import with_duckdb, with_polars
from bench.tools import Command, Library, Tailrace, Tool

LIBRARIES = {"DuckDB": with_duckdb, "Polars": with_polars}


@dataclass(frozen=True)
class Job:
    """One piece of work, as tailrace and its peers do it."""

    data: Dataset | Repeated
    tailrace: Tool
    peers: Sequence[Tool]
    check: Check
    beside: Sequence[Tool] = ()  # Timed and shown, but no floor is set against them.
    other_checks: Mapping[str, Check | None] = field(default_factory=dict)  # By tool. None is for one with no output.
    other_data: Sequence[Dataset] = ()  # What the checks and the other tools read.


@dataclass(frozen=True)
class Case:
    """A job and what is asked of it. Missing a floor or a limit fails the benchmark; missing a goal does not."""

    name: str
    work: str
    job: Job
    floor: float | None = None  # The fastest peer's time over tailrace's.
    goal: float | None = None
    floor_ms: float | None = None  # For cases that race the clock instead.
    goal_ms: float | None = None
    memory_mib: int | None = None
    size_limit: float | None = None  # tailrace's output over the fastest peer's.
    idle_limit: float | None = None  # The share of a core used while nothing arrives.
    idle_goal: float | None = None
    growth_limit: float | None = None  # tailrace's peak memory over that of the tool beside it.
    min_runs: int = 1
    max_runs: int | None = None  # For slow cases whose limits are not on time.


def copy(data: Dataset, template: str, peer: Command) -> Job:
    """Lines to lines, rolled at 64M. tailrace reads from a pipe if the peer does."""
    source = [] if peer.piped else [data.name]
    tailrace = Tailrace(["run", *source, "-o", template, "--roll-size", "64M"], peer.piped)
    return Job(data, tailrace, [peer], SameBytes(data.name, roll_size=64 << 20))


def convert(job: Conversion, peers: Sequence[str] = tuple(LIBRARIES), *, weighed: bool = True) -> Job:
    tailrace = Tailrace(job.tailrace_arguments(), weighed=weighed)
    return Job(job.data, tailrace, [Library(name, LIBRARIES[name], job) for name in peers], SameRecords(job))
