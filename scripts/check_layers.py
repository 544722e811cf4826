"""Check that each folder of src/ includes only its own headers and those of lower layers."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PUBLIC_HEADER = "tailrace.h"

# From the top down. Folders on one row do not include each other.
LAYERS = [
    ["cli"],
    ["api"],
    ["engine"],
    ["kafka", "compat"],
    ["source", "sink"],
    ["format"],
    ["record", "codec", "store", "ledger"],
    ["config"],
    ["base"],
]
DEPTH = {folder: depth for depth, row in enumerate(LAYERS) for folder in row}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)[">]')


def objection(folder: str, header: str) -> str | None:
    """Say why a file in `folder` may not include one of the project's headers, if it may not."""
    if header == PUBLIC_HEADER:
        return None if DEPTH[folder] <= DEPTH["api"] else "the public API is above this folder"
    owner = header.split("/")[0]
    if owner not in DEPTH or ".." in header.split("/"):
        return 'name headers from src/, as in "base/buf.h"'
    if owner == folder:
        return None
    if folder == "cli":
        return f"the command uses only {PUBLIC_HEADER} and its own headers"
    return None if DEPTH[owner] > DEPTH[folder] else f"{owner}/ is not below {folder}/"


def is_foreign(bracket: str, header: str) -> bool:
    """Whether an include names a header of the system or of a library."""
    return bracket == "<" and header != PUBLIC_HEADER and not (ROOT / "src" / header).exists()


def violations(path: Path) -> Iterator[str]:
    """Yield a message for each include in one file that breaks the layers."""
    name = path.relative_to(ROOT)
    folder = name.parts[1]
    if folder not in DEPTH:
        yield f"{name}: its folder is in no layer; add it to scripts/check_layers.py"
        return
    for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), start=1):
        match = INCLUDE.match(line)
        if not match or is_foreign(match[1], match[2]):
            continue
        beside = "/" not in match[2] and (path.parent / match[2]).exists()
        if not beside and (reason := objection(folder, match[2])):
            yield f"{name}:{number}: includes {match[2]}: {reason}"


def main() -> int:
    sources = sorted(path for path in (ROOT / "src").rglob("*") if path.suffix in {".c", ".h", ".def", ".inc"})
    messages = [message for path in sources for message in violations(path)]
    for message in messages:
        print(message, file=sys.stderr)
    return 1 if messages else 0


if __name__ == "__main__":
    sys.exit(main())
