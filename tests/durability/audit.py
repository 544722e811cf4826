"""Compares published files with the input."""

import base64
import csv
import functools
import io
import json
import operator
import re
import subprocess

NAME = re.compile(
    r"(?P<partition>.*?)(?:(?:^|/)(?P<id>\d+)|\.\d+)?\.(?P<format>csv|jsonl|log)(?:\.(?P<codec>gz|zst))?",
)
DECOMPRESSORS = {"gz": "gzip", "zst": "zstd"}


@functools.lru_cache(maxsize=1024)
def decompress(content, codec):
    done = subprocess.run([DECOMPRESSORS[codec], "-dc"], input=content, capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def read_lines(text):
    return text.split("\n")[:-1]


def read_table(text):
    header, *rows = csv.reader(io.StringIO(text, newline=""), strict=True)
    assert all(len(row) == len(header) for row in rows)
    return [tuple(sorted(pair for pair in zip(header, row, strict=True) if pair[1])) for row in rows]


def as_row(event):
    return tuple(sorted((name, str(value)) for name, value in event.fields.items()))


def as_line(event):
    return event.text


# For each extension: how to read a file's records, and what an event must look like among them.
FORMATS = {"csv": (read_table, as_row), "jsonl": (read_lines, as_line), "log": (read_lines, as_line)}


@functools.lru_cache(maxsize=1024)
def records_in(name, content):
    parts = NAME.fullmatch(name)
    assert parts, f"{name} is a stray file"
    text = (decompress(content, parts["codec"]) if parts["codec"] else content).decode(errors="replace")
    assert text.endswith("\n"), f"{name} is empty or torn"
    return FORMATS[parts["format"]][0](text)


def rejects_in(files):
    """(source, line, original) for each rejected record."""
    found = []
    for name, content in files:
        if name.startswith("_rejects/"):
            assert content.endswith(b"\n"), f"{name} is empty or torn"
            for reject in map(json.loads, content.splitlines()):
                original = reject.get("original") or base64.b64decode(reject["original_base64"]).decode()
                found.append((reject["source"], reject["line"], original))
    return found


def data_files(files):
    """The files that are not rejects, in the order of their ids, which must have no gaps."""
    files = [file for file in files if not file[0].startswith("_rejects/")]
    assert not [name for name, _ in files if not NAME.fullmatch(name)], "stray files"
    ids = {name: int(number) for name, _ in files if (number := NAME.fullmatch(name)["id"])}
    if ids:
        assert sorted(ids[name] for name, _ in files) == list(range(len(files))), "ids are missing or repeated"
        files.sort(key=lambda file: ids[file[0]])
    return files


def count_records(files):
    return len(rejects_in(files)) + sum(len(records_in(*file)) for file in data_files(files))


def assert_same(found, wanted, what):
    """Says where two long lists part, which a full comparison would take minutes to."""
    for index, (one, other) in enumerate(zip(found, wanted, strict=False)):
        if one != other:
            raise AssertionError(f"{what}: record {index} is {one!r:.300} and not {other!r:.300}")
    if len(found) != len(wanted):
        raise AssertionError(f"{what}: {len(found)} records and not {len(wanted)}")


def assert_each_once(files, events, output, partition_of):
    """Every event is in its partition or in the rejects: once, unchanged, and in order for its source."""
    expected_form = FORMATS[NAME.fullmatch(output)["format"]][1]
    source_of = {expected_form(event): event.source for event in events if event.fields is not None}
    found, wanted = {}, {}
    for name, content in data_files(files):
        records = records_in(name, content)
        assert records, f"{name} has no records"
        partition = NAME.fullmatch(name)["partition"]
        for record in records:
            assert record in source_of, f"{name} has a record that no input has"
            found.setdefault((partition, source_of[record]), []).append(record)
    for event in events:
        if event.fields is not None:
            wanted.setdefault((partition_of(event), event.source), []).append(expected_form(event))
    for key in sorted(found.keys() | wanted.keys()):
        assert_same(found.get(key, []), wanted.get(key, []), f"partition and source {key}")
    bad = [(event.source, event.line, event.text) for event in events if event.fields is None]
    source = operator.itemgetter(0)
    assert_same(sorted(rejects_in(files), key=source), sorted(bad, key=source), "rejects")
