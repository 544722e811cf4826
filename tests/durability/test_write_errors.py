"""--on-write-error: wait, fail, or drop and count."""

import json
import re

from .audit import data_files, records_in
from .events import as_bytes, make_events
from .scenarios import PIPE, ROLLING

STAGED = "write */f+([0-9])"
GOOD_FILE = ROLLING.but(events=make_events("in/a.jsonl", 200, bad_every=0))


def landed_lines(trial):
    return [line for file in data_files(trial.consumer.published()) for line in records_in(*file)]


def assert_dropped_are_counted(trial, process):
    """What has landed is whole and in order, and the summary counts all the rest."""
    events = trial.scenario.events
    numbers = [json.loads(line)["seq"] for line in landed_lines(trial)]
    assert landed_lines(trial) == [events[number].text for number in sorted(set(numbers))]
    assert (process.status, numbers[-1]) == (3, len(events) - 1), process
    assert 0 < len(events) - len(numbers) == int(re.search(r"(\d+) dropped", process.said)[1]), process


def test_a_run_over_files_waits_when_asked(new_trial):
    trial = new_trial(GOOD_FILE)
    process = trial.run("--on-write-error", "wait", calls=STAGED, at=3, action="eio")
    assert process.status == 0
    assert "Input/output error; pausing" in process.said
    trial.check()


def test_what_is_read_again_after_a_write_error_counts_once(new_trial):
    trial = new_trial(GOOD_FILE)
    process = trial.run("--on-write-error", "wait", "--log-format", "json", calls=STAGED, at=3, action="eio")
    assert "pausing" in process.said
    assert json.loads(process.said.splitlines()[-1])["bytes_read"] == len(as_bytes(GOOD_FILE.events))


def test_a_pipe_fails_when_asked_and_the_next_run_goes_on(new_trial):
    trial = new_trial(PIPE)
    assert trial.run("--on-write-error", "fail", calls=STAGED, at=1, action="enospc").status == 1
    trial.finish()


def test_records_that_could_not_be_written_are_dropped_and_counted_when_asked(new_trial):
    trial = new_trial(GOOD_FILE)
    assert_dropped_are_counted(trial, trial.run("--on-write-error", "drop", calls=STAGED, at=3, action="eio"))


def test_a_full_disk_does_not_hold_up_the_writer_of_a_pipe_when_asked(new_trial, scratch):
    trial = new_trial(PIPE.but(output="{id}.jsonl", events=make_events("-", 30_000, bad_every=0)), feed=False)
    data = as_bytes(trial.scenario.events)
    flag = scratch / "full"
    process = trial.start("--on-write-error", "drop", "--roll-count", "5000", full_while=flag)
    trial.pipe.write(data[:10_000])
    process.wait_for(trial.pipe.is_empty).wait_for(lambda: trial.commits() > 1)
    flag.touch()
    trial.pipe.write(data[10_000:-5000])  # Far more than a pipe holds.
    process.wait_for(trial.pipe.is_empty)
    flag.unlink()
    process.wait_for(lambda: "room again" in process.said)
    trial.pipe.write(data[-5000:])
    trial.pipe.end()
    trial.see_through(process)
    trial.look()
    assert_dropped_are_counted(trial, process)
