"""The places where a group lands, and what must hold of them afterwards."""

import json
import re
import shutil
import signal
from pathlib import Path

from s3_proxy import Hold
from support.command import BINARY
from support.files import original, published, read, rejects

# So that a member that has stopped is soon replaced.
BRISK = "--kafka-option session.timeout.ms=2000 --kafka-option heartbeat.interval.ms=100 --commit-interval 20ms"
NAME = "{.side}/{partition}-{id}.jsonl.zst"
OFFSETS = "--set offset={offset}"
BAD_EVERY = 997


def message(n):
    """The message at offset n of any partition. Two files are open in each, and a few messages are bad."""
    return f"bad {n}" if n % BAD_EVERY == 3 else f'{{"n":{n},"side":"{"ab"[n % 3 == 0]}"}}'


def audit(root, partitions, count):
    """Each offset is there once and in order, ids have no gaps, and nothing is left that was not published."""
    offsets = [[] for _ in range(partitions)]
    ids = [[] for _ in range(partitions)]
    last = {}
    for name in published(root):
        side, partition, number = re.fullmatch(r"(.)/(\d+)-(\d+)\.jsonl\.zst", name).groups()
        ids[int(partition)].append(int(number))
        for record in map(json.loads, read(Path(root, name)).splitlines()):
            assert (record["n"], record["side"]) == (record["offset"], side)
            assert record["n"] > last.get((side, partition), -1), f"{name} repeats or reorders {record}"
            last[side, partition] = record["n"]
            offsets[int(partition)].append(record["n"])
    for reject in rejects(root):
        assert original(reject).decode() == f"bad {reject['offset']}"
        offsets[int(reject["source"].rsplit("/", 1)[1])].append(reject["offset"])
    for partition in range(partitions):
        assert sorted(offsets[partition]) == list(range(count))
        assert sorted(ids[partition]) == list(range(len(ids[partition])))
    # A draft that a kill has left goes with the partition's next commit.
    kept = sorted(path.suffix for path in Path(root).glob(".tailrace/group-*/*/*/*") if "~draft" not in path.name)
    assert kept == [".committed"] * partitions + [".manifest"] * partitions


def with_faults(**faults):
    """The shim's variables, in lower case."""
    variables = {f"FAULTS_{name.upper()}": str(value) for name, value in faults.items()}
    return {"LD_PRELOAD": str(BINARY.parent / "libfaults.so"), **variables}


def state_of(process):
    """T if it is stopped, and Z if it has ended."""
    return Path(f"/proc/{process.pid}/stat").read_text().split()[2]


class Site:
    """Each member is started on a `disk` of its own, a folder that may be wiped."""

    def __init__(self, tailrace, url):
        self.tailrace = tailrace
        self.url = url

    def start(self, arguments, disk="disk", env=None):
        words = f"{arguments} {BRISK} -o {self.url}{NAME} {OFFSETS} --state {disk}"
        return self.tailrace.start(words, env={**self.env, **(env or {})})

    def wipe(self, disk):
        shutil.rmtree(disk, ignore_errors=True)


class Folder(Site):
    env = {}  # noqa: RUF012

    def __init__(self, tailrace):
        super().__init__(tailrace, "out/")

    def fetch(self):
        return "out"

    def remove(self, name):
        Path("out", name).unlink()

    def write(self, name, data):
        Path("out", name).write_bytes(data)

    def start_to_freeze(self, arguments, before):
        """The member stops itself just before its first "upload", "commit" or "publish"."""
        calls = {"upload": "rename *.f+([0-9])", "commit": "rename *.manifest", "publish": "rename *.zst"}[before]
        return self.start(arguments, "frozen", with_faults(calls=calls, at=1, action="stop"))

    def has_frozen(self, member):
        return state_of(member) == "T"

    def thaw(self, member):
        member.signal(signal.SIGCONT)


class S3(Site):
    def __init__(self, tailrace, bucket, proxy):
        super().__init__(tailrace, bucket.url)
        self.env = bucket.env
        self.bucket = bucket
        self.proxy = proxy
        self.remove, self.write = bucket.remove, bucket.write

    def fetch(self):
        assert self.bucket.uploads() == []
        return self.bucket.download()

    def start_to_freeze(self, arguments, before):
        """The request of that step, or the one before the commit, is held, and reaches the server at the thaw."""
        kind, ending = {"upload": ("put", ".f"), "commit": ("put", ".manifest"), "publish": ("complete", ".zst")}[
            before
        ]
        self.hold = Hold()
        self.proxy.on(kind, self.hold, when=lambda request: ending in request.target)
        return self.start(arguments, "frozen", self.proxy.env)

    def has_frozen(self, member):
        if self.hold.reached.is_set():
            member.signal(signal.SIGSTOP)
        return state_of(member) == "T"

    def thaw(self, member):
        self.hold.released.set()
        member.signal(signal.SIGCONT)
