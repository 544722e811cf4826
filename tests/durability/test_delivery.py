"""Moves and compression, where the order of the calls or a change between two of them matters."""

import re
import shutil
import signal

import pytest

from .publishing import FAR, MOVED, SCENARIOS, SUM
from .scenarios import AFTER_COMMIT

ONE_FILE = MOVED.but(pace=("--threads", "1"))
COPIED = ONE_FILE.but(faults=FAR)
SHOW_COPY = "rename */done/.tailrace/* */done/*.jsonl"


def is_in_order(calls, *patterns):
    rest = iter(calls)
    return all(any(re.search(pattern, call) for call in rest) for pattern in patterns)


def test_an_original_goes_only_once_its_copy_is_durable_under_its_name(new_trial):
    assert is_in_order(
        new_trial(COPIED).calls(),
        r"^fsync .*/done/\.tailrace/\w+/f\d+$",
        r"^rename .*/done/0\.jsonl$",
        r"^fsync .*/done/$",
        r"^unlink .*/out/0\.jsonl$",
        r"^fsync .*/out/$",
        r"^fdatasync .*-wal$",
    )


def test_a_destination_that_is_emptied_after_a_kill_does_not_cost_the_original(new_trial):
    trial = new_trial(COPIED.but("--roll-count", "4"))
    trial.crash(SHOW_COPY, 2)
    shutil.rmtree(trial.folder / "done/.tailrace")
    trial.finish()


def test_a_name_that_is_taken_at_the_last_moment_is_numbered(new_trial):
    for scenario, rename in ((ONE_FILE, "rename */out/0.jsonl */done/*"), (COPIED, SHOW_COPY)):
        trial = new_trial(scenario)
        process = trial.start_and_stop(rename, 1)
        (trial.folder / "done/0.jsonl").write_bytes(b"theirs")
        assert process.send(signal.SIGCONT).wait().status == 0
        files = trial.consumer.visible()
        assert (files["0.jsonl"], files["0.1.jsonl"]) == (b"theirs", (trial.folder / "in/a.jsonl").read_bytes())
        assert files[f"0.1.jsonl{SUM}"].endswith(b"  0.1.jsonl\n")
        assert "done/0.1.jsonl" in (trial.folder / "announced").read_text()


def test_what_another_program_adds_during_compression_is_not_deleted(new_trial):
    trial = new_trial(SCENARIOS["after-compress"])
    process = trial.start_and_stop("rename * */out/0.jsonl.gz", 1)
    with open(trial.folder / "out/0.jsonl", "ab") as file:
        file.write(b"theirs\n")
    assert process.send(signal.SIGCONT).wait().status == 0
    assert (trial.folder / "out/0.jsonl").read_bytes().endswith(b"theirs\n")


@pytest.mark.parametrize("kept", [0, 40])
def test_an_announcement_that_a_power_cut_has_turned_to_zeros_is_written_again(new_trial, kept):
    trial = new_trial(ONE_FILE)
    trial.crash("fsync */announced", 1)
    line = (trial.folder / "announced").read_bytes()
    (trial.folder / "announced").write_bytes(line[:kept].ljust(len(line), b"\0"))
    trial.finish()
    assert (trial.folder / "announced").read_bytes() == line


def test_a_prepared_move_is_finished_where_it_was_begun(new_trial):
    trial = new_trial(COPIED)
    trial.crash(SHOW_COPY, 1)
    trial.scenario = COPIED.but(options=tuple(word.replace("done", "other") for word in COPIED.options))
    assert trial.run().status == 0
    assert sorted(trial.consumer.visible()) == ["0.jsonl", f"0.jsonl{SUM}"]


@pytest.mark.parametrize("calls", [AFTER_COMMIT, "rename */f1 *"])
def test_recovery_notices_a_changed_byte_far_from_the_end_of_a_staged_file(new_trial, calls):
    trial = new_trial(ONE_FILE)
    trial.crash(calls, 1)
    (staged,) = trial.stage_files("f1")
    staged.write_bytes(staged.read_bytes().replace(b"seq", b"Seq", 1))
    process = trial.run()
    assert (process.status, trial.consumer.visible()) == (1, {})
    assert "does not hold what was written" in process.said
