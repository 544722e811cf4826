"""A kill loses nothing that has left the pipe."""

import contextlib
import gzip
import itertools
import re
import threading

import pytest

from .events import Event, as_bytes, make_events
from .scenarios import AFTER_COMMIT, PIPE, Scenario
from .trial import Pipe

DATA = as_bytes(PIPE.events)
UNHURRIED = PIPE.but(pace=("--commit-interval", "1h"))
committed_or_not = pytest.mark.parametrize("scenario", [PIPE, UNHURRIED], ids=["committing", "uncommitted"])


def feed_and_kill(trial, data):
    process = trial.start()
    trial.pipe.write(data)
    process.wait_for(trial.pipe.is_empty).kill()
    trial.consumer.look()


def replace_pipe(trial, data):
    with contextlib.closing(trial.pipe):
        trial.pipe = Pipe()
    trial.pipe.write(data)
    trial.pipe.end()


@committed_or_not
def test_the_same_pipe_goes_on_in_mid_line(new_trial, scenario):
    trial = new_trial(scenario, takes=True, feed=False)
    for start in range(0, len(DATA), 1500):
        feed_and_kill(trial, DATA[start : start + 1500])
    trial.pipe.end()
    trial.finish()


def test_the_same_pipe_goes_on_within_compressed_data(new_trial):
    trial = new_trial(PIPE, takes=True, feed=False)
    data = gzip.compress(DATA)
    feed_and_kill(trial, data[:1])
    for start, end in itertools.pairwise([1, 700, 2000, len(data) - 3]):
        before = trial.commits()
        trial.pipe.write(data[start:end])
        trial.start().wait_for(lambda before=before: trial.commits() > before).kill()
    trial.pipe.write(data[-3:])
    trial.pipe.end()
    trial.finish()


@committed_or_not
def test_a_new_pipe_comes_after_what_the_old_one_left(new_trial, scenario):
    trial = new_trial(scenario, feed=False)
    more = make_events("-", 30, first=500)
    feed_and_kill(trial, DATA)
    replace_pipe(trial, as_bytes(more))
    trial.finish(PIPE.events + more)


def test_half_a_line_is_not_joined_to_a_new_pipe(new_trial):
    trial = new_trial(PIPE, feed=False)
    half = Event("-", len(PIPE.events) + 1, '{"seq":', None)
    more = make_events("-", 30, first=500)
    feed_and_kill(trial, DATA + half.text.encode())
    replace_pipe(trial, as_bytes(more))
    trial.finish([*PIPE.events, half, *more])


def test_a_piped_table_keeps_its_header_across_a_kill(new_trial):
    events = [Event("-", seq + 2, f'{{"seq":"{seq}"}}', {}) for seq in range(2000)]
    data = b"seq\n" + b"".join(b"%d\n" % seq for seq in range(2000))
    trial = new_trial(Scenario("{id}.jsonl", lambda _: "", events, ("--input-format", "csv")), feed=False)
    trial.pipe.write(data[:6000])
    trial.crash(AFTER_COMMIT, 1)
    trial.pipe.write(data[6000:])
    trial.pipe.end()
    trial.finish()


def test_a_spool_is_not_trusted_after_a_reboot(new_trial, scratch):
    trial = new_trial(PIPE)
    trial.crash(AFTER_COMMIT, 1)
    (spool,) = trial.stage_files("spool-*")
    spool.write_bytes(b"what a power cut may leave\n" * 400)
    boot_id = scratch / "boot-id"
    boot_id.write_text("another boot\n")
    more = make_events("-", 30, first=500)
    replace_pipe(trial, as_bytes(more))

    process = trial.run(boot_id=boot_id)
    committed = int(re.search(r"restarted, so what came from - after its line (\d+) is lost", process.said)[1])
    assert committed > 0
    trial.check(PIPE.events[:committed] + more)


@pytest.mark.slow
def test_kills_lose_nothing_while_a_long_spool_is_trimmed(new_trial):
    events = make_events("-", 5000, bad_every=0, size=16000)
    trial = new_trial(Scenario("{id}.log", lambda _: "", events, pace=("--threads", "2"), block_size=None), feed=False)

    def write_all():
        with contextlib.suppress(BrokenPipeError):
            trial.pipe.write(as_bytes(events))
            trial.pipe.end()

    writer = threading.Thread(target=write_all, daemon=True)
    writer.start()
    for calls, at in [("splice *", 3), ("create */spool-*", 1), (AFTER_COMMIT, 1), ("unlink */spool-*", 1)]:
        trial.crash(calls, at)
    trial.finish()
    writer.join()
