"""What a job is made of, and the jobs that land finite input in whole files. rows.py gathers all of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from .events import Event, make_events, with_field
from .trial import Trial

# Calls for the shim to pick.
COMMIT = "fdatasync */ledger-wal"
AFTER_COMMIT = "rename */commit-*"
PUBLISH = "rename */f+([0-9]) *"

# One thread and a commit after each small block make the same calls in every run.
STEPWISE = ("--threads", "1", "--commit-interval", "0")


@dataclass(frozen=True)
class Scenario:
    output: str  # The template, below out/.
    partition_of: Callable[[Event], str]  # The name of an event's file, less its number and extensions.
    events: Sequence[Event]  # Each source is a file in in/, or - for a pipe.
    options: tuple[str, ...] = ()
    pace: tuple[str, ...] = STEPWISE
    block_size: int | None = 4096
    earlier_events: Sequence[Event] = ()  # Landed beforehand, in files that the run must replace.
    faults: dict = field(default_factory=dict)  # For the shim, in every run.
    input: str = "in"
    trial: type[Trial] = Trial
    kills_only: bool = False  # The other faults are left to a full sweep.

    @property
    def is_conversion(self):
        return "{" not in self.output and not {"--in-place", "append"} & set(self.options)

    @property
    def is_piped(self):
        return bool(self.events) and self.events[0].source == "-"

    def but(self, *options, **changes):
        return replace(self, **{"options": self.options + options} | changes)


def day_and_service(event):
    return f"day={event.fields['ts'][:10]}/service={event.fields['service']}"


def service(event):
    return event.fields["service"]


def source_stem(event):
    return PurePath(event.source).stem


def two_files(count):
    return make_events("in/a.jsonl", count) + make_events("in/b.jsonl", count // 2, first=count)


def with_late_key():
    """The last record comes after those from which the columns are learnt."""
    events = [Event("in/a.jsonl", seq + 1, f'{{"seq":{seq}}}', {"seq": seq}) for seq in range(6000)]
    events[7] = events[7]._replace(text="{", fields=None)
    return [*events[:-1], with_field(events[-1], late="yes")]


def with_long_record():
    events = make_events("in/a.jsonl", 40)
    events[20] = events[20]._replace(text="long" * 2000, fields=None)
    return events


FEW = two_files(48)
PIPED = make_events("-", 72)

MAIN = Scenario(
    "day={.ts:%F}/service={.service}/{id}.csv.zst",
    day_and_service,
    make_events("in/a.jsonl", 64, size=300) + make_events("in/b.jsonl", 24, first=64),
    ("--fields", "seq,ts,service,msg", "--roll-size", "3K"),
    block_size=6144,
)
ROLLING = Scenario("{id}.jsonl", lambda _: "", FEW, ("--roll-count", "30"))
CONVERSION = Scenario("all.csv.gz", lambda _: "all", FEW)
NUMBERED = Scenario("{.service}.jsonl", service, FEW, ("--roll-count", "20"))
PER_SOURCE = Scenario("{source.stem}.csv", source_stem, FEW)
PIPE = Scenario("{.service}/{id}.jsonl.gz", service, PIPED, ("--input-format", "jsonl", "--roll-count", "30"))
PIPE_CONVERSION = Scenario("all.jsonl", lambda _: "all", PIPED, ("--input-format", "jsonl"))
OVERWRITE = ("--if-exists", "overwrite")
EARLIER = make_events("in/a.jsonl", 20, first=1000, bad_every=0)

SCENARIOS = {
    "main": MAIN,
    "conversion": CONVERSION,
    "late-key": Scenario("all.csv", lambda _: "all", with_late_key(), block_size=32768),
    "numbered": NUMBERED,
    "overwrite": NUMBERED.but(*OVERWRITE, earlier_events=EARLIER),
    "per-source": PER_SOURCE,
    "per-source-overwrite": PER_SOURCE.but(*OVERWRITE, earlier_events=EARLIER),
    "state-apart": ROLLING.but("--state", "state"),
    "pipe": PIPE,
    "state-apart-conversion": CONVERSION.but("--state", "state"),
    "pipe-conversion": PIPE_CONVERSION,
    "long-record": ROLLING.but("--max-record", "1K", events=with_long_record(), block_size=2048),
    "many-partitions": Scenario("{.seq}x/{id}.jsonl", lambda event: f"{event.fields['seq']}x", FEW[:24]),
    "link-fallback": ROLLING.but(faults={"no_noreplace": 1}),
}
