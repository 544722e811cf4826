"""Power cuts on a real ext4 image. What is on the disk changes only with a sync, so there is a cut before each."""

import shutil

import pytest

from .process import FINISHED, KILLED
from .scenarios import MAIN, PIPE, SCENARIOS

pytestmark = pytest.mark.slow

SYNCS = "@(fsync|fdatasync|syncfs) *"


@pytest.fixture
def cuts(new_trial, new_disk):
    """Yields trials that have lost power before each sync in turn, and last after their end."""
    disk = new_disk()

    def generate(scenario, synced_events=None, **faults):
        count = len(new_trial(scenario).calls(calls=SYNCS))
        for at in range(1, count + 2):
            trial = new_trial(scenario, disk.path, feed=synced_events is None)
            trial.write(scenario.events[: synced_events or 0])
            disk.sync()
            if synced_events is not None:
                trial.write(scenario.events[synced_events:], "ab")
            process = trial.run(calls=SYNCS, at=at, **faults)
            assert process.status in ((KILLED,) if at <= count else FINISHED), process
            disk.cut_power()
            yield trial
            shutil.rmtree(trial.folder)

    return generate


def finish_what_survived(trial):
    """The writer of the input lost power too. Nothing may have landed that the input no longer holds."""
    survived = (trial.folder / "in/a.jsonl").read_bytes().count(b"\n")
    trial.finish(trial.scenario.events[:survived])
    trial.write(trial.scenario.events[survived:], "ab")
    trial.finish()


GROWING = SCENARIOS["state-apart"].but(events=MAIN.events[:40])


@pytest.mark.parametrize("name", ["main", "conversion", "overwrite", "many-partitions", "link-fallback"])
def test_a_power_cut_at_any_sync_loses_nothing(cuts, name):
    for trial in cuts(SCENARIOS[name]):
        trial.finish()


def test_no_position_is_committed_past_the_durable_input(cuts):
    for trial in cuts(GROWING, synced_events=5):
        finish_what_survived(trial)


@pytest.mark.parametrize(
    "dropped",
    ["fsync */f+([0-9])", "fdatasync */ledger-wal"],
    ids=["staged-files", "ledger"],
)
def test_the_check_fails_without_the_syncs_of(cuts, dropped):
    with pytest.raises(AssertionError, match=r"damaged|record|files"):
        for trial in cuts(MAIN, drop_syncs=dropped):
            trial.finish()


def test_the_check_fails_without_the_syncs_of_the_input(cuts):
    with pytest.raises(AssertionError, match="record"):
        for trial in cuts(GROWING, synced_events=5, drop_syncs="fsync */in/*"):
            finish_what_survived(trial)


def test_a_power_cut_costs_a_pipe_only_what_was_not_committed(cuts, scratch):
    boot_id = scratch / "boot-id"
    boot_id.write_text("another boot\n")
    landed = []
    for trial in cuts(PIPE):
        trial.pipe.reader.read()
        assert trial.run(boot_id=boot_id).status in FINISHED
        landed.append(trial.published_count())
        trial.check(PIPE.events[: landed[-1]])
    assert landed == sorted(landed)
    assert landed[-1] == len(PIPE.events)
