"""Inputs that are moved or deleted once they have landed."""

import os

from .audit import data_files, records_in, rejects_in
from .events import as_bytes, by_source, make_events
from .live import LiveTrial
from .scenarios import Scenario, source_stem
from .trial import Trial

REUSED = "in/a.jsonl"


class TidyTrial(Trial):
    """Before each run, another file arrives under the name of the first input if that is gone."""

    def feed(self):
        super().feed()
        self.arrivals = list(by_source(self.scenario.events).values())

    def start(self, *options, **faults):
        if not (self.folder / REUSED).exists():
            self.arrivals.append(make_events(REUSED, 2, first=100 * len(self.arrivals)))
            self.write(self.arrivals[-1])
            self.sync_input()
        return super().start(*options, **faults)

    def contents(self, folder, pattern="*"):
        return sorted(path.read_bytes() for path in (self.folder / folder).glob(pattern))

    def look(self):
        self.check_inputs(self.consumer.published())

    def after_power_cut(self):
        self.check_inputs(self.consumer.visible().items())

    def check_inputs(self, files):
        landed = {record for file in data_files(files) for record in records_in(*file)}
        landed |= {original for _, _, original in rejects_in(files)}
        waiting = self.contents("in", "[!.]*")
        kept = self.contents("in") + self.contents("done", "[!.]*")
        for events in self.arrivals:
            content = as_bytes(events)
            assert content in waiting or {event.text for event in events} <= landed, "an input went too early"
            assert content in kept or "--delete-input" in self.scenario.options, "an input is in neither folder"

    def check(self, events=None):
        super().check([event for events in self.arrivals for event in events])
        assert not os.listdir(self.folder / "in"), "inputs are left"
        if "--move-input-to" in self.scenario.options:
            assert self.contents("done") == sorted(map(as_bytes, self.arrivals)), "inputs were not moved once each"


class WatchTrial(TidyTrial, LiveTrial):
    def has_all_landed(self):
        return not os.listdir(self.folder / "in")


EVENTS = make_events("in/a.jsonl", 4, bad_every=3) + make_events("in/b.jsonl", 2, first=4)
MOVE = ("--move-input-to", "done")
FAR = {"exdev": "* */in/* */done/*"}
ONCE = Scenario("{id}.jsonl", lambda _: "", EVENTS, ("--roll-count", "4"), trial=TidyTrial, kills_only=True)
WATCH = ONCE.but(
    options=("--watch", "--settle", "10ms"), output="{source.stem}.jsonl", partition_of=source_stem, trial=WatchTrial
)

SCENARIOS = {
    "watch-move": WATCH.but(*MOVE),
    "watch-move-far": WATCH.but(*MOVE, faults=FAR),
    "watch-delete": WATCH.but("--delete-input", "--roll-time", "10ms", output="{id}.jsonl", partition_of=lambda _: ""),
    "move-far": ONCE.but(*MOVE, faults=FAR, kills_only=False),
    "move-link-fallback": ONCE.but(*MOVE, faults={"no_noreplace": 1}),
}
