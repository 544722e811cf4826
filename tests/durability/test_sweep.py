"""Each scenario, with each fault at each of its file-system calls."""

import errno
import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from .process import FINISHED, KILLED
from .rows import every_row, rows_for_all_faults
from .scenarios import COMMIT, MAIN, PUBLISH

# Far more than the cores, since a pipe that meets a full disk sleeps.
TRIALS_AT_ONCE = 16
# A restart has recovered, and committed again, within this many calls.
RECOVERY_CALLS = 45
WRITES = "@(write|splice) *"


@pytest.fixture
def sweep(scratch):
    """Calls harm(trial, faults) once for each call that matches, and then finishes and checks the trial."""

    def run(scenario, harm, takes, prepare=lambda _: None, **which):
        with scenario.trial(scenario, scratch / "whole", takes) as whole:
            prepare(whole)
            calls = whole.calls(**which)
            whole.check()
        shutil.rmtree(whole.folder)
        assert calls

        def attempt(at):
            try:
                with scenario.trial(scenario, scratch / str(at), takes) as trial:
                    prepare(trial)
                    harm(trial, {"at": at, **which})
                    trial.finish()
            except AssertionError as failure:
                return f"at call {at}, {calls[at - 1]}: {str(failure)[:600]!r}"
            shutil.rmtree(trial.folder)
            return None

        with ThreadPoolExecutor(TRIALS_AT_ONCE) as pool:
            failures = [failure for failure in pool.map(attempt, range(1, len(calls) + 1)) if failure]
        if failures:
            pytest.fail(f"{len(failures)} of {len(calls)} failed:\n" + "\n".join(failures[:5]), pytrace=False)

    return run


def die(trial, faults, action="die"):
    process = trial.run(action=action, **faults)
    assert process.status == KILLED or (process.status == 0 and not trial.makes_the_same_calls), process


def fail_with(number):
    def harm(trial, faults):
        process = trial.run(action=errno.errorcode[number].lower(), **faults)
        if trial.carried_on_after(process, os.strerror(number)):
            return
        if process.status in FINISHED:
            trial.check()
        else:
            assert process.status == 1, process
            assert os.strerror(number) in process.said, process
            assert "damaged" not in process.said, process

    return harm


@every_row
def test_a_kill_at_any_call_and_another_in_recovery_lose_nothing(sweep, scenario):
    def die_twice(trial, faults):
        die(trial, faults)
        if not trial.conversion_is_over():
            process = trial.run(action="tear", at=random.Random(faults["at"]).randint(1, RECOVERY_CALLS))
            assert process.status in (KILLED, *FINISHED), process

    sweep(scenario, die_twice, takes=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("calls", "at"),
    [(COMMIT, 5), (PUBLISH, 2)],
    ids=["with-uncommitted-bytes", "with-files-to-publish"],
)
def test_a_kill_at_any_call_of_recovery_loses_nothing(sweep, calls, at):
    sweep(MAIN, die, takes=False, prepare=lambda trial: trial.crash(calls, at))


@rows_for_all_faults
def test_a_torn_write_loses_nothing(sweep, scenario):
    sweep(scenario, lambda trial, faults: die(trial, faults, "tear"), takes=False, calls=WRITES)


@rows_for_all_faults
def test_an_io_error_at_any_call_is_reported_and_loses_nothing(sweep, scenario):
    sweep(scenario, fail_with(errno.EIO), takes=False)


@rows_for_all_faults
def test_a_full_disk_at_any_call_is_reported_and_loses_nothing(sweep, scenario):
    sweep(scenario, fail_with(errno.ENOSPC), takes=True)


@rows_for_all_faults
def test_a_failed_read_is_reported_and_loses_nothing(sweep, scenario):
    sweep(scenario, fail_with(errno.EIO), takes=False, calls="read *")


@rows_for_all_faults
def test_a_short_read_or_write_goes_unnoticed(sweep, scenario):
    def shorten(trial, faults):
        process = trial.run(action="short", **faults)
        assert process.status in FINISHED, process
        trial.check()

    sweep(scenario, shorten, takes=False, calls="@(read|write|splice) *")
