"""What a run must remember, or refuse, when it carries on after another."""

import base64
import hashlib
import json
import random
import signal

import pytest

from .audit import data_files, records_in
from .events import Event, make_events, with_field
from .process import KILLED
from .scenarios import AFTER_COMMIT, CONVERSION, MAIN, OVERWRITE, PER_SOURCE, PUBLISH, ROLLING, Scenario, service

STAGE_WRITE = "write */f+([0-9])"


def lines(count, first=0):
    return [Event("in/a.log", index + 1, f"line {index}", {}) for index in range(first, first + count)]


def test_no_position_is_saved_while_the_output_cannot_be_written(new_trial, scratch):
    trial = new_trial(Scenario("{id}.log", lambda _: "", lines(10)))
    trial.finish()
    trial.write(lines(1000, first=10), "ab")
    assert trial.run(calls=STAGE_WRITE, full_while=scratch).status == 1
    trial.finish(lines(1010))


def test_files_wait_while_their_folder_is_blocked(new_trial):
    trial = new_trial(Scenario("{.service}/{id}.jsonl", service, make_events("in/a.jsonl", 1000)))
    obstacle = trial.folder / "out/db"
    obstacle.parent.mkdir()
    obstacle.touch()
    for _ in range(2):
        process = trial.start().wait()
        assert process.status == 1
        assert "out/db" in process.said
    obstacle.unlink()
    trial.finish()


@pytest.mark.slow
def test_an_enormous_line_is_rejected_whole_across_restarts_inside_it(new_trial):
    ordinary = lines(100)
    trial = new_trial(Scenario("{id}.log", lambda _: "", ordinary[:50], block_size=None))
    chunk = b"0123456789abcdef" * 65536
    digest = hashlib.sha256()
    with open(trial.folder / "in/a.log", "ab") as file:
        for _ in range(200):
            file.write(chunk)
            digest.update(chunk)
        file.write(b"\n")
    trial.write(ordinary[50:], "ab")

    trial.crash(STAGE_WRITE, 300)
    assert trial.start_and_stop(STAGE_WRITE, 400).send(signal.SIGTERM, signal.SIGCONT).wait().status == 1
    assert trial.start().wait().status == 3

    assert (trial.folder / "out/0.log").read_text().splitlines() == [event.text for event in ordinary]
    (rejects,) = (trial.folder / "out/_rejects").iterdir()
    reject = json.loads(rejects.read_bytes())
    assert reject["line"] == 51
    assert hashlib.sha256(base64.b64decode(reject["original_base64"])).digest() == digest.digest()


@pytest.mark.parametrize("commits", [1, 2, 3])
def test_each_csv_input_keeps_its_header_across_a_restart(new_trial, commits):
    trial = new_trial(ROLLING, feed=False)
    wanted = []
    for name, header in (("a", ("n", "note")), ("b", ("remark", "number"))):
        rows = [(f"{name}{index}", f"first\nsecond, {index}") for index in range(600)]
        text = ",".join(header) + "\r\n" + "".join(f'{one},"{other}"\r\n' for one, other in rows)
        (trial.folder / f"in/{name}.csv").write_bytes(text.encode())
        wanted += [dict(zip(header, row, strict=True)) for row in rows]
    trial.crash(AFTER_COMMIT, commits)
    assert trial.run().status == 0
    files = data_files(trial.consumer.published())
    assert [json.loads(line) for file in files for line in records_in(*file)] == wanted


@pytest.mark.parametrize("extension", ["csv", "csv.gz", "csv.zst"])
def test_every_file_has_one_header_across_a_restart(new_trial, extension):
    events = make_events("in/a.jsonl", 350, bad_every=0)
    trial = new_trial(Scenario(f"{{id}}.{extension}", lambda _: "", events, ("--roll-count", "100")))
    trial.crash(AFTER_COMMIT, 5)
    assert trial.published_count() == 100
    trial.finish()
    assert [len(records_in(*file)) for file in data_files(trial.consumer.published())] == [100, 100, 100, 50]


