"""Seeded records in other shapes, so that nothing is tuned to one kind of data."""

import json
from random import Random

from bench.records import WORDS, compact, event, message, pick, quoted, text

ESCAPED_WORDS = ['"quoted"', "C:\\Temp\\new", "line\n", "\ttab", "naïve", "😀", '{"k":"v"}', "\r\n", "plain"]
NON_LATIN_WORDS = [
    "запрос",
    "ошибка",
    "сервер",
    "请求",
    "错误",
    "用户",
    "リクエスト",
    "완료",
    "طلب",
    "σφάλμα",
    "त्रुटि",
    "🚀",
]


def nested(rng: Random, number: int) -> str:
    flat = event(rng, number)
    record = {
        "ts": flat["ts"],
        "origin": {"service": flat["service"], "host": {"name": flat["host"], "zone": pick(rng, "abc")}},
        "tags": rng.choices(WORDS, k=rng.getrandbits(2)),
        "spans": [{"name": pick(rng, WORDS), "us": rng.getrandbits(16)} for _ in range(rng.getrandbits(2))],
        "http": {"request": {"id": flat["id"]}, "status": flat["status"]},
        "msg": flat["msg"],
    }
    return compact(record) + "\n"


def wide(rng: Random, number: int) -> str:
    """200 fields: numbers in the even ones and words in the odd."""
    return compact({f"f{n}": pick(rng, WORDS) if n % 2 else rng.getrandbits(16) for n in range(200)}) + "\n"


def sparse(rng: Random, number: int) -> str:
    """Ten fields out of a hundred."""
    return compact({f"f{n}": pick(rng, WORDS) for n in sorted(rng.sample(range(100), 10))}) + "\n"


def shuffled(rng: Random, number: int) -> str:
    fields = list(event(rng, number).items())
    rng.shuffle(fields)
    return compact(dict(fields)) + "\n"


def spaced(rng: Random, number: int) -> str:
    return json.dumps(event(rng, number), ensure_ascii=False) + "\n"


def escaped(rng: Random, number: int) -> str:
    """Backslash escapes throughout the message, surrogate pairs among them."""
    record = event(rng, number) | {"msg": " ".join(rng.choices(ESCAPED_WORDS, k=16))}
    return json.dumps(record, separators=(",", ":")) + "\n"


def non_latin(rng: Random, number: int) -> str:
    return compact(event(rng, number) | {"msg": " ".join(rng.choices(NON_LATIN_WORDS, k=16))}) + "\n"


def quoted_csv(rng: Random, number: int) -> str:
    return ",".join(quoted(text(value)) for value in event(rng, number).values()) + "\n"


def tiny(rng: Random, number: int) -> str:
    """About 20 bytes."""
    return f'{{"n":{rng.getrandbits(13)},"k":"{pick(rng, "abcdefgh")}{pick(rng, "xyz")}"}}\n'


def huge(rng: Random, number: int) -> str:
    """About 100 kB."""
    return compact(event(rng, number) | {"msg": " ".join(message(rng) for _ in range(2150))}) + "\n"
