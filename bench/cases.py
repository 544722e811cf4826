"""The main cases, with their floors, goals and limits."""

from bench import records, rsyslog
from bench.case import Case, Job, convert, copy
from bench.checks import JoinedLines, SameBytes, SameLines
from bench.conversion import Conversion
from bench.datasets import Dataset, Folder
from bench.live import LIVE, Follower, TailraceFollowing
from bench.tools import Command, Tailrace

LOG = Dataset("access.log", records.access_line, 2_000_000)
EVENTS = Dataset("events.jsonl", records.event_json, 2_000_000)
ROWS = Dataset("rows.csv", records.event_csv, 2_000_000, records.EVENT_HEADER)
TEN = Dataset("ten.jsonl", records.event_json, 10, scales=False)
TRACES = Dataset("traces.log", records.traced_entry, 1_000_000, footer=records.LAST_ENTRIES)
MANY = Folder("many", records.hundred_lines, 10_000)
QUIET = Folder("quiet", records.hundred_lines, 1, scales=False)
CROWD = Folder("crowd", records.access_line, 20_000)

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
CP_TRACES = Command("cp", "cp --reflink=never traces.log out/traces.log")
CAT = Command("cat", "sh -c 'cat many/* > out/many.log'")

JOIN_TRACES = Job(
    TRACES,
    Tailrace(["run", TRACES.name, "--multiline-start", records.ENTRY_START, "-o", "out/traces.jsonl"]),
    [rsyslog.Joiner(TRACES.name, records.ENTRY_START, until=records.LAST_BUT_ONE)],
    JoinedLines(TRACES.name, records.ENTRY_START),
    beside=[CP_TRACES],
    other_checks={"cp": SameBytes(TRACES.name)},
)
GATHER = Job(MANY, Tailrace(["run", MANY.name, "-o", "out/many.log"]), [CAT], SameBytes(MANY.name))
FOLLOW_ONE = Job(
    QUIET,
    Follower("tailrace", TailraceFollowing(f"{LIVE}/00000.log"), QUIET),
    [],
    SameLines(LIVE),
    beside=[Follower("rsyslog", rsyslog.following(f"{LIVE}/00000.log"), QUIET)],
)
# The idle time must take in several scans, which are far apart with so many files.
FOLLOW_CROWD = Job(
    CROWD,
    Follower("tailrace", TailraceFollowing(LIVE, descriptors=256), CROWD, calm_seconds=6, idle_seconds=60),
    [],
    SameLines(LIVE),
)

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
    Case("P7", "Log with stack traces to JSON Lines", JOIN_TRACES, floor=4, goal=8, memory_mib=32),
    Case("P8", "10,000 files of 100 lines to one file", GATHER, floor=0.3, goal=0.6, memory_mib=32),
    Case(
        "P9",
        "A line's delay, following one quiet file in place",
        FOLLOW_ONE,
        floor_ms=50,
        goal_ms=10,
        memory_mib=6,
        idle_goal=0.001,
    ),
    Case("P9-idle", "The same, following 20,000 files with 256 descriptors", FOLLOW_CROWD, idle_limit=0.01, max_runs=1),
    Case(
        "P10",
        "Ten records, JSON Lines to CSV, whole process",
        convert(Conversion(TEN, ALL_AS_TEXT, "csv", all_fields=True), peers=[], weighed=False),
        floor_ms=30,
        goal_ms=10,
        min_runs=21,
    ),
]
