"""Imports a configuration, runs the result, and ties each test to the rows of its page that it exercises."""

import json
import os
import re
import subprocess
from pathlib import Path

from support.command import PATIENCE, REPOSITORY
from support.files import published, write

FULL = os.environ.get("TAILRACE_SWEEP") == "full"
PAGES = REPOSITORY / "docs/import"


def rows(*names):
    """Says which rows a test exercises, by their first cells."""

    def mark(test):
        test.rows = names
        return test

    return mark


def first_cells(text):
    """Of every row of every table, but for the headings."""
    tables = re.findall(r"^\|[-|]+\|\n((?:\|.*\n)+)", text, re.M)
    return [line.split("|")[1].strip() for table in tables for line in table.splitlines()]


def translate(tailrace, system, configuration, status=0):
    """Writes pipeline.yaml."""
    write("config", configuration if isinstance(configuration, str | bytes) else json.dumps(configuration, indent=1))
    result = tailrace.run(f"{system} config", command="import", status=status)
    assert (status == 0) == bool(result.stdout)
    write("pipeline.yaml", result.stdout)
    return result


def run(tailrace, arguments="", **options):
    return tailrace.run(f"-c pipeline.yaml {arguments}", **options)


def start(tailrace, arguments="", **options):
    return tailrace.start(f"-c pipeline.yaml {arguments}", **options)


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def files(root="out"):
    """The bytes of each published file, whatever its name says."""
    return {name: Path(root, name).read_bytes() for name in published(root)}


def enable_comments():
    """Turns on the options that are printed as comments."""
    path = Path("pipeline.yaml")
    path.write_text(re.sub(r"^# ([a-z-]+: )", r"\1", path.read_text(), flags=re.M))


def host(installed, *steps, status=0):
    """Drives the library with the imported pipeline. host.c lists the steps."""
    words = [installed.program("tests/imports/host.c"), "pipeline.yaml", *steps]
    result = subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert result.returncode == status, result.stderr
    return result
