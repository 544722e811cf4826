"""Kills and power cuts at random moments, with two threads and a consumer at work.

TAILRACE_KILLS and TAILRACE_POWER_CUTS say how many must fall in the middle of a run, and TAILRACE_SEED chooses them.
"""

import collections
import os
import random
import time

import pytest

from .events import make_events
from .process import FINISHED, KILLED, wait_until
from .scenarios import MAIN

pytestmark = pytest.mark.torture

KILLS = int(os.environ.get("TAILRACE_KILLS", "20"))
POWER_CUTS = int(os.environ.get("TAILRACE_POWER_CUTS", "8"))
SEED = int(os.environ.get("TAILRACE_SEED", "1"))
EVENTS_PER_FILE = 8000

JOB = MAIN.but(
    events=make_events("in/0.jsonl", EVENTS_PER_FILE),
    options=("--fields", "seq,ts,service,msg", "--roll-size", "24K"),
    pace=("--threads", "2", "--commit-interval", "0"),
    block_size=8192,
)


def kill_at_random(trial, rng):
    """Returns when the kill fell."""
    before = trial.commits()
    wanted = before + rng.choice([0, 1, 1, 2, 3])
    with trial.consumer.in_background():
        # Without --rate a fast machine would be through the input in one commit.
        process = trial.start("--rate", "200000", sync_delay_ms=rng.choice([0, 0, 1]))
        wait_until(lambda: trial.commits() >= wanted or not process.alive, pause=0.0002)
        time.sleep(rng.uniform(0, 0.005))
        process.kill()
    assert process.status in (KILLED, *FINISHED), process
    if process.status != KILLED:
        return "too late"
    return "in mid-run" if trial.commits() > before else "in recovery"


def torture(trial, count, after_kill, after_writing):
    rng = random.Random(SEED)
    events = list(JOB.events)
    tally = collections.Counter()
    after_writing()
    while tally["in mid-run"] < count:
        when = kill_at_random(trial, rng)
        tally[when] += 1
        after_kill()
        if when == "too late":
            more = make_events(f"in/{len(events)}.jsonl", EVENTS_PER_FILE, first=len(events))
            trial.write(more)
            events += more
            after_writing()
    trial.finish(events)
    print(f"seed {SEED}: {dict(tally)}; {len(events)} records in {trial.consumer.taken_count} files")


def test_random_kills_lose_repeat_and_tear_nothing(new_trial):
    torture(new_trial(JOB, takes=True), KILLS, after_kill=lambda: None, after_writing=lambda: None)


@pytest.mark.slow
def test_random_power_cuts_lose_repeat_and_tear_nothing(new_trial, new_disk):
    disk = new_disk(megabytes=32 + 2 * POWER_CUTS)
    torture(new_trial(JOB, disk.path, takes=True), POWER_CUTS, after_kill=disk.cut_power, after_writing=disk.sync)
