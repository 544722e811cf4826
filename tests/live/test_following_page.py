"""Runs the commands of docs/following.md as they are printed."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager

import pytest
from live_support import wait_for_handlers
from support.command import BINARY, PATIENCE, REPOSITORY, wait_until
from support.files import compress, contents, landed, parse_jsonl, published, write

PAGE = (REPOSITORY / "docs/following.md").read_text()
COMMANDS = dict(re.findall(r"^## ([^\n]+)\n\n```sh\n(.*?)\n```", PAGE, re.MULTILINE | re.DOTALL))


@pytest.fixture(autouse=True)
def _empty_folder_and_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BINARY.parent}:{tmp_path}/bin:{os.environ['PATH']}")


def run(section):
    subprocess.run(["sh", "-c", COMMANDS[section]], check=True, timeout=PATIENCE)


@contextmanager
def running(section):
    with subprocess.Popen(["sh", "-c", f"exec {COMMANDS[section]}"]) as process:
        try:
            wait_for_handlers(process)
            yield process
        finally:
            process.terminate()
    assert process.returncode == 0


def test_every_command_has_a_test():
    assert PAGE.count("```sh") == len(COMMANDS)
    assert all(f"test_{section.lower().replace(' ', '_')}" in globals() for section in COMMANDS)


def test_following():
    write("logs/web/a.log", "a\n")
    write("logs/notes.txt", "no\n")
    with running("Following") as process:
        wait_until(lambda: process.send_signal(signal.SIGHUP) or published("archive"))
    assert landed("archive") == "a\n"


def test_records_of_several_lines():
    write("app.log", "2027-01-02 failed\n  at main\n2027-01-02 done\n")
    run("Records of several lines")
    with open("traces.jsonl") as traces:
        assert parse_jsonl(traces.read()) == [
            {"message": "2027-01-02 failed\n  at main"},
            {"message": "2027-01-02 done"},
        ]


def test_growing_files_in_place():
    write("bin/server", "#!/bin/sh\necho served\n").chmod(0o755)
    for _ in range(2):
        run("Growing files in place")
    assert landed("logs") == "served\nserved\n"


def test_drop_folders():
    os.mkdir("inbox")
    with running("Drop folders"):
        wait_until(lambda: os.path.exists("clean"))
        write("inbox/orders.csv", "n\n1\n")
        wait_until(lambda: published("done"))
    assert (contents("clean"), contents("done")) == ({"orders.jsonl": '{"n":"1"}\n'}, {"orders.csv": "n\n1\n"})


def test_backfills():
    older, newer = '{"ts":"2027-01-02T01:00:00Z"}\n', '{"ts":"2027-01-02T02:00:00Z"}\n'
    os.utime(write("archive/b.gz", compress("gz", older)), (1, 1))
    write("archive/a", newer)
    run("Backfills")
    assert contents("lake") == {"day=2027-01-02/0.jsonl.zst": older + newer}
