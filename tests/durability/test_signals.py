"""SIGTERM and SIGINT."""

from signal import SIGCONT, SIGINT, SIGTERM

import pytest

from .audit import data_files, records_in, rejects_in
from .events import as_bytes, make_events
from .rows import for_each
from .scenarios import CONVERSION, PIPE, PIPE_CONVERSION, ROLLING, SCENARIOS

either_signal = pytest.mark.parametrize("number", [SIGTERM, SIGINT], ids=["SIGTERM", "SIGINT"])
LONG = make_events("in/a.jsonl", 6000)


@either_signal
@pytest.mark.parametrize("threads", ["1", "2"])
@pytest.mark.parametrize("scenario", [ROLLING.but(options=()), CONVERSION], ids=["rolling", "conversion"])
def test_a_run_over_files_commits_publishes_nothing_unfinished_and_resumes(new_trial, number, threads, scenario):
    pace = ("--threads", threads, "--commit-interval", "1h")
    trial = new_trial(scenario.but(events=LONG, pace=pace, block_size=512))
    process = trial.start("--rate", "100")
    process.wait_for(lambda: "_rejects" in process.said).send(number).wait()
    assert process.status == 1
    assert "interrupted" in process.said
    assert not trial.consumer.visible()
    assert "carrying on after an interrupted run" in trial.finish().said


@for_each(SCENARIOS)
def test_a_stop_at_any_read_loses_nothing(new_trial, scenario):
    reads = "@(read */in/*|splice *)"
    for at in range(1, len(new_trial(scenario).calls(calls=reads)) + 1):
        trial = new_trial(scenario)
        assert trial.start_and_stop(reads, at).send(SIGTERM, SIGCONT).wait().status in (0, 1, 3)
        trial.consumer.look()
        trial.finish()


@either_signal
@pytest.mark.parametrize("scenario", [PIPE, PIPE_CONVERSION], ids=["rolling", "conversion"])
def test_a_pipe_lands_all_that_has_arrived_and_succeeds(new_trial, number, scenario):
    trial = new_trial(scenario.but(pace=("--commit-interval", "1h")), feed=False)
    trial.pipe.write(as_bytes(scenario.events))
    assert trial.start_and_stop("splice *", 1).send(number, SIGCONT).wait().status == 0
    assert trial.published_count() == len(scenario.events)
    trial.pipe.end()
    trial.finish()


@either_signal
def test_a_quiet_pipe_stops_and_keeps_half_a_line_for_the_next_run(new_trial, number):
    trial = new_trial(PIPE, feed=False)
    data = as_bytes(PIPE.events)
    process = trial.start()
    trial.pipe.write(data[:5000])
    assert process.wait_for(trial.pipe.is_empty).send(number).wait().status == 0
    assert trial.published_count() == data[:5000].count(b"\n")
    trial.pipe.write(data[5000:])
    trial.pipe.end()
    trial.finish()


def test_a_stop_within_a_long_piped_record_makes_no_record_of_its_rest(new_trial):
    trial = new_trial(PIPE.but("--max-record", "1K"), feed=False)
    process = trial.start()
    trial.pipe.write(b"x" * 9000)
    assert process.wait_for(trial.pipe.is_empty).send(SIGTERM).wait().status == 0
    good = make_events("-", 5, bad_every=0)
    trial.pipe.write(as_bytes(good))
    trial.pipe.end()
    trial.run()
    files = trial.consumer.published()
    assert "".join(original for *_, original in rejects_in(files)) == "x" * 9000 + good[0].text
    assert sum(len(records_in(*file)) for file in data_files(files)) == 4
