"""Seeded records for the main cases: an access log, a log with stack traces, and events as JSON Lines or CSV.

Each writer takes a random generator and a record's number, and returns the record with its line end.
"""

import json
import time
from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import Any, TypeVar

T = TypeVar("T")

EPOCH = 1_798_761_600  # 2027-01-01T00:00:00Z
LEVELS = ["info"] * 14 + ["debug"] * 3 + ["warn"] * 2 + ["error"]
STATUSES = [200] * 30 + [201, 204, 301, 302, 304, 304, 400, 403, 404, 404, 500, 503]
AREAS = ["auth", "cart", "feed", "mail", "pay", "search", "ship", "user"]
SERVICES = [f"{area}-{role}" for area in AREAS for role in ("api", "db", "edge", "etl", "gw", "job", "sync", "web")]
VOCABULARY = """
    request cache user order retry timeout query session token queue worker batch failed started finished stored
    missing invalid expired upstream socket closed opened payment item index shard lock slow read write sent for
    from to in after with on not found reset limit update delete create account message backend route config
"""
WORDS = VOCABULARY.split()
ODD_WORDS = ["café", "Zürich", "déjà", "señal", '"default"', '"n/a"', "done,", "again,", "error:\n"]
METHODS = ["GET"] * 12 + ["POST"] * 3 + ["PUT", "DELETE"]
REFERRERS = ["-", "-", "https://example.com/", *(f"https://example.com/{area}" for area in AREAS)]
AGENTS = [
    *(
        f"Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{version}.0.0.0 Safari/537.36"
        for system in ("Windows NT 10.0; Win64; x64", "X11; Linux x86_64", "Linux; Android 14; K")
        for version in range(128, 132)
    ),
    *(f"Mozilla/5.0 (X11; Linux x86_64; rv:{v}.0) Gecko/20100101 Firefox/{v}.0" for v in range(130, 134)),
    "curl/8.5.0",
    "okhttp/4.12.0",
]

compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def pick(rng: Random, options: Sequence[T]) -> T:
    """Random.choice, at a third of its cost."""
    return options[int(rng.random() * len(options))]


@lru_cache(maxsize=4)
def clock(pattern: str, second: int) -> str:
    return time.strftime(pattern, time.gmtime(EPOCH + second))


def access_line(rng: Random, number: int) -> str:
    """A request in the combined log format. Some clients come back often, and most do not."""
    client = int(rng.random() ** 4 * 200_000) * 2_654_435_761 + 12_345_678
    address = f"{client % 223 + 1}.{client >> 8 & 255}.{client >> 16 & 255}.{client >> 24 & 255}"
    stamp = clock("%d/%b/%Y:%H:%M:%S +0000", number // 25)
    target = f"/v1/{pick(rng, AREAS)}/{pick(rng, WORDS)}/{rng.getrandbits(17)}?r={rng.getrandbits(32):08x}"
    return (
        f'{address} - - [{stamp}] "{pick(rng, METHODS)} {target} HTTP/1.1" {pick(rng, STATUSES)} '
        f'{int(rng.random() ** 3 * 90_000)} "{pick(rng, REFERRERS)}" "{AGENTS[client % len(AGENTS)]}"\n'
    )


def hundred_lines(rng: Random, number: int) -> str:
    return "".join(access_line(rng, number * 100 + line) for line in range(100))


ENTRY_START = "^[0-9]{4}-[0-9]{2}-[0-9]{2} "  # The same in PCRE, POSIX and Python.
LAST_BUT_ONE = "Shutting down"
LAST_ENTRIES = f"2027-02-01 00:00:00.000 INFO  [main] {LAST_BUT_ONE}\n2027-02-01 00:00:00.001 INFO  [main] Stopped\n"


def frames(rng: Random, count: int) -> str:
    places = ((pick(rng, AREAS), pick(rng, WORDS).title(), pick(rng, WORDS)) for _ in range(count))
    return "".join(
        f"\tat com.example.{area}.{kind}Service.{method}({kind}Service.java:{rng.getrandbits(9)})\n"
        for area, kind, method in places
    )


def traced_entry(rng: Random, number: int) -> str:
    """An entry of a Java service's log. One in ten has a stack trace, not all of whose lines are indented."""
    second, millisecond = divmod(number * 40 + rng.getrandbits(5), 1000)
    failed = rng.random() < 0.1
    words = " ".join(rng.choices(WORDS, k=4 + rng.getrandbits(3)))
    line = (
        f"{clock('%Y-%m-%d %H:%M:%S', second)}.{millisecond:03} {'ERROR' if failed else 'INFO '} "
        f"[worker-{rng.getrandbits(4)}] {pick(rng, SERVICES)}: {words} id={rng.getrandbits(64):016x}\n"
    )
    if not failed:
        return line
    return (
        f'{line}java.lang.IllegalStateException: {pick(rng, WORDS)} "{pick(rng, WORDS)}" failed\n'
        f"{frames(rng, 8 + rng.getrandbits(4))}Caused by: java.io.IOException: {pick(rng, WORDS)} closed\n"
        f"{frames(rng, 2 + rng.getrandbits(2))}\t... {rng.getrandbits(5) + 1} more\n"
    )


def message(rng: Random) -> str:
    """A few words. One message in five has an accent, a quote, a comma or a line break."""
    words = rng.choices(WORDS, k=4 + rng.getrandbits(3))
    if rng.random() < 0.2:
        words[1] = pick(rng, ODD_WORDS)
    return " ".join(words)


def event(rng: Random, number: int) -> dict[str, Any]:
    """Ten flat fields."""
    second, millisecond = divmod(number * 40 + rng.getrandbits(5), 1000)
    return {
        "ts": f"{clock('%Y-%m-%dT%H:%M:%S', second)}.{millisecond:03}Z",
        "level": pick(rng, LEVELS),
        "service": pick(rng, SERVICES),
        "host": f"web-{rng.getrandbits(6):02}",
        "id": f"{rng.getrandbits(128):032x}",
        "user": rng.getrandbits(20) if rng.random() < 0.95 else None,
        "status": pick(rng, STATUSES),
        "ms": int(rng.random() ** 3 * 200_000 + 20) / 100,
        "cached": rng.random() < 0.3,
        "msg": message(rng),
    }


EVENT_KEYS = tuple(event(Random(0), 0))
EVENT_HEADER = ",".join(EVENT_KEYS) + "\n"


def text(value: object) -> str:
    """A value as a CSV cell holds it, before any quoting."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None else str(value)


def quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def event_json(rng: Random, number: int) -> str:
    return compact(event(rng, number)) + "\n"


def event_csv(rng: Random, number: int) -> str:
    *cells, msg = map(text, event(rng, number).values())
    needs_quotes = '"' in msg or "," in msg or "\n" in msg
    return ",".join([*cells, quoted(msg) if needs_quotes else msg]) + "\n"
