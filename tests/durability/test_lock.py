"""One process at a time works on a pipeline's state."""

from signal import SIGCONT

import pytest

from .process import FINISHED
from .scenarios import AFTER_COMMIT, CONVERSION, PIPE, ROLLING, SCENARIOS

REFUSAL = "another tailrace is writing this output"


@pytest.mark.parametrize("name", ["main", "conversion", "state-apart"])
def test_a_second_process_is_refused_and_disturbs_nothing(new_trial, name):
    trial = new_trial(SCENARIOS[name])
    first = trial.start_and_stop(AFTER_COMMIT, 1)
    second = trial.run()
    assert second.status == 1
    assert REFUSAL in second.said
    assert first.send(SIGCONT).wait().status == 3
    trial.check()


def test_another_state_folder_does_not_get_round_the_lock(new_trial):
    trial = new_trial(ROLLING)
    trial.start_and_stop(AFTER_COMMIT, 1)
    assert REFUSAL in trial.run("--state", "elsewhere").said


def test_a_refused_process_takes_nothing_from_the_pipe(new_trial):
    trial = new_trial(PIPE)
    first = trial.start_and_stop("splice *", 1)
    assert REFUSAL in trial.run().said
    assert first.send(SIGCONT).wait().status == 3
    trial.check()


def test_the_lock_ends_with_its_process(new_trial):
    trial = new_trial(ROLLING)
    trial.start_and_stop(AFTER_COMMIT, 1).kill()
    trial.finish()


@pytest.mark.parametrize("scenario", [ROLLING, CONVERSION], ids=["rolling", "conversion"])
def test_processes_that_start_together_land_each_record_once(new_trial, scenario):
    trial = new_trial(scenario)
    processes = [trial.start(sync_delay_ms=1) for _ in range(6)]
    for process in processes:
        assert process.wait().status in FINISHED or REFUSAL in process.said or "already exists" in process.said
    trial.consumer.look()
    trial.finish()
