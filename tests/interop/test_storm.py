"""The example topology in Apache Storm's LocalCluster. TAILRACE_STORM_LINES sets the lines of each file."""

import fcntl
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from support.command import BINARY, REPOSITORY, wait_until
from support.files import append, write
from support.maven import jars_of

HERE = Path(__file__).parent
EXAMPLE = REPOSITORY / "examples/storm/EveryLine.java"
LINES = int(os.environ.get("TAILRACE_STORM_LINES", "2000"))
FILES = 9
TASKS = 3
LOGGING = """
appender.file.type = File
appender.file.name = file
appender.file.fileName = storm.log
rootLogger.level = info
rootLogger.appenderRef.file.ref = file
"""


class Cluster:
    def __init__(self):
        jars = jars_of(HERE / "storm.xml")
        subprocess.run(
            ["javac", "-proc:none", "-cp", f"{jars}/*", "-d", ".", EXAMPLE, HERE / "StormOnLoopback.java"], check=True
        )
        write("log4j2.properties", LOGGING)
        java = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8"]
        java += ["-Dstdout.encoding=UTF-8", f"-Djava.io.tmpdir={Path.cwd()}", "-cp", f".:{jars}/*"]
        with open("printed", "wb") as printed:
            self.process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *java, "StormOnLoopback", Path("logs").resolve(), "state"],
                stdin=subprocess.PIPE,
                stdout=printed,
                env={**os.environ, "PATH": f"{BINARY.parent}:{os.environ['PATH']}"},
            )

    def order(self, word):
        self.process.stdin.write(f"{word}\n".encode())
        self.process.stdin.flush()

    def wait_until(self, condition):
        wait_until(lambda: self.process.poll() is not None or condition())
        assert self.process.poll() is None, Path("storm.log").read_text()[-4000:]

    def wait_for_log(self, text, count):
        self.wait_until(lambda: Path("storm.log").read_text().count(text) >= count)

    def wait_for_tuples(self, expected):
        self.wait_until(lambda: Path("printed").read_bytes().count(b"\n") >= len(expected))
        self.wait_until(lambda: set(received()) >= set(expected))


@pytest.fixture
def storm(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cluster = Cluster()
    yield cluster
    with cluster.process:
        cluster.process.kill()


def received():
    """Each tuple less its time, which must be one in milliseconds."""
    return re.findall(r"^\d{13} (.*)\n", Path("printed").read_bytes().decode(errors="replace"), re.M)


def add_lines(word, count):
    """Returns the tuples that they must become, less their times."""
    tuples = []
    for number in range(FILES):
        path = Path(f"logs/app{number}.log").resolve()
        lines = [f'{word} {number}.{line} "é" \\ \U0001f600' for line in range(count)]
        append(path, "".join(f"{line}\n" for line in lines))
        tuples += [f"{path}: {line}" for line in lines]
    return tuples


def spouts_have_ended():
    for path in Path("state").rglob("lock"):
        with open(path) as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
    return True


def test_apache_storm_gets_every_line_though_its_bolt_fails_a_tenth(storm):
    Path("logs").mkdir()
    expected = add_lines("first", LINES)
    storm.order("submit")
    storm.wait_for_tuples(expected)
    assert len(list(Path("state/.tailrace").iterdir())) == TASKS

    storm.order("deactivate")
    storm.wait_for_log("Deactivating spout", TASKS)
    expected += add_lines("paused", 50)
    storm.order("activate")
    storm.wait_for_tuples(expected)
    assert Counter(received()) == Counter(expected)

    storm.order("kill")
    storm.wait_until(spouts_have_ended)
    expected += add_lines("later", 50)
    storm.order("submit")
    storm.wait_for_tuples(expected)
    # Storm may have stopped before its last acks, but the first lines were over long before.
    assert set(received()) == set(expected)
    assert sum(": first " in each for each in received()) == FILES * LINES


def test_the_page_about_storm_shows_the_example_that_ran():
    assert EXAMPLE.read_text() in (REPOSITORY / "docs/storm.md").read_text()
