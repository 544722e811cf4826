"""The same seeded records in each format, written without tailrace.

Writers of one kind of record draw the same random numbers, so a file is both its decoder's input and what its
encoder must produce.
"""

import base64
import re
import struct
from collections.abc import Iterable
from random import Random
from typing import Any
from xml.sax.saxutils import escape

from bench.records import access_line, clock, compact, event, event_csv, quoted, text

# What the peers are given in place of `--pattern combined`. It is simpler, since it need not allow for escapes.
COMBINED = (
    r"^(?P<client>[^ ]+) (?P<ident>[^ ]+) (?P<user>[^ ]+) \[(?P<time>[^\]]+)\] "
    r'"(?P<method>[^ ]+) (?P<path>[^ ]+) (?P<protocol>[^"]+)" (?P<status>[^ ]+) (?P<size>[^ ]+) '
    r'"(?P<referer>[^"]*)" "(?P<agent>[^"]*)"$'
)
COMBINED_KEYS = tuple(re.compile(COMBINED).groupindex)

STREAMS_SCHEMA = (
    "rstring ts, rstring level, rstring service, rstring host, rstring id, "
    "optional<int64> user, int32 status, float64 ms, boolean cached, rstring msg"
)


def row(values: Iterable[object], separator: str = ",") -> str:
    cells = map(text, values)
    return separator.join(quoted(c) if separator in c or '"' in c or "\n" in c else c for c in cells) + "\n"


def present(rng: Random, number: int) -> list[tuple[str, str]]:
    """An event's fields as text, without those that are null."""
    return [(key, text(value)) for key, value in event(rng, number).items() if value is not None]


def text_json(rng: Random, number: int) -> str:
    return compact({key: None if value is None else text(value) for key, value in event(rng, number).items()}) + "\n"


def array_element(rng: Random, number: int) -> str:
    return (",\n" if number else "") + compact(event(rng, number))


def tsv(rng: Random, number: int) -> str:
    return row(event(rng, number).values(), "\t")


def excel_csv(rng: Random, number: int) -> str:
    return event_csv(rng, number).removesuffix("\n") + "\r\n"


def xml(rng: Random, number: int) -> str:
    children = "".join(f"<{key}>{escape(value)}</{key}>" for key, value in present(rng, number))
    return f"<record>{children}</record>\n"


def dataflow_xml(rng: Random, number: int) -> str:
    children = "".join(f"    <{key}>{escape(value)}</{key}>\n" for key, value in present(rng, number))
    return f"\n<record>\n{children}</record>\n"


def logfmt(rng: Random, number: int) -> str:
    return " ".join(f"{key}={compact(value) if ' ' in value else value}" for key, value in present(rng, number)) + "\n"


def streams_event(rng: Random, number: int) -> dict[str, Any]:
    """IBM Streams spells a whole float without its point."""
    record = event(rng, number)
    return record | {"ms": int(record["ms"])} if record["ms"].is_integer() else record


def streams_as_csv(rng: Random, number: int) -> str:
    return row(streams_event(rng, number).values())


def streams_csv(rng: Random, number: int) -> str:
    """For these values, its literals are JSON's."""
    return compact(list(streams_event(rng, number).values()))[1:-1] + "\n"


def streams_txt(rng: Random, number: int) -> str:
    return "{" + ",".join(f"{key}={compact(value)}" for key, value in streams_event(rng, number).items()) + "}\n"


def streams_bin(rng: Random, number: int) -> str:
    """Bytes, as Latin-1."""

    def string(value: str) -> bytes:
        data = value.encode()
        return (bytes([len(data)]) if len(data) < 128 else struct.pack(">BI", 0x80, len(data))) + data

    *names, user, status, ms, cached, msg = event(rng, number).values()
    optional = b"\0" if user is None else struct.pack(">?q", True, user)
    return b"".join([*map(string, names), optional, struct.pack(">id?", status, ms, cached), string(msg)]).decode(
        "latin-1"
    )


def access_json(rng: Random, number: int) -> str:
    return compact({"message": access_line(rng, number).removesuffix("\n")}) + "\n"


def access_base64(rng: Random, number: int) -> str:
    return base64.b64encode(access_line(rng, number).encode()).decode() + "\n"


def access_csv(rng: Random, number: int) -> str:
    match = re.match(COMBINED, access_line(rng, number))
    assert match
    return row(match.groups())


def container_line(rng: Random, number: int) -> tuple[str, str, list[str]]:
    """A time, a stream, and the pieces of a line. One line in fifty comes in two."""
    stamp = f"{clock('%Y-%m-%dT%H:%M:%S', number // 25)}.{rng.randrange(10**9):09}Z"
    stream, line = "stderr" if rng.random() < 0.1 else "stdout", access_line(rng, number)
    return stamp, stream, [line[:80], line[80:]] if rng.random() < 0.02 else [line]


def cri(rng: Random, number: int) -> str:
    stamp, stream, (*partial, last) = container_line(rng, number)
    return "".join(f"{stamp} {stream} P {piece}\n" for piece in partial) + f"{stamp} {stream} F {last}"


def docker(rng: Random, number: int) -> str:
    stamp, stream, pieces = container_line(rng, number)
    return "".join(compact({"log": piece, "stream": stream, "time": stamp}) + "\n" for piece in pieces)


def container_json(rng: Random, number: int) -> str:
    stamp, stream, pieces = container_line(rng, number)
    return compact({"time": stamp, "stream": stream, "message": "".join(pieces).removesuffix("\n")}) + "\n"
