"""The Python package: its Beam transform beside Beam's own, and its Sink beside a loop. python_jobs.py has the jobs."""

import os
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bench import records
from bench.case import Case, Job
from bench.checks import SameBytes
from bench.datasets import Dataset
from bench.tools import ROOT, Sample

LOG = Dataset("python-access.log", records.access_line, 500_000)
EVENTS = Dataset("python-events.jsonl", records.event_json, 300_000)
INTEROP = ROOT / os.environ.get("TAILRACE_INTEROP", "build/interop")


@cache
def package() -> Path:
    """The folder of the package, which is built from this checkout."""
    subprocess.run([ROOT / "scripts/interop_venv.sh"], check=True, capture_output=True)
    built = subprocess.run([ROOT / "scripts/python_package.sh"], check=True, capture_output=True, text=True)
    return Path(built.stdout.strip())


@dataclass(frozen=True)
class PythonJob:
    """Runs in a process of its own, which times itself once its modules and records are loaded."""

    name: str
    job: str
    data: Dataset

    def __str__(self) -> str:
        return f"python -m bench.python_jobs {self.job} {self.data.name}"

    def run(self) -> Sample:
        command = [str(INTEROP / "venv/bin/python"), "-m", "bench.python_jobs", self.job, self.data.name]
        environment = {**os.environ, "PYTHONPATH": f"{package()}:{ROOT}"}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr[-300:])
        seconds, added_mib = map(float, done.stdout.split())
        return Sample(seconds, added_mib)


def versus(data: Dataset, ours: str, peer: str, peer_job: str, *, compressed: bool = False) -> Job:
    check = SameBytes(data.name, compressed=compressed)
    return Job(data, PythonJob("tailrace", ours, data), [PythonJob(peer, peer_job, data)], check)


PYTHON = [
    Case(
        "beam",
        "Beam, lines to gzip",
        versus(LOG, "beam_tailrace", "WriteToText", "beam_text", compressed=True),
        floor=2,
        memory_mib=128,
    ),
    Case(
        "python-lines", "Python, a line a call", versus(LOG, "sink_lines", "file.write", "plain_lines"), memory_mib=128
    ),
    Case(
        "python-dicts",
        "Python, a dict a call, to JSON Lines",
        versus(EVENTS, "sink_dicts", "json.dumps", "plain_dicts"),
        memory_mib=128,
    ),
]
