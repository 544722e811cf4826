"""What an operator does and sees around faults."""

import itertools
import shutil
from pathlib import Path

import pytest
from support.files import landed, write
from support.watching import Endpoint

from .process import BUILD, KILLED

SHIM = {"LD_PRELOAD": str(BUILD / "libfaults.so")}


@pytest.mark.parametrize("action", ["tear", "eio"])
def test_a_fault_at_any_call_of_forget_forgets_all_or_nothing(tailrace, action):
    write("in/a.log", "a\n")
    write("in/b.log", "b\n")
    tailrace.run("in -o out/{id}.log")
    shutil.copytree("out", "landed")
    outcomes = []
    for at in itertools.count(1):
        shutil.rmtree("out")
        shutil.copytree("landed", "out")
        log = write("calls", "")
        faults = {"FAULTS_AT": str(at), "FAULTS_ACTION": action, "FAULTS_LOG": str(log.resolve())}
        forgetting = tailrace.run("out in", command="forget", env=SHIM | faults, status=None)
        tailrace.run("in -o out/{id}.log")
        outcomes.append(landed())
        assert forgetting.status in (0, 1, KILLED)
        assert forgetting.status != 0 or landed() == "a\nb\na\nb\n"
        if len(log.read_text().splitlines()) < at:
            break
    assert set(outcomes) == {"a\nb\n", "a\nb\na\nb\n"}


def test_a_run_is_unhealthy_while_its_disk_is_full(tailrace):
    full = Path("full").resolve()
    faults = {"FAULTS_CALLS": "write */f+([0-9])", "FAULTS_FULL_WHILE": str(full)}
    run = tailrace.start("-o out/{id}.log --roll-count 1 --commit-interval 0 --metrics 0", env=SHIM | faults)
    endpoint = Endpoint(run)
    full.touch()
    run.send("a\n")
    run.wait_until(lambda: endpoint.ask("/health")[0] == 503)
    metrics = endpoint.metrics
    assert (metrics["healthy"], metrics["write_errors_total"] > 0) == (0, True)
    full.unlink()
    run.wait_until(lambda: endpoint.ask("/health") == (200, "ok\n") and landed() == "a\n")
    run.finish()
