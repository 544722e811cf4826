"""Rejects that are fed in again."""

import json

from .events import make_events
from .scenarios import ROLLING
from .trial import Trial

MENDED = "in/mended.rejects"


class MendingTrial(Trial):
    def write(self, events, mode="wb"):
        rejects = [{"source": event.source.removeprefix(f"{MENDED}/"), "original": event.text} for event in events]
        with open(self.folder / MENDED, mode) as file:
            file.writelines(f"{json.dumps(reject)}\n".encode() for reject in rejects)


EVENTS = make_events(f"{MENDED}/a.jsonl", 40) + make_events(f"{MENDED}/b.jsonl", 10, first=40)
SCENARIOS = {"mended-rejects": ROLLING.but(events=EVENTS, trial=MendingTrial, block_size=2048, kills_only=True)}
