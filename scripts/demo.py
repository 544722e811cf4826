"""Land generated events, kill the run halfway, resume it, and compare what landed with the input."""

import csv
import io
import json
import os
import random
import shlex
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "build" / "demo"
TAILRACE = Path(os.environ.get("TAILRACE", ROOT / "build" / "tailrace")).resolve()

EVENTS = 60_000
INPUT_FILES = 3
RATE = 20_000
FIELDS = ("ts", "level", "msg")
TEMPLATE = "out/day={.ts:%F}/service={.service}/{id}.csv.zst"
ARGUMENTS = ["run", "events/", "-o", TEMPLATE, "--fields", ",".join(FIELDS), "--rate", str(RATE)]
MESSAGES = ["paid", "shipped to Zürich", 'marked "fragile"', "delayed, twice", "failed:\ncard declined"]

Row = tuple[str, ...]
Partitions = dict[str, list[Row]]


def generate() -> Partitions:
    """Write two days of events, and return the rows that each output folder must end up with."""
    rng = random.Random(1)
    expected: Partitions = defaultdict(list)
    lines = []
    for number in range(EVENTS):
        time = datetime(2027, 1, 1) + timedelta(days=2) * number / EVENTS
        event = {
            "ts": time.isoformat(timespec="milliseconds") + "Z",
            "service": rng.choice(["billing", "checkout", "shipping"]),
            "level": rng.choice(["info", "info", "info", "warn", "error"]),
            "msg": f"order {number} {rng.choice(MESSAGES)}",
        }
        lines.append(json.dumps(event, ensure_ascii=False) + "\n")
        expected[f"out/day={time:%Y-%m-%d}/service={event['service']}"].append(tuple(event[f] for f in FIELDS))

    (WORK / "events").mkdir(parents=True)
    share = EVENTS // INPUT_FILES
    for index in range(INPUT_FILES):
        text = "".join(lines[index * share : (index + 1) * share])
        (WORK / "events" / f"{index}.jsonl").write_text(text, encoding="utf-8")
    print(f"   {lines[0]}   {lines[1]}   ...")
    return expected


def start() -> "subprocess.Popen[bytes]":
    print(f"   $ tailrace {shlex.join(ARGUMENTS)}", flush=True)
    return subprocess.Popen([TAILRACE, *ARGUMENTS], cwd=WORK)


def run_and_kill() -> None:
    halfway = EVENTS / RATE / 2
    process = start()
    try:
        status = process.wait(halfway)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    else:
        sys.exit(f"tailrace ended with status {status} before it could be killed.")
    print(f"   SIGKILL after {halfway} s. Files in view: {len(published())} (a file appears only when it is whole).")


def run_to_the_end() -> None:
    if status := start().wait():
        sys.exit(f"tailrace ended with status {status}.")


def published() -> list[Path]:
    """The visible output files, folder by folder in the order of their numbers."""
    files = WORK.glob("out/day=*/service=*/*.csv.zst")
    return sorted(files, key=lambda path: (path.parent, int(path.name.split(".")[0])))


def read_back() -> Partitions:
    """List the published files and return their rows, as zstd and Python's CSV reader see them."""
    landed: Partitions = defaultdict(list)
    for path in published():
        text = subprocess.run(["zstd", "-dc", path], check=True, stdout=subprocess.PIPE).stdout.decode()
        header, *rows = map(tuple, csv.reader(io.StringIO(text, newline="")))
        name = path.relative_to(WORK)
        if header != FIELDS:
            sys.exit(f"{name} has the header {header}, not {FIELDS}.")
        landed[str(name.parent)] += rows
        print(f"   {name!s:<50}{len(rows):>7,} records{path.stat().st_size / 1000:>6.0f} kB")
    return landed


def compare(expected: Partitions, landed: Partitions) -> bool:
    records_in = Counter(row for rows in expected.values() for row in rows)
    records_out = Counter(row for rows in landed.values() for row in rows)
    print(f"   records in   {records_in.total():>7,}")
    print(f"   records out  {records_out.total():>7,}")
    print(f"   lost         {(records_in - records_out).total():>7,}")
    print(f"   repeated     {(records_out - records_in).total():>7,}")
    return landed == expected


def main() -> None:
    shutil.rmtree(WORK, ignore_errors=True)
    print(f"\n1. Generate {EVENTS:,} events in {WORK.relative_to(ROOT)}/events/")
    expected = generate()
    print("\n2. Land them by day and service, slowly, and kill the run halfway")
    run_and_kill()
    print("\n3. Run the same command again")
    run_to_the_end()
    print("\n4. Read the files back")
    landed = read_back()
    print("\n5. Compare them with the input, record by record")
    if not compare(expected, landed):
        sys.exit("\nFAILED: the output differs from the input in its records, their folders or their order.")
    print("\nEvery record landed exactly once, in its folder and in order.")


if __name__ == "__main__":
    main()
