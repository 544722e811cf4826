"""docs/import/punch.md"""

import gzip
import os
import signal
import time
import zipfile

import pytest
from import_support import host, rows, run, start, translate
from support.files import append, landed, parse_jsonl, write
from support.storm import Spout


def spout(tailrace, settings, fields=("log",), status=0):
    storm = {"component": "files", "publish": [{"stream": "logs", "fields": list(fields)}]}
    node = {"type": "file_spout", "spout_settings": {"path": "in", **settings}, "storm_settings": storm}
    return translate(tailrace, "punch", {"spouts": [{"type": "syslog_spout"}, node], "bolts": []}, status)


def logs(data):
    return [record["log"] for record in parse_jsonl(data)]


def read_once(tailrace, settings):
    spout(tailrace, {"tail": False, **settings})
    return logs(run(tailrace).stdout)


def wait_for(process, expected):
    process.wait_until(lambda: logs(process.stdout.rpartition(b"\n")[0] + b"\n" * bool(process.stdout)) == expected)


def stop(process):
    process.signal(signal.SIGTERM)
    return logs(process.finish().stdout)


@rows("`path`", "`path.regex`", "Subfolders and archives")
def test_files_are_chosen(tailrace):
    write("in/a.log", "a\r\n")
    write("in/a.log.old", "no\n")
    write("in/sub/b.log.gz", gzip.compress(b"b\n"))
    with zipfile.ZipFile("in/z.zip", "w") as archive:
        archive.writestr("c.log", "c\n")
    assert read_once(tailrace, {"path.regex": r"\w\.(log|log\.gz|zip)"}) == ["a", "b", "c"]
    assert read_once(tailrace, {"path": "in/a.log"}) == ["a"]
    assert spout(tailrace, {"path.regex": "("}, status=2).says("--match")


@rows("`codec`")
@pytest.mark.parametrize(
    ("name", "data", "codec", "expected"),
    [
        ("a.json", '[{"a":1},\n2]', None, ['{"a":1}', "2"]),
        ("a.xml", "<r><e>1</e></r>", None, ["<e>1</e>"]),
        ("a.csv", "h\n1\n", None, ["h", "1"]),
        ("a.json", "[1,\n2]", "line", ["[1,", "2]"]),
        ("a", "[1,2]", "json_array", ["1", "2"]),
        ("a", "<r><e/></r>", "xml", ["<e/>"]),
    ],
)
def test_codecs(tailrace, name, data, codec, expected):
    write(f"in/{name}", data)
    assert read_once(tailrace, {"codec": codec}) == expected


@rows("`publish`", "`component`")
def test_fields(tailrace):
    path = write("in/a", "x\n").resolve()
    os.utime(path, ns=(0, 1_700_000_000_123_000_000))
    said = spout(tailrace, {"path": str(path), "tail": False}, ["last_modified", "log", "_ppf_id", "path"])
    assert run(tailrace).stdout.decode() == f'{{"last_modified":1700000000123,"log":"x","path":"{path}"}}\n'
    assert b"--emit logs=last_modified,log,path" in said.stdout
    for word in ["_ppf_id", "component", "bolts", "other items of spouts"]:
        assert said.says(word, "not translated")


def test_the_later_form(tailrace):
    write("in/a", "x\n")
    node = (
        "dag:\n- type: file_input\n  settings: {path: in, tail: false}\n  publish:\n  - {stream: s, fields: [path]}\n"
    )
    translate(tailrace, "punch", node)
    assert parse_jsonl(run(tailrace).stdout) == [{"path": "in/a"}]


@rows("`ordered`")
def test_the_oldest_comes_first(tailrace):
    for age, name in enumerate("abc"):
        os.utime(write(f"in/{name}", f"{name}\n"), (0, 1000 - age))
    assert read_once(tailrace, {"ordered": True, "tail": True}) == ["c", "b", "a"]


@rows(
    "`tail`",
    "`reader_timeout`",
    "A thread for each file",
    "Rotation",
    "An unfinished last line",
    "Tails only the files that were there at the start",
)
def test_tailing(tailrace):
    said = spout(tailrace, {"reader_timeout": 10**9})
    write("in/a.log", "1\n2")
    process = start(tailrace)
    wait_for(process, ["1"])
    append("in/a.log", "2\n")
    wait_for(process, ["1", "22"])
    write("in/new.log", "3\n")
    wait_for(process, ["1", "22", "3"])
    os.rename("in/a.log", "in/a.log.1")
    write("in/a.log", "4\n")
    wait_for(process, ["1", "22", "3", "4"])
    assert said.says("reader_timeout is not translated")
    assert said.says("appear later")


