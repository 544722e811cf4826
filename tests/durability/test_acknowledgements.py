"""examples/source.c in the sweep. Whatever breaks, it prints each record, and starts where its last commit ended."""

import errno
import json

import pytest
from support.files import original, rejects

from .events import make_events
from .process import FINISHED, KILLED, Process
from .scenarios import AFTER_COMMIT, Scenario
from .test_power_loss import cuts  # noqa: F401
from .test_sweep import WRITES, fail_with, sweep  # noqa: F401
from .trial import Trial


class SourceTrial(Trial):
    makes_the_same_calls = False  # Its thread commits whenever it finds acknowledgements.
    program = None

    def feed(self):
        super().feed()
        self.runs = []

    def start(self, *options, **faults):
        arguments = ["input=in", "state=state", "commit-interval=0", *self.scenario.options, *options]
        command = ("sh", "-c", 'exec "$0" "$@" >&2', self.program)
        return Process(arguments, self.folder, block_size=self.scenario.block_size, program=command, **faults)

    def see_through(self, process):
        lines = process.wait().said.splitlines()
        self.runs.append([json.loads(line)["seq"] for line in lines if line.startswith("{")])
        return process

    def look(self):
        printed = {seq for run in self.runs for seq in run}
        for event in self.scenario.events:
            is_waiting = (self.folder / event.source).exists()
            assert is_waiting or not event.fields or event.fields["seq"] in printed, "an input went too early"

    def check(self, events=None):
        events = self.scenario.events
        assert {seq for run in self.runs for seq in run} == {event.fields["seq"] for event in events if event.fields}
        assert all(run == sorted(set(run)) for run in self.runs), "a run repeated a record"
        bad = {event.text.encode() for event in events if not event.fields}
        assert {original(each) for each in rejects(self.folder / "state")} == bad
        if "move-input-to=done" in self.scenario.options:
            assert sorted(path.name for path in self.folder.glob("done/*")) == ["a.jsonl", "b.jsonl"]
        assert self.see_through(self.start()).status == 0
        assert not self.runs[-1], "acknowledged records came again"


EVENTS = make_events("in/a.jsonl", 24, bad_every=10) + make_events("in/b.jsonl", 6, first=24)
EVENTS[3] = EVENTS[3]._replace(text="long" * 500, fields=None)


@pytest.fixture(params=[(), pytest.param(("move-input-to=done",), marks=pytest.mark.slow)], ids=["stay", "move"])
def scenario(request, installed):
    class Example(SourceTrial):
        program = installed.program("examples/source.c")

    return Scenario("{id}", lambda _: "", EVENTS, ("max-record=1K", *request.param), block_size=1024, trial=Example)


@pytest.mark.parametrize(("action", "which"), [("die", {}), ("tear", {"calls": WRITES})], ids=["kill", "tear"])
def test_a_kill_at_any_call_of_a_source_loses_nothing(sweep, scenario, action, which):  # noqa: F811
    def die(trial, faults):
        assert trial.run(action=action, **faults).status in (KILLED, *FINISHED)

    sweep(scenario, die, takes=False, **which)


@pytest.mark.parametrize("number", [errno.EIO, errno.ENOSPC])
def test_an_error_at_any_call_of_a_source_is_reported_and_loses_nothing(sweep, scenario, number):  # noqa: F811
    sweep(scenario, fail_with(number), takes=False)


@pytest.mark.slow
def test_a_power_cut_at_any_sync_of_a_source_loses_nothing(cuts, scenario):  # noqa: F811
    for trial in cuts(scenario):
        trial.finish()


def test_a_killed_source_does_not_start_over(new_trial, scenario):
    trial = new_trial(scenario)
    assert trial.run("rate=100", calls=AFTER_COMMIT, at=3, action="die").status == KILLED
    trial.finish()
    assert trial.runs[0][0] == 0
    assert 0 not in trial.runs[1]
