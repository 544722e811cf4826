"""Numbered records, as input files and as what must come out."""

import json
import random
from typing import NamedTuple


class Event(NamedTuple):
    source: str
    line: int
    text: str
    fields: dict | None  # None if the record must be rejected.


def make_events(source, count, first=0, bad_every=23, size=60):
    """JSON events that hardly compress, for two services and, in the last fifth, a second day."""
    rng = random.Random(first)
    events = []
    for index in range(count):
        fields = {
            "seq": first + index,
            "ts": f"2027-01-0{1 + (index * 5 >= count * 4)}T03:04:05Z",
            "service": rng.choice(["api", "api", "db"]),
            "msg": rng.randbytes(size // 2).hex(),
        }
        text = json.dumps(fields, separators=(",", ":"))
        bad = bad_every and index % bad_every == bad_every - 1
        events.append(Event(source, index + 1, text[:-1] if bad else text, None if bad else fields))
    return events


def with_field(event, **more):
    fields = event.fields | more
    return event._replace(fields=fields, text=json.dumps(fields, separators=(",", ":")))


def as_bytes(events):
    return "".join(f"{event.text}\n" for event in events).encode()


def by_source(events):
    sources = {}
    for event in events:
        sources.setdefault(event.source, []).append(event)
    return sources
