"""A full disk pauses a pipe and fails a run over files. Neither loses a record."""

import signal

import pytest

from .events import as_bytes, make_events
from .scenarios import PIPE, ROLLING

PAUSING = "pausing until there is room"
RESUMING = "there is room again"

LONG_PIPE = PIPE.but(events=make_events("-", 400))
LONG_FILE = ROLLING.but(events=make_events("in/a.jsonl", 8000), options=("--roll-count", "500"), block_size=65536)


def start_and_feed_some(trial, *options, **faults):
    """Returns the process, and the rest of the input, which begins within a record."""
    data = as_bytes(trial.scenario.events)
    process = trial.start(*options, **faults)
    trial.pipe.write(data[:10000])
    return process.wait_for(lambda: trial.commits() > 0), data[10000:]


def assert_resumes(trial, process):
    trial.pipe.end()
    assert process.wait().status == 3, process
    assert (process.said.count(PAUSING), process.said.count(RESUMING)) == (1, 1), process
    trial.check()


@pytest.mark.parametrize("threads", ["1", "2"])
@pytest.mark.parametrize(
    "full", ["* */out/*", "write */f+([0-9])", "* */state/*"], ids=["output", "staged-files", "state"]
)
def test_a_pipe_pauses_says_so_once_and_resumes_unaided(new_trial, scratch, full, threads):
    trial = new_trial(
        LONG_PIPE.but("--state", "state", pace=("--threads", threads, "--commit-interval", "0")), feed=False
    )
    flag, log = scratch / "full", scratch / "log"
    process, rest = start_and_feed_some(trial, calls=full, full_while=flag, log=log)
    flag.touch()
    trial.pipe.write(rest)
    process.wait_for(lambda: PAUSING in process.said)
    tried = log.stat().st_size
    process.wait_for(lambda: log.stat().st_size > tried)
    flag.unlink()
    assert_resumes(trial, process)


def test_a_pipe_that_starts_on_a_full_disk_waits_for_room(new_trial, scratch):
    trial = new_trial(PIPE)
    flag = scratch / "full"
    flag.touch()
    process = trial.start(full_while=flag)
    process.wait_for(lambda: PAUSING in process.said)
    flag.unlink()
    assert_resumes(trial, process)


def test_a_paused_run_can_be_stopped_and_loses_nothing(new_trial, scratch):
    trial = new_trial(LONG_PIPE, feed=False)
    flag = scratch / "full"
    process, rest = start_and_feed_some(trial, calls="write *", full_while=flag)
    flag.touch()
    trial.pipe.write(rest)
    process.wait_for(lambda: PAUSING in process.said)
    assert process.send(signal.SIGTERM).wait().status == 1
    assert "No space left on device" in process.said
    trial.pipe.end()
    trial.finish()


def place(new_trial, disk, volume, scenario, **how):
    if volume == "output":
        return new_trial(scenario, disk.path, **how)
    return new_trial(scenario.but("--state", str(disk.path / "state")), **how)


@pytest.mark.parametrize("volume", ["output", "state"])
def test_a_pipe_outlasts_a_file_system_that_is_really_full(new_trial, new_disk, volume):
    disk = new_disk()
    trial = place(new_trial, disk, volume, LONG_PIPE, feed=False)
    process, rest = start_and_feed_some(trial)
    ballast = disk.fill()
    trial.pipe.write(rest)
    process.wait_for(lambda: PAUSING in process.said)
    ballast.unlink()
    disk.sync()
    trial.pipe.end()
    # Going back to the last commit frees some room, so the run may have paused more than once.
    assert process.wait().status == 3, process
    assert RESUMING in process.said
    trial.check()


@pytest.mark.parametrize("room", [0, 20_000, 100_000])
@pytest.mark.parametrize("volume", ["output", "state"])
def test_files_fail_on_a_file_system_that_is_really_full_and_resume(new_trial, new_disk, volume, room):
    disk = new_disk()
    trial = place(new_trial, disk, volume, LONG_FILE)
    disk.sync()
    ballast = disk.fill(leave=room)
    process = trial.run()
    assert process.status == 1, process
    assert "No space left on device; free some space" in process.said
    # The ledger's log may have shrunk by now, and left enough room.
    assert trial.run().status in (1, 3)
    ballast.unlink()
    disk.sync()
    trial.finish()
