"""Uploads to SeaweedFS on loopback, beside rclone. Both come from conda-forge, and share the cores with the server."""

import atexit
import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bench import output, records
from bench.case import Case, Job
from bench.cases import LOG
from bench.checks import SameBytes
from bench.datasets import Folder
from bench.tools import ROOT, Sample, Tailrace, execute, time_until_synced
from tests.support.s3_server import S3Server, client_environment, conda_program

SMALL = Folder("small", records.hundred_lines, 2000)
REMOTE = "server:lake/out"
# As many connections and as large parts as tailrace has, and no pass for a checksum of the whole file.
FASTEST = "--s3-chunk-size 16M --s3-upload-concurrency 8 --transfers 8 --s3-disable-checksum --s3-no-check-bucket"


@cache
def server() -> S3Server:
    os.environ.setdefault("TAILRACE_INTEROP", str(ROOT / "build" / "interop"))
    folder = Path(tempfile.mkdtemp(prefix="seaweedfs-", dir=".")).resolve()
    atexit.register(shutil.rmtree, folder)
    started = S3Server(folder)
    atexit.register(started.stop)
    os.environ.update(client_environment(started.endpoint, folder))
    remote = {"TYPE": "s3", "PROVIDER": "SeaweedFS", "ENV_AUTH": "true", "ENDPOINT": started.endpoint}
    os.environ.update({f"RCLONE_CONFIG_SERVER_{key}": value for key, value in remote.items()}, RCLONE_CONFIG=os.devnull)
    rclone("mkdir server:lake")
    # A new server holds its second write back for some seconds.
    for number in range(2):
        rclone(f"copyto {started.log} server:lake/ready-{number}")
    return started


@cache
def rclone_program() -> str:
    return conda_program("rclone", "rclone")


def rclone(line: str) -> None:
    execute([rclone_program(), *shlex.split(line)], None)


@contextmanager
def fetched_afterwards() -> Iterator[None]:
    """The objects end up in the output folder, where they are checked."""
    server()
    try:
        yield
    finally:
        rclone(f"move {REMOTE} {output.OUT} --transfers 8")


@dataclass(frozen=True)
class TailraceUploading(Tailrace):
    def run(self) -> Sample:
        with fetched_afterwards():
            shutil.rmtree(os.environ["XDG_STATE_HOME"], ignore_errors=True)
            return super().run()


@dataclass(frozen=True)
class Rclone:
    source: str
    name: str = "rclone"

    def run(self) -> Sample:
        with fetched_afterwards():
            return time_until_synced(lambda: rclone(f"copy {self.source} {REMOTE} {FASTEST}"))


S3 = [
    Case(
        name,
        work,
        Job(
            data,
            TailraceUploading(["run", data.name, "-o", *shlex.split(f"s3://lake/out/{template}")]),
            [Rclone(data.name)],
            SameBytes(data.name),
        ),
        floor=1.0,
        memory_mib=128,
    )
    for name, work, data, template in [
        ("S3-large", "Access log to S3, rolled at 128M", LOG, "{id}.log"),
        ("S3-small", "2,000 files to an object each", SMALL, "{source}"),
        ("S3-overwrite", "The same, by one request each", SMALL, "{source} --if-exists overwrite"),
    ]
]
