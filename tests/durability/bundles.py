"""Jobs of bundles, as examples/bundles.c runs them: a bundle for each input, and then one finalising."""

import re
import subprocess
from dataclasses import dataclass

from .audit import records_in, rejects_in
from .consumer import natural
from .events import as_bytes, make_events
from .process import BUILD, Process
from .scenarios import Scenario, service
from .trial import Trial

SHARD = re.compile(r"(?P<partition>.*?)-?(?P<shard>\d+)-of-(?P<shards>\d+)\.jsonl")
# What a sink does inside its own state is swept in the sink's rows.
OUTSIDE_THE_SINKS = "@(!(read *|*/bundles/+([0-9a-f])?(/*))|@(rename|link|unlink) *.tmp*)"


class BundlesTrial(Trial):
    makes_the_same_calls = False

    def __init__(self, scenario, folder, takes=False, feed=True):
        super().__init__(scenario, folder, takes, feed)
        if scenario.replaced:
            (folder / "out").mkdir()
            (folder / "out" / scenario.replaced).write_bytes(as_bytes(make_events("old", 2, first=900)))
            self.consumer.stale = self.consumer.visible()

    def start(self, *options, **faults):
        scenario = self.scenario
        inputs = sorted({event.source for event in scenario.events})
        arguments = ["job", f"out/{scenario.output}", "input-format=jsonl", "threads=1", *scenario.options, *inputs]
        faults = scenario.faults | {"calls": OUTSIDE_THE_SINKS} | faults
        return Process(arguments, self.folder, subprocess.DEVNULL, program=[BUILD / "example_bundles"], **faults)

    def check(self, events=None):
        scenario, files = self.scenario, self.consumer.published()
        found, wanted, names = {}, {}, {}
        for name, content in sorted(files, key=lambda file: natural(file[0])):
            if shard := SHARD.fullmatch(name):
                names.setdefault(shard["partition"], []).append((int(shard["shard"]), int(shard["shards"])))
                found.setdefault(shard["partition"], []).extend(records_in(name, content) if content else [])
            else:
                assert name.startswith("_rejects/") or name == "_SUCCESS", f"{name} is a stray file"
        for event in scenario.events:
            if event.fields is not None:
                wanted.setdefault(scenario.partition_of(event), []).append(event.text)
        assert found == wanted, "records are missing, repeated or out of order"
        for shards in names.values():
            assert shards == [(index, scenario.shards) for index in range(scenario.shards)], "files are missing"
        bad = [event.text for event in scenario.events if event.fields is None]
        assert sorted(original for _, _, original in rejects_in(files)) == sorted(bad)
        left = [path.name for path in self.folder.glob("out/.tailrace/**/*") if path.is_file()]
        assert left == ["moves"], "unfinished files are left"


@dataclass(frozen=True)
class Bundles(Scenario):
    shards: int = 2
    replaced: str | None = None  # A file that is there before.
    trial: type[Trial] = BundlesTrial


EVENTS = make_events("in/a.jsonl", 12, bad_every=7) + make_events("in/b.jsonl", 12, first=12, bad_every=0)

SCENARIOS = {
    "bundles": Bundles("{.service}-{shard}-of-{shards}.jsonl", service, EVENTS),
    "bundles-padded-overwrite": Bundles(
        "{shard}-of-{shards}.jsonl",
        lambda _: "",
        EVENTS[12:],
        ("shards=2", "if-exists=overwrite"),
        replaced="0-of-2.jsonl",
        faults={"no_noreplace": 1},
        kills_only=True,
    ),
}
