"""Run one case: the peers and tailrace in turn, checking every output."""

import statistics
import sys
from dataclasses import dataclass, field
from pathlib import Path

from bench import output
from bench.case import Case
from bench.checks import Check, WrongOutputError, digest
from bench.datasets import Repeated, members
from bench.tools import Sample, Tool


@dataclass
class Series:
    """One tool's runs of one case."""

    tool: Tool
    strict: bool = False
    samples: list[Sample] = field(default_factory=list)
    output_bytes: int = 0
    failure: str | None = None
    checked: set[tuple[tuple[Path, bytes], ...]] = field(default_factory=set)

    @property
    def seconds(self) -> float:
        return statistics.median(sample.seconds for sample in self.samples)

    @property
    def peak_mib(self) -> float | None:
        return max((sample.peak_mib for sample in self.samples if sample.peak_mib), default=None)

    @property
    def idle_share(self) -> float | None:
        shares = [sample.idle_share for sample in self.samples if sample.idle_share is not None]
        return statistics.median(shares) if shares else None

    def run_once(self, check: Check | None) -> None:
        output.reset()
        self.samples.append(self.tool.run())
        if not check:
            return
        files = output.files()
        if not files:
            raise WrongOutputError("there is no output")
        self.output_bytes = sum(path.stat().st_size for path in files)
        fingerprint = tuple((path, digest(output.stored_bytes(path))) for path in files)
        if fingerprint not in self.checked:
            check(files, strict=self.strict)
            self.checked.add(fingerprint)


@dataclass(frozen=True)
class Result:
    case: Case
    input_bytes: int
    ours: Series
    peers: list[Series]
    beside: list[Series]

    @property
    def fastest_peer(self) -> Series | None:
        return min((peer for peer in self.peers if not peer.failure), key=lambda peer: peer.seconds, default=None)

    @property
    def ratio(self) -> float | None:
        peer = self.fastest_peer
        return peer.seconds / self.ours.seconds if peer and not self.ours.failure else None

    @property
    def size_ratio(self) -> float | None:
        peer = self.fastest_peer
        return self.ours.output_bytes / peer.output_bytes if peer and not self.ours.failure else None

    @property
    def growth(self) -> float | None:
        ours, other = self.ours.peak_mib, self.beside[0].peak_mib if self.beside else None
        return ours / other if ours and other and not self.beside[0].failure else None


def measure(case: Case, runs: int, scale: float) -> Result:
    job = case.job
    try:
        for data in [*job.other_data, job.data]:
            data.prepare(scale)
        return take_turns(case, min(max(runs, case.min_runs), case.max_runs or sys.maxsize))
    finally:
        if isinstance(job.data, Repeated):
            job.data.discard()
        output.reset()


def take_turns(case: Case, runs: int) -> Result:
    job = case.job
    print(f"{case.name}: {job.tailrace}", file=sys.stderr)
    ours = Series(job.tailrace, strict=True)
    peers, beside = ([Series(tool) for tool in tools] for tools in (job.peers, job.beside))
    for _ in range(runs):
        for series in [*beside, *peers, ours]:
            if series.failure:
                continue
            try:
                series.run_once(job.other_checks.get(series.tool.name, job.check))
            except Exception as error:  # Whatever stops one tool goes in the report, and the others carry on.
                series.failure = " ".join(str(error).split())[:400] or type(error).__name__
    return Result(case, sum(path.stat().st_size for path in members(job.data.name)), ours, peers, beside)
