"""The main cases, with their floors, goals and limits."""

from bench import records
from bench.case import Case, convert, copy
from bench.conversion import Conversion
from bench.datasets import Dataset
from bench.tools import Command

LOG = Dataset("access.log", records.access_line, 2_000_000)
EVENTS = Dataset("events.jsonl", records.event_json, 2_000_000)
ROWS = Dataset("rows.csv", records.event_csv, 2_000_000, records.EVENT_HEADER)
TEN = Dataset("ten.jsonl", records.event_json, 10, scales=False)

SIX_COLUMNS = {
    "ts": "VARCHAR",
    "level": "VARCHAR",
    "service": "VARCHAR",
    "status": "BIGINT",
    "ms": "DOUBLE",
    "msg": "VARCHAR",
}
ALL_AS_TEXT = dict.fromkeys(records.EVENT_KEYS, "VARCHAR")

CP = Command("cp", "cp --reflink=never access.log out/access.log")
IGZIP = Command("igzip -1", "igzip -1 access.log -o out/access.log.gz")
ZSTD = Command("zstd -T2 -1", "zstd -q -T2 -1 access.log -o out/access.log.zst")

CASES = [
    Case(
        "P1",
        "Access log, rolled at 64M",
        copy(LOG, "out/{id}.log", CP),
        floor=0.7,
        goal=0.9,
        memory_mib=32,
    ),
    Case(
        "P2",
        "Access log to gzip",
        copy(LOG, "out/{id}.log.gz", IGZIP),
        floor=1.2,
        goal=1.5,
        memory_mib=32,
        size_limit=1.05,
    ),
    Case(
        "P2-zstd",
        "Access log to zstd",
        copy(LOG, "out/{id}.log.zst", ZSTD),
        goal=1.0,
        memory_mib=32,
        size_limit=1.05,
    ),
    Case(
        "P3",
        "JSON Lines to six CSV columns",
        convert(Conversion(EVENTS, SIX_COLUMNS, "csv")),
        floor=2,
        goal=4,
        memory_mib=32,
    ),
    Case(
        "P4",
        "JSON Lines to 64 partitions of zstd CSV",
        convert(Conversion(EVENTS, SIX_COLUMNS, "csv.zst", partition="service")),
        floor=2,
        goal=2.5,
        memory_mib=64,
        size_limit=1.05,
    ),
    Case(
        "P5",
        "CSV to JSON Lines",
        convert(Conversion(ROWS, ALL_AS_TEXT, "jsonl", all_fields=True)),
        floor=2,
        goal=3,
        memory_mib=32,
    ),
    Case(
        "P10",
        "Ten records, JSON Lines to CSV, whole process",
        convert(Conversion(TEN, ALL_AS_TEXT, "csv", all_fields=True), peers=[], weighed=False),
        floor_ms=30,
        goal_ms=10,
        min_runs=21,
    ),
]
