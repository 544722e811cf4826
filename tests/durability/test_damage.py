"""Damaged state is survived or refused. It is never taken for a fresh start, and never published."""

import os
import shutil
import signal

import pytest

from .events import make_events
from .process import FINISHED
from .scenarios import AFTER_COMMIT, CONVERSION, MAIN, PIPE, PUBLISH, ROLLING

# Large enough that an open file has bytes in the stage, beside those that wait in the spill.
PLAIN = ROLLING.but(events=make_events("in/a.jsonl", 2400), options=("--roll-count", "1000"), block_size=16384)
COMPRESSED = MAIN.but(options=("--roll-size", "8K"))


def zero(path):
    path.write_bytes(bytes(path.stat().st_size))


def zero_end(path):
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))


HARMS = {
    "halved": lambda path: os.truncate(path, path.stat().st_size // 2),
    "emptied": lambda path: os.truncate(path, 0),
    "zeroed": zero,
    "half-zeroed": zero_end,
    "removed": os.unlink,
}
every_harm = pytest.mark.parametrize("harm", HARMS.values(), ids=HARMS)


def assert_refused(process):
    assert process.status == 1, process
    assert "the state is damaged" in process.said
    assert "to start afresh" in process.said


def assert_recovers_or_refuses(trial):
    for _ in range(2):
        process = trial.run()
        if process.status in FINISHED:
            trial.check()
            return
        assert_refused(process)
    trial.published_count()


@every_harm
@pytest.mark.parametrize("name", ["ledger", "ledger-wal", "ledger-shm"])
@pytest.mark.parametrize("commits", [1, 4])
def test_a_damaged_ledger_of_a_killed_run_never_repeats_records(new_trial, harm, name, commits):
    trial = new_trial(MAIN, takes=True)
    trial.crash(AFTER_COMMIT, commits)
    harm(*trial.stage_files(name))
    assert_recovers_or_refuses(trial)


@every_harm
@pytest.mark.parametrize("options", [(), ("--state", "state")], ids=["in-root", "apart"])
def test_a_damaged_ledger_of_a_finished_run_is_refused(new_trial, harm, options):
    trial = new_trial(ROLLING.but(*options), takes=True)
    trial.finish()
    harm(*(trial.folder.glob("state/*/ledger") if options else trial.stage_files("ledger")))
    for _ in range(2):
        assert_refused(trial.run())
    trial.check()


def test_a_forgotten_state_option_is_not_a_fresh_start(new_trial):
    trial = new_trial(ROLLING, takes=True)
    assert trial.run("--state", "state").status == 3
    process = trial.run()
    assert_refused(process)
    assert "--state" in process.said
    trial.check()


def test_a_ledger_from_an_older_backup_is_refused(new_trial):
    trial = new_trial(ROLLING, takes=True)
    trial.finish()
    (ledger,) = trial.stage_files("ledger")
    backup = ledger.read_bytes()
    trial.write(make_events("in/c.jsonl", 5, first=500))
    trial.run()
    ledger.write_bytes(backup)
    assert_refused(trial.run())


def test_the_repair_that_the_message_names_works(new_trial):
    trial = new_trial(CONVERSION)
    trial.crash(AFTER_COMMIT, 2)
    (ledger,) = trial.stage_files("ledger")
    ledger.unlink()
    process = trial.run()
    assert_refused(process)
    assert str(ledger.parent.relative_to(trial.folder)) in process.said
    shutil.rmtree(ledger.parent)
    trial.finish()


@every_harm
@pytest.mark.parametrize(("scenario", "commits"), [(COMPRESSED, 2), (PLAIN, 5)], ids=["compressed", "plain"])
def test_a_damaged_open_file_is_never_published(new_trial, harm, scenario, commits):
    """No file is sealed yet. One that is sealed and gone counts as published."""
    first = new_trial(scenario)
    first.crash(AFTER_COMMIT, commits)
    assert len(first.stage_files("f*")) >= 3
    for index in range(len(first.stage_files("f*"))):
        trial = new_trial(scenario)
        trial.crash(AFTER_COMMIT, commits)
        harm(trial.stage_files("f*")[index])
        assert_recovers_or_refuses(trial)


@pytest.mark.parametrize("harm", ["halved", "emptied", "zeroed", "half-zeroed"])
def test_a_damaged_sealed_file_is_never_published(new_trial, harm):
    trial = new_trial(ROLLING)
    trial.crash(PUBLISH, 1)
    HARMS[harm](*trial.stage_files("f1"))
    assert_refused(trial.run())
    assert not trial.consumer.sightings


@pytest.mark.parametrize("harm", ["removed", "moved", "emptied"])
def test_a_file_that_goes_while_it_is_written_fails_the_run(new_trial, harm):
    trial = new_trial(PLAIN)
    process = trial.start_and_stop(AFTER_COMMIT, 5)
    (staged,) = trial.stage_files("f1")
    (HARMS | {"moved": lambda path: path.rename(trial.folder / "moved")})[harm](staged)
    assert_refused(process.send(signal.SIGCONT).wait())
    assert_recovers_or_refuses(trial)


def test_a_sealed_file_that_goes_before_it_is_published_fails_the_run(new_trial):
    trial = new_trial(ROLLING)
    process = trial.start_and_stop(PUBLISH, 1)
    os.unlink(*trial.stage_files("f1"))
    assert process.send(signal.SIGCONT).wait().status == 1
    assert "out/0.jsonl" in process.said


def test_a_root_that_goes_during_the_run_fails_it(new_trial):
    trial = new_trial(PLAIN)
    process = trial.start_and_stop(AFTER_COMMIT, 2)
    shutil.rmtree(trial.folder / "out")
    assert process.send(signal.SIGCONT).wait().status == 1
    trial.finish()


@pytest.mark.parametrize("harm", ["emptied", "removed"])
def test_a_lost_spool_is_reported(new_trial, harm):
    trial = new_trial(PIPE)
    trial.crash(AFTER_COMMIT, 1)
    HARMS[harm](*trial.stage_files("spool-*"))
    process = trial.run()
    assert "is lost" in process.said
