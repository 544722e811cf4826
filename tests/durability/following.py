"""--follow, with a log that is written and rotated whenever tailrace is not running."""

import gzip
import itertools
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .audit import records_in
from .events import Event
from .live import ROLL, LiveTrial
from .scenarios import Scenario
from .trial import Trial

LOG = "in/app.log"


def shift(log, suffix=""):
    """Frees the name of the newest generation, and returns it."""
    names = [Path(f"{log}.{number}{suffix}") for number in range(1, 10)]
    for newer, older in reversed(list(itertools.pairwise(names))):
        if newer.exists():
            newer.rename(older)
    return names[0]


def rename(log):
    log.rename(shift(log))


def copy_and_truncate(log):
    shutil.copyfile(log, shift(log))
    log.write_bytes(b"")


def rename_and_compress(log):
    shift(log, ".gz").write_bytes(gzip.compress(log.read_bytes()))
    log.unlink()


class FollowTrial(LiveTrial):
    def feed(self):
        self.events = []
        self.add_records(4)
        assert self.see_through(super().start()).status == 0

    def add(self, text):
        with open(self.folder / LOG, "a") as log:
            log.write(text)
        self.sync_input()

    def new_event(self, rest=""):
        number = len(self.events) + 1
        self.events.append(Event(LOG, number, f"record {number}{rest}", {}))
        return self.events[-1]

    def add_records(self, count):
        self.add("".join(f"{self.new_event().text}\n" for _ in range(count)))

    def start(self, *options, **faults):
        self.add_records(2)
        self.scenario.rotate(self.folder / LOG)
        self.add_records(2)
        return super().start(*options, **faults)

    def has_all_landed(self):
        self.consumer.look()
        return sum(len(records_in(*file)) for file in self.consumer.sightings) >= len(self.events)

    def check(self, events=None):
        super().check(self.events)


class MultilineTrial(FollowTrial):
    """The log always ends inside a record, which is held back, and which each rotation therefore cuts in two."""

    def add_records(self, count):
        if not self.events:
            self.add("record 1\n at one\n")
        for _ in range(count):
            number = self.new_event("| at one| at two").line
            self.add(f" at two\nrecord {number + 1}\n at one\n")


class StartAtEndTrial(FollowTrial):
    """The first start is the first that has committed. Only then does the log grow."""

    def feed(self):
        self.events = []
        self.add("from before\n" * 3)

    def start(self, *options, **faults):
        return (super() if self.commits() else super(FollowTrial, self)).start(*options, **faults)

    def has_all_landed(self):
        if not self.events and self.commits():
            self.add_records(4)
        return self.events and super().has_all_landed()


@dataclass(frozen=True)
class Following(Scenario):
    rotate: Callable[[Path], None] = rename
    input: str = LOG
    trial: type[Trial] = FollowTrial
    kills_only: bool = True


FOLLOW = Following("{id}.log", lambda _: "", (), ("--follow", *ROLL))
MULTILINE = FOLLOW.but(
    "--multiline-start", "^record", "--multiline-join", "|", "--multiline-timeout", "1h", trial=MultilineTrial
)

SCENARIOS = {
    "follow-rename": FOLLOW,
    "follow-copytruncate": FOLLOW.but(rotate=copy_and_truncate),
    "follow-compress": FOLLOW.but(rotate=rename_and_compress, input="in"),
    "follow-multiline": MULTILINE,
    "follow-multiline-compress": MULTILINE.but(rotate=rename_and_compress),
    "start-end": FOLLOW.but("--start", "end", trial=StartAtEndTrial),
}
