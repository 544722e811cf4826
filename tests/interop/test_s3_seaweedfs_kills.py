"""Files landed in a real S3 server through kills: at random moments, and at each file-system call.

TAILRACE_KILLS and TAILRACE_SEED set the random run. TAILRACE_SWEEP=full adds rows and faults to the sweep.
"""

import errno
import os
import random
import signal
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from durability import scenarios
from durability.conftest import scratch  # noqa: F401
from durability.rows import FULL
from durability.test_sweep import die, fail_with, sweep  # noqa: F401
from durability.trial import Trial
from s3_bucket import Bucket
from s3_proxy import ALWAYS
from support.command import BINARY
from support.files import append, write

KILLS = int(os.environ.get("TAILRACE_KILLS", 50))
SEED = int(os.environ.get("TAILRACE_SEED", 1))


def versions(bucket):
    return {name: bucket.head(name)["Metadata"] for name in bucket.names()}


def test_a_file_source_survives_kills(tailrace, bucket, proxy):
    """Each run has new input. It dies at some request, before or after the server has acted on it, or between two."""
    rng = random.Random(SEED)
    command = f"in -o {bucket.url}{{.size}}/{{id}}.jsonl --roll-size 20M --commit-interval 5ms"
    expected = {"small": [], "large": []}
    seen = {}
    write("in/a.jsonl", "")
    for kill in range(KILLS):
        for size, count, width in [("small", 500, 10), ("large", 300, 60000 if kill % 5 == 0 else 10)]:
            first = len(expected[size])
            lines = [f'{{"size":"{size}","n":{first + n},"pad":"{"x" * width}"}}\n' for n in range(count)]
            expected[size] += lines
            append("in/a.jsonl", "".join(lines))
        kill_at_a_request(tailrace, proxy, command, rng)
        now = versions(bucket) if kill % 10 == 0 else seen
        assert seen.items() <= now.items(), "a visible object has changed"
        seen = now

    tailrace.run(command, env=proxy.env)
    assert seen.items() <= versions(bucket).items()
    names = sorted(bucket.names(), key=lambda name: int(Path(name).stem))
    assert [int(Path(name).stem) for name in names] == list(range(len(names)))
    for size, lines in expected.items():
        assert b"".join(bucket.read(name) for name in names if name.startswith(size)) == "".join(lines).encode()
    assert proxy.counts["complete"] > 0
    assert bucket.uploads() == []


def kill_at_a_request(tailrace, proxy, command, rng):
    """A run with two files to publish makes at least ten requests."""
    countdown = iter(range(rng.randrange(10), -1000, -1))
    after_server, between = rng.random() < 0.5, rng.random() < 0.3
    delay = rng.random() * 0.02
    started = threading.Event()
    doomed = threading.Event()

    def strike(request, forward):
        if not doomed.is_set() and (next(countdown) > 0 or (request.method == "HEAD" and not between)):
            return forward(request)
        doomed.set()
        started.wait()
        if between:
            threading.Event().wait(delay)
        elif after_server:
            forward(request)
        process.signal(signal.SIGKILL)
        return None

    proxy.on("*", strike, ALWAYS)
    process = tailrace.start(command, env=proxy.env)
    started.set()
    process.finish(-signal.SIGKILL)
    proxy.mend()


def staged_number(head):
    metadata = {name.lower(): value for name, value in head["Metadata"].items()}
    return int(metadata["tailrace-token"].split("-")[1])


class S3Trial(Trial):
    """The consumer sees a copy of the bucket. What it takes goes from there too."""

    server = None

    def __init__(self, scenario, folder, takes=False):
        self.bucket = Bucket(*self.server, folder)
        self.numbers = {}
        super().__init__(scenario, folder, takes)

    def arguments(self):
        source, _, _, *rest = super().arguments()
        return [source, "-o", self.bucket.url + self.scenario.output, "--state", "state", *rest]

    def look(self):
        """A killed run's last request may take effect at any moment of this."""
        out = Path(self.bucket.download(self.folder / "out"))
        seen = self.consumer.visible()
        super().look()
        for name, content in seen.items():
            self.numbers[name, content] = staged_number(self.bucket.head(name))
            if not (out / name).exists():
                self.bucket.remove(name)
        # Objects are sent side by side, so they need not appear in their order.
        self.consumer.sightings = dict.fromkeys(sorted(self.consumer.sightings, key=self.numbers.get))

    def stage_files(self, pattern):
        return sorted(self.folder.glob(f"state/s3-*/.tailrace/{'?' * 16}/{pattern}"))

    def check_stage(self):
        assert not self.stage_files("*" if self.scenario.is_conversion else "f*"), "unfinished files are left"


FEW = scenarios.two_files(12)
ROWS = {
    "numbered": replace(scenarios.NUMBERED, events=FEW, options=("--roll-count", "4")),
    **({"main": scenarios.MAIN, "conversion": scenarios.CONVERSION, "pipe": scenarios.PIPE} if FULL else {}),
}
HARMS = {"kill": die, **({"eio": fail_with(errno.EIO), "enospc": fail_with(errno.ENOSPC)} if FULL else {})}


@pytest.mark.parametrize("harm", HARMS.values(), ids=HARMS)
@pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)
def test_a_fault_at_any_call_loses_nothing(sweep, seaweedfs, bucket, monkeypatch, row, harm):  # noqa: F811
    for name, value in bucket.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(S3Trial, "server", seaweedfs)
    sweep(replace(row, trial=S3Trial), harm, takes=True)


def test_a_kill_at_any_call_for_an_uploads_note_leaves_no_upload(tailrace, seaweedfs, tmp_path):
    data = random.Random(1).randbytes(17 << 20)
    write("in.bin", data)
    shim = {"LD_PRELOAD": str(BINARY.parent / "libfaults.so"), "FAULTS_CALLS": "* */upload-*", "FAULTS_ACTION": "die"}
    for at in range(1, 100):
        root = Bucket(*seaweedfs, tmp_path)
        command = f"in.bin --input-format raw -o {root.url}{{source}}"
        if tailrace.run(command, env=root.env | shim | {"FAULTS_AT": str(at)}, status=None).status == 0:
            break
        tailrace.run(command, env=root.env)
        assert (root.names(), root.uploads()) == (["in.bin"], [])
        assert root.read("in.bin") == data
    assert 8 < at < 99
