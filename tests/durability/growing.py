"""Files that grow under their final names: --in-place, and --if-exists append."""

import gzip
from dataclasses import dataclass

from .audit import records_in
from .consumer import Consumer, natural
from .events import as_bytes, make_events
from .scenarios import Scenario, service
from .trial import Trial


class Follower(Consumer):
    """Reads as tail -F does. What it has seen of a file must stay the start of that file. Rejects do not grow."""

    def __init__(self, root):
        super().__init__(root, store=None, takes=False)
        self.seen = {}

    def look(self):
        files = self.visible()
        for name, content in self.seen.items():
            assert name in files, f"{name} has vanished"
            assert files[name].startswith(content), f"{name} was cut back or changed"
            assert files[name] == content or not name.startswith("_rejects/"), f"{name} has grown"
        self.seen = files

    def published(self):
        self.look()
        return sorted(self.seen.items(), key=lambda file: natural(file[0]))


class GrowingTrial(Trial):
    def __init__(self, scenario, folder, takes=False, feed=True):
        super().__init__(scenario, folder, feed=feed)
        self.consumer = Follower(folder / "out")
        if scenario.foreign:
            (folder / "out").mkdir()
            (folder / "out" / scenario.output).write_bytes(scenario.foreign)
            self.consumer.look()

    def run(self, *options, **faults):
        before = self.consumer.seen
        process = super().run(*options, **faults)
        # Only a kill inside a write may leave a part of a record, until the next run.
        if faults.get("action") != "tear":
            for name, content in self.consumer.seen.items() - before.items():
                assert name.startswith("_rejects/") or records_in(name, content)
        return process

    def check(self, events=None):
        events = self.scenario.events if events is None else events
        super().check([*(FOREIGN if self.scenario.foreign else ()), *events])


@dataclass(frozen=True)
class Growing(Scenario):
    foreign: bytes = b""  # What another program has written to the output: the events FOREIGN.
    block_size: int = 1024
    trial: type[Trial] = GrowingTrial
    kills_only: bool = True


FOREIGN = make_events("another program", 3, first=1000, bad_every=0)
EVENTS = make_events("in/a.jsonl", 20, bad_every=13)
IN_PLACE = Growing("all.jsonl", lambda _: "all", EVENTS, ("--in-place",))
APPEND = IN_PLACE.but(options=("--if-exists", "append"))

SCENARIOS = {
    "in-place": IN_PLACE.but(kills_only=False),
    "in-place-gzip": IN_PLACE.but(output="all.csv.gz"),
    "in-place-partitioned": IN_PLACE.but(output="{.service}/all.csv", partition_of=lambda e: f"{service(e)}/all"),
    "in-place-rolling": IN_PLACE.but("--roll-count", "6", output="{id}.jsonl", partition_of=lambda _: ""),
    "in-place-numbered": IN_PLACE.but("--roll-count", "6", output="{.service}.jsonl", partition_of=service),
    "in-place-pipe": IN_PLACE.but("--input-format", "jsonl", events=make_events("-", 20, bad_every=13)),
    "append-to-unended-line": APPEND.but(foreign=as_bytes(FOREIGN)[:-1]),
    "append-gzip": APPEND.but(output="all.jsonl.gz", foreign=gzip.compress(as_bytes(FOREIGN))),
}