@rows("`read_file_from_start`", "`watcher`", "`watcher.process_existing_files`")
@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"read_file_from_start": False}, {"added"}),
        ({"watcher": True}, {"old", "added"}),
        ({"watcher": True, "watcher.process_existing_files": False}, set()),
        ({"watcher": True, "tail": False, "watcher.process_existing_files": False}, None),
    ],
)
def test_where_reading_starts(tailrace, settings, expected):
    spout(tailrace, settings)
    write("in/a", "old\n")
    process = start(tailrace)

    def shows_a_new_file(word):
        os.rename(write("next", f"{word} {time.monotonic_ns()}\n"), f"in/{time.monotonic_ns()}")
        return word.encode() in process.stdout

    process.wait_until(lambda: shows_a_new_file("new first"))
    if expected is not None:
        append("in/a", "added\n")
    process.wait_until(
        lambda: shows_a_new_file("new last") and all(w.encode() in process.stdout for w in expected or [])
    )
    assert {log for log in stop(process) if not log.startswith("new")} == (expected or set())


@rows("`multiline`", "`multiline.regex`", "`multiline.startswith`", "`multiline.delimiter`")
@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"multiline": True, "multiline.startswith": "\t"}, ["a\n\tb", "c"]),
        ({"codec": "multiline", "multiline.regex": r"^\s", "multiline.delimiter": ""}, ["a\tb", "c"]),
        ({"multiline.startswith": "\t"}, ["a", "\tb", "c"]),
    ],
)
def test_lines_are_joined(tailrace, settings, expected):
    write("in/a", "a\n\tb\nc\n")
    assert read_once(tailrace, settings) == expected


@rows("`multiline.timeout`")
def test_a_waiting_record_is_released(tailrace):
    said = spout(tailrace, {"multiline": True, "multiline.startswith": "\t", "multiline.timeout": 20})
    assert b"multiline-timeout: 20ms" in said.stdout
    write("in/a", "a\n\tb\n")
    wait_for(start(tailrace), ["a\n\tb"])


@rows("`load_control`", "`load_control.rate`", "`load_control.adaptative`")
@pytest.mark.parametrize(
    ("settings", "count", "printed"),
    [
        ({}, 3000, b"rate: 10000\n"),
        ({"load_control.rate": 100}, 30, b"rate: 100\n"),
        ({"load_control.rate": 100, "load_control.adaptative": True}, 30, b"adaptive: true\n"),
        ({"load_control.rate": 100, "load_control.adaptative": 1}, 30, b"adaptive: true\n"),
    ],
)
def test_reading_is_slowed(tailrace, settings, count, printed):
    write("in/a", "x\n" * count)
    assert printed in spout(tailrace, {"tail": False, "load_control": "rate", **settings}).stdout
    began = time.monotonic()
    assert run(tailrace).written == count
    assert time.monotonic() - began > 0.15


@rows("Repeats or skips records after a restart")
def test_a_restart_goes_on(tailrace):
    assert spout(tailrace, {"tail": False}).says("restart")
    for line in ["1\n", "2\n"]:
        os.makedirs("in", exist_ok=True)
        append("in/a", line)
        run(tailrace, "-o 'out/{id}.jsonl'")
    assert logs(landed()) == ["1", "2"]


@rows("`ack` and `fail`", "`queue_size`", "Repeats or skips records after a restart")
def test_a_failed_record_comes_again_first(tailrace, installed):
    spout(tailrace, {"tail": False, "queue_size": 2})
    write("in/a", "a\nb\nc\n")
    steps = [
        "set state state",
        "source",
        "next 0",
        "next 1",
        "nothing-is-next",
        "fail 0",
        "next 0",
        "ack 0",
        "next 2",
        "end",
    ]
    assert logs(host(installed, *steps).stdout) == ["a", "b", "a", "c"]
    assert logs(host(installed, "set state state", "source", "next 0", "end").stdout) == ["b"]


@rows("Storm's requests")
def test_the_spout_runs_the_pipeline(tailrace):
    spout(tailrace, {"tail": False, "codec": "json_array"}, ["log", "path"])
    write("in/a", '[{"a":1},2]')
    storm = Spout("-c pipeline.yaml --state state --emit logs=log,path", {"logs": ["log", "path"]})
    try:
        assert [(each.stream, each.values) for each in storm.take(2)] == [
            ("logs", ['{"a":1}', "in/a"]),
            ("logs", ["2", "in/a"]),
        ]
    finally:
        storm.kill()
