"""Makes records, and spells them in each format without tailrace's help."""

import csv
import io
import json
import random

FORMATS = ["log", "jsonl", "csv", "tsv"]

PIECES = [*"abcxyz019 ,;|\t\"\\/'{}[]:=%", '""', "é", "€", "😀", "\u2028", "\x01", "\x1b", "\x7f", "null", "x" * 61]


def numbered(start, stop):
    return "".join(f"{n}\n" for n in range(start, stop))


def jsonl(records, **options):
    return "".join(json.dumps(record, **{"separators": (",", ":"), **options}) + "\n" for record in records)


def table(records, separator=",", **options):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(records[0]), delimiter=separator, **options)
    writer.writeheader()
    writer.writerows(records)
    return out.getvalue()


def spell(extension, records):
    if extension in ("csv", "tsv"):
        return table(records, "," if extension == "csv" else "\t")
    return jsonl(records) if extension == "jsonl" else "".join(record["message"] + "\n" for record in records)


def awkward_text(rng, line_breaks=True):
    pieces = [*PIECES, "\n", "\r", "\r\n"] if line_breaks else PIECES
    return "".join(rng.choices(pieces, k=rng.choice([0, 1, 2, 5, 20, 70])))


def awkward_value(rng, depth=0):
    kind = rng.randrange(7 if depth < 3 else 5)
    if kind == 5:
        return [awkward_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    if kind == 6:
        return {awkward_text(rng): awkward_value(rng, depth + 1) for _ in range(rng.randrange(4))}
    return [None, rng.random() < 0.5, rng.randrange(-(10**20), 10**20), rng.expovariate(1), awkward_text(rng)][kind]


def events(count, seed=1):
    """Log events over three days, numbered by `n`."""
    rng = random.Random(seed)
    return [
        {
            "n": n,
            "ts": f"2027-01-0{rng.randint(1, 3)}T{rng.randrange(24):02}:00:00Z",
            "service": rng.choice(["api", "db", "web"]),
            "msg": f"{rng.getrandbits(64):x} {awkward_text(rng)[:40]}",
        }
        for n in range(count)
    ]
