"""Power cuts on a real ext4 image. What is on the disk changes only with a sync, so there is a cut before each."""

import shutil
import tempfile
from pathlib import Path

import pytest

from .process import FINISHED, KILLED
from .rows import FULL, ROWS, for_each
from .scenarios import MAIN, SCENARIOS

pytestmark = pytest.mark.slow

SYNCS = "@(fsync|fdatasync|syncfs) *"


@pytest.fixture
def cuts(new_trial, new_disk, scratch):
    """Yields trials that have lost power before each sync in turn, and last after their end."""
    disk = new_disk()

    def set_up(scenario, *where, **how):
        trial = new_trial(scenario, *where, **how)
        # A sync of one file system must not save what is on the other.
        if "exdev" in scenario.faults:
            far = Path(tempfile.mkdtemp(dir=scratch), "done")
            far.mkdir()
            (trial.folder / "done").symlink_to(far)
        return trial

    def generate(scenario, synced_events=None, prepare=lambda _: None, **faults):
        count = len(set_up(scenario).calls(calls=SYNCS))
        for at in range(1, count + 2):
            trial = set_up(scenario, disk.path, feed=synced_events is None)
            trial.write(scenario.events[: synced_events or 0])
            disk.sync()
            prepare(trial)
            if synced_events is not None:
                trial.write(scenario.events[synced_events:], "ab")
            process = trial.run(calls=SYNCS, at=at, **faults)
            if trial.makes_the_same_calls:
                assert process.status in ((KILLED,) if at <= count else FINISHED), process
            assert process.status in (KILLED, *FINISHED), process
            disk.cut_power()
            trial.after_power_cut()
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


USUAL = (
    *("main", "conversion", "overwrite", "many-partitions", "link-fallback"),
    *("in-place-partitioned", "append-gzip", "follow-copytruncate", "follow-multiline", "watch-delete", "move-far"),
    *("after-move", "after-move-far", "after-compress"),
    *("xml-to-json-xz", "tar-gz", "bundles", "parquet"),
)


@for_each({name: row for name, row in ROWS.items() if name in USUAL or (FULL and not row.is_piped)})
def test_a_power_cut_at_any_sync_loses_nothing(cuts, scenario):
    for trial in cuts(scenario):
        trial.finish()


def test_no_position_is_committed_past_the_durable_input(cuts):
    for trial in cuts(GROWING, synced_events=5):
        finish_what_survived(trial)


def test_no_append_is_committed_past_the_durable_end_of_a_foreign_file(cuts):
    scenario = ROWS["append-gzip"]

    def write_anew(trial):
        (trial.folder / "out" / scenario.output).unlink()
        (trial.folder / "out" / scenario.output).write_bytes(scenario.foreign)

    for trial in cuts(scenario, prepare=write_anew):
        # The other program lost power too. Its records may be gone, but only if nothing has been put after them.
        if not trial.consumer.visible().get(scenario.output):
            assert trial.consumer.seen[scenario.output] == scenario.foreign
            trial.scenario, trial.consumer.seen = scenario.but(foreign=b""), {}
        trial.finish()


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


@pytest.mark.parametrize("name", ["pipe", "in-place-pipe"])
def test_a_power_cut_costs_a_pipe_only_what_was_not_committed(cuts, scratch, name):
    scenario = ROWS[name]
    boot_id = scratch / "boot-id"
    boot_id.write_text("another boot\n")
    landed = []
    for trial in cuts(scenario):
        trial.pipe.reader.read()
        assert trial.run(boot_id=boot_id).status in FINISHED
        landed.append(trial.published_count())
        trial.check(scenario.events[: landed[-1]])
    assert landed == sorted(landed)
    assert landed[-1] == len(scenario.events)
