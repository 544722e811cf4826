"""Asks check, status, verify and forget for JSON."""

import json
from pathlib import Path


def ask(tailrace, command, arguments="out", **options):
    return json.loads(tailrace.run(f"{arguments} --json", command=command, **options).stdout)


def status(tailrace, arguments="out", **options):
    """That of the one pipeline."""
    [pipeline] = ask(tailrace, "status", arguments, **options)["pipelines"]
    return pipeline


def by_path(rows):
    return {row["path"]: row for row in rows}


def snapshot():
    """All that a write anywhere below the current folder would change."""
    return {path: (path.lstat().st_size, path.lstat().st_mtime_ns) for path in [Path(), *Path().rglob("*")]}
