"""Time tailrace beside its fastest peers. Exits 1 if it misses a floor or a limit, or if its output is wrong."""

import argparse
import os
import sys

from bench.case import Case
from bench.cases import CASES
from bench.chart import chart
from bench.flat import FLAT
from bench.formats import CODECS, FORMATS
from bench.kafka import KAFKA
from bench.many_files import MANY_FILES
from bench.measure import measure
from bench.operations import OPERATIONS
from bench.parquet import P6, PARQUET
from bench.python import PYTHON
from bench.report import report
from bench.s3 import S3
from bench.shapes import SHAPES
from bench.sink import SINK
from bench.tools import ROOT, TAILRACE
from bench.verdict import faults

DEFAULT = CASES + P6 + FORMATS  # The codecs take minutes by themselves.
GROUPS = {
    "formats": FORMATS + CODECS,
    "shapes": SHAPES,
    "flat": FLAT,
    "parquet": PARQUET,
    "files": MANY_FILES,
    "sink": SINK,
    "python": PYTHON,
    "operations": OPERATIONS,
    "s3": S3,
    "kafka": KAFKA,
}
EVERY_CASE = CASES + [case for group in GROUPS.values() for case in group]


def named(name: str) -> list[Case]:
    """The cases that a name stands for: P2 includes P2-zstd."""
    if name in GROUPS:
        return GROUPS[name]
    return [case for case in EVERY_CASE if f"{case.name}-".lower().startswith(f"{name}-".lower())]


def listed(cases: list[Case]) -> str:
    return " ".join(case.name for case in cases)


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m bench",
        description=__doc__,
        epilog="The environment variable TAILRACE names a binary other than build/tailrace.",
    )
    groups = (f"`{group}` for all of: {listed(cases)}" for group, cases in GROUPS.items())
    names = "; ".join([listed(CASES + P6), *groups])
    parser.add_argument(
        "cases",
        nargs="*",
        metavar="CASE",
        help=f"{names}. The default is the first of these, and the formats but for their codecs",
    )
    parser.add_argument("--runs", type=int, default=5, metavar="N", help="runs of each tool (5)")
    parser.add_argument("--scale", type=float, default=1.0, metavar="X", help="multiply the inputs' sizes (1)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.cases if not named(name)]:
        parser.error(f"there is no case {unknown[0]}; choose from {names}")
    if arguments.runs < 1 or arguments.scale <= 0:
        parser.error("--runs and --scale must be above 0")
    if not os.access(TAILRACE, os.X_OK):
        parser.error(f"{TAILRACE} is not there; run make first")

    folder = ROOT / "build" / "bench"
    if arguments.scale != 1:
        folder /= f"scale-{arguments.scale:g}"
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)

    cases = [case for name in arguments.cases for case in named(name)] or DEFAULT
    results = [measure(case, arguments.runs, arguments.scale) for case in cases]
    print("\n".join(report(results)))
    if drawing := chart(results):
        (folder / "speed.svg").write_text(drawing, encoding="utf-8")
        print(f"- The README's chart is {folder / 'speed.svg'}.")
    return 1 if any(faults(result) for result in results) else 0


if __name__ == "__main__":
    sys.exit(main())
