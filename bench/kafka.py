"""A topic to zstd files, beside kcat reading it to nowhere. The broker is on the same cores as both."""

import atexit
import itertools
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bench import output, records
from bench.case import Case, Job
from bench.checks import SameBytes
from bench.datasets import Dataset
from bench.tools import Command, Sample, Tailrace
from tests.support.kafka_broker import KafkaBroker

TOPIC = "events"
PARTITIONS = 12
# On its defaults kcat sleeps whenever its queue is full, and at the end of each partition.
UNHURRIED = ["queued.max.messages.kbytes=2097151", "queued.min.messages=10000000", "fetch.wait.max.ms=10"]
_groups = itertools.count()


@dataclass(frozen=True)
class Served:
    address: str
    count: int


@cache
def serve(name: str) -> Served:
    """Start a broker, and give each partition the next share of the file's lines."""
    folder = Path("kafka")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    broker = KafkaBroker(folder, ("-Xmx768m",))
    atexit.register(shutil.rmtree, broker.folder)
    atexit.register(broker.stop)
    broker.start()
    broker.tool("TopicCommand", "--create", "--topic", TOPIC, "--partitions", str(PARTITIONS))
    with open(name, "rb") as file:
        count = sum(1 for _ in file)
        file.seek(0)
        for partition in range(PARTITIONS):
            share = b"".join(itertools.islice(file, -(-count // PARTITIONS)))
            producer = ["kcat", "-P", "-b", broker.address, "-t", TOPIC, "-p", str(partition), "-X", "max.in.flight=1"]
            subprocess.run(producer, input=share, check=True)
    return Served(broker.address, count)


@dataclass(frozen=True)
class Topic(Dataset):
    def prepare(self, scale: float) -> None:
        super().prepare(scale)
        serve(self.name)


@dataclass(frozen=True)
class Member:
    """Each run is a new group's."""

    data: Topic
    extension: str
    name: str = "tailrace"

    @property
    def options(self) -> list[str]:
        return ["--stop-at-end", "-o", f"{output.OUT}/{{partition}}-{{id}}.{self.extension}"]

    def __str__(self) -> str:
        return str(Tailrace(["run", f"kafka://BROKER/{TOPIC}", "--group", "GROUP", *self.options]))

    def run(self) -> Sample:
        url = f"kafka://{serve(self.data.name).address}/{TOPIC}"
        return Tailrace(["run", url, "--group", f"bench-{next(_groups)}", *self.options]).run()


@dataclass(frozen=True)
class Kcat:
    data: Topic
    name: str = "kcat"

    def run(self) -> Sample:
        served = serve(self.data.name)
        settings = " ".join(f"-X {setting}" for setting in UNHURRIED)
        reader = f"kcat -C -q -b {served.address} -t {TOPIC} -o beginning -c {served.count} {settings}"
        return Command(self.name, f"sh -c '{reader} > /dev/null'").run()


EVENTS = Topic("events.jsonl", records.event_json, 2_000_000)


def case(name: str, work: str, extension: str) -> Case:
    check = SameBytes(EVENTS.name, compressed=True)
    job = Job(EVENTS, Member(EVENTS, extension), [Kcat(EVENTS)], check, other_checks={"kcat": None})
    return Case(name, work, job, floor=0.8, goal=1.0, memory_mib=128)


KAFKA = [
    case("kafka-lines", "12 partitions to zstd, as lines", "log.zst"),
    case("kafka-json", "12 partitions to zstd, checked as JSON", "jsonl.zst"),
]