def test_a_file_has_one_header_however_often_it_is_closed_and_reopened(new_trial):
    partitions = 150  # More than the stage keeps open.
    events = make_events("in/a.jsonl", partitions * 6, bad_every=0, size=24000)
    events = [with_field(event, service=f"s{index % partitions}") for index, event in enumerate(events)]
    trial = new_trial(Scenario("{.service}/{id}.csv", service, events, block_size=None))
    trial.crash(STAGE_WRITE, 250)
    trial.finish()
    assert len(trial.consumer.published()) == partitions


@pytest.mark.parametrize("codec", ["gz", "zst"])
def test_compressed_files_are_valid_after_many_kills(new_trial, codec):
    events = make_events("in/a.jsonl", 4000)
    trial = new_trial(Scenario(f"{{.service}}/{{id}}.jsonl.{codec}", service, events, ("--roll-size", "12K")))
    rng = random.Random(codec)
    for _ in range(20):
        assert trial.run(calls=STAGE_WRITE, at=rng.randint(1, 6), action="tear").status == KILLED
    trial.finish()


def test_files_that_were_taken_neither_return_nor_lend_their_ids(new_trial):
    trial = new_trial(ROLLING, takes=True)
    trial.crash(PUBLISH, 2)
    assert trial.consumer.taken_count == 1
    trial.finish()
    more = make_events("in/c.jsonl", 40, first=500)
    trial.write(more)
    trial.finish([*ROLLING.events, *more])


@pytest.mark.parametrize(
    ("option", "value"),
    [("--drop", "msg"), ("--set", "a=b"), ("--fields", "seq"), ("--format", "csv"), ("--compress", "gzip")],
)
def test_settings_that_shape_open_files_cannot_change(new_trial, option, value):
    trial = new_trial(ROLLING)
    trial.crash(AFTER_COMMIT, 1)
    process = trial.run(option, value)
    assert process.status == 2
    assert option in process.said
    trial.finish()


@pytest.mark.parametrize("change", [("--level", "9"), ("--roll-count", "3"), ("--memory", "64M")], ids=" ".join)
def test_other_settings_can_change_with_files_open(new_trial, change):
    trial = new_trial(MAIN)
    trial.crash(AFTER_COMMIT, 2)
    assert trial.run(*change).status == 3
    trial.check()


def test_an_interrupted_conversion_starts_over_when_its_settings_change(new_trial):
    trial = new_trial(CONVERSION)
    assert trial.run("--drop", "msg", calls=AFTER_COMMIT, at=2).status == KILLED
    assert "starts over" in trial.finish().said


@pytest.mark.parametrize(("calls", "at"), [(AFTER_COMMIT, 2), (PUBLISH, 1)], ids=["open", "sealed"])
def test_an_interrupted_conversion_starts_over_when_its_input_changes(new_trial, calls, at):
    trial = new_trial(CONVERSION)
    trial.crash(calls, at)
    other = make_events("in/a.jsonl", 30, first=700)
    trial.write(other)
    assert "starts over" in trial.finish(other + CONVERSION.events[48:]).said


def test_an_interrupted_overwrite_does_not_replace_its_own_files(new_trial):
    trial = new_trial(PER_SOURCE.but(*OVERWRITE))
    trial.crash(PUBLISH, 2)
    more = make_events("in/a.jsonl", 5, first=700, bad_every=0)
    trial.write(more, "ab")
    trial.finish(PER_SOURCE.events + more)


@pytest.mark.parametrize(("output", "options"), [("{source.stem}.log", ()), ("{worker}.log", ("--worker", "a"))])
def test_overwrite_does_not_replace_a_file_with_only_the_rest_of_its_input(new_trial, output, options):
    trial = new_trial(Scenario(output, lambda _: "a", lines(100), OVERWRITE + options))
    with open(trial.folder / "in/a.log", "ab", buffering=0) as writer:
        writer.write(b"line 100")
        assert "still being written" in trial.start().wait().said
    trial.finish(lines(101))
