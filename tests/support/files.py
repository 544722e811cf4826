"""Writes inputs, and reads outputs back with programs other than tailrace."""

import base64
import csv
import gzip
import io
import json
import os
import re
import subprocess
from pathlib import Path

csv.field_size_limit(1 << 30)


def as_bytes(data):
    return data.encode() if isinstance(data, str) else data


def write(path, data):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(data))
    return path


def append(path, data):
    with open(path, "ab") as file:
        file.write(as_bytes(data))


def pipe_through(command, data):
    result = subprocess.run(command, input=as_bytes(data), capture_output=True, check=True)
    assert not result.stderr
    return result.stdout


def compress(extension, data):
    return gzip.compress(as_bytes(data)) if extension == "gz" else pipe_through(["zstd", "-q"], data)


def read(path):
    """The bytes of a file, decompressed as its extension says."""
    path = Path(path)
    if path.suffix == ".gz":
        return gzip.decompress(path.read_bytes())
    if path.suffix == ".zst":
        return pipe_through(["zstd", "-dq"], path.read_bytes())
    return path.read_bytes()


def _by_number(name):
    return [int(piece) if i % 2 else piece for i, piece in enumerate(re.split(r"([0-9]+)", name))]


def published(root="out"):
    """The names of the visible files below a root, but for the rejects, with numbers in order."""
    names = []
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name not in (".tailrace", "_rejects")]
        names += [os.path.relpath(os.path.join(folder, name), root) for name in files]
    return sorted(names, key=_by_number)


def contents(root="out"):
    """The text of each published file."""
    return {name: read(Path(root, name)).decode() for name in published(root)}


def landed(root="out"):
    """The text of all published files, one after another."""
    return "".join(contents(root).values())


def parse_lines(data):
    *lines, rest = as_bytes(data).decode().split("\n")
    assert rest == ""
    return lines


def parse_jsonl(data):
    return [json.loads(line) for line in parse_lines(data)]


def parse_table(data, separator=","):
    header, *rows = csv.reader(io.StringIO(as_bytes(data).decode(), newline=""), delimiter=separator, strict=True)
    return [dict(zip(header, row, strict=True)) for row in rows]


def parse(extension, data):
    """Records from the format that the extension names."""
    if extension in ("csv", "tsv"):
        return parse_table(data, "," if extension == "csv" else "\t")
    return parse_jsonl(data) if extension == "jsonl" else [{"message": line} for line in parse_lines(data)]


def rejects(root="out"):
    files = sorted(Path(root, "_rejects").glob("*"), key=lambda path: _by_number(path.name))
    return [reject for path in files for reject in parse_jsonl(path.read_bytes())]


def original(reject):
    """The bytes of a rejected record, however they were stored."""
    if "original" in reject:
        return reject["original"].encode()
    return base64.b64decode(reject["original_base64"], validate=True)
