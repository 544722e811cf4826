"""Runs `tailrace run`. Arguments are one string, split as a shell would but never expanded."""

import os
import re
import shlex
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from support.files import as_bytes, write

REPOSITORY = Path(__file__).resolve().parents[2]
BINARY = REPOSITORY / os.environ.get("TAILRACE_BUILD", "build") / "tailrace"
PATIENCE = 120

SUMMARY = re.compile(r"(\d+) written, (\d+) rejected; (\d+) files? published")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
    return value


@dataclass
class Result:
    status: int
    stdout: bytes
    stderr: str

    @property
    def counts(self):
        """Records written, records rejected and files published, as the summary has them."""
        summary = SUMMARY.search(self.stderr)
        assert summary, self.stderr
        return tuple(map(int, summary.groups()))

    @property
    def written(self):
        return self.counts[0]

    @property
    def notices(self):
        """Every line of standard error but the summary."""
        return [line for line in self.stderr.split("\n") if line and not SUMMARY.search(line)]

    def says(self, *words):
        """Whether one message has all of the words."""
        return any(all(word in line for word in words) for line in self.notices)


class Process:
    """A run that is under way."""

    def __init__(self, words, stdin, env):
        self._stdout = tempfile.TemporaryFile()  # noqa: SIM115
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(words, stdin=stdin, stdout=self._stdout, stderr=self._stderr, env=env)

    @property
    def pid(self):
        return self._process.pid

    @property
    def stdout(self):
        return _contents(self._stdout)

    @property
    def stderr(self):
        return _contents(self._stderr).decode(errors="surrogateescape")

    def send(self, data):
        self._process.stdin.write(as_bytes(data))
        self._process.stdin.flush()

    def signal(self, number):
        self._process.send_signal(number)

    def wait_until(self, condition):
        """Fails at once if the run ends first."""

        def is_met():
            has_ended = self._process.poll() is not None
            met = condition()
            assert met or not has_ended, self.stderr
            return met

        wait_until(is_met)

    def finish(self, status=0, last_input=None):
        """Ends the input, waits for the run, and checks its exit status unless that is None."""
        self._process.communicate(last_input, timeout=PATIENCE)
        result = Result(self._process.returncode, self.stdout, self.stderr)
        assert status in (None, result.status), result.stderr
        return result

    def end(self):
        with self._stdout, self._stderr, self._process:
            self._process.kill()


def _contents(file):
    return os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0)


class Tailrace:
    def __init__(self):
        self._started = []

    def start(self, arguments, *, stdin=subprocess.PIPE, env=None, under="", command="run"):
        """`env` adds to the environment, and `under` is a wrapper such as `prlimit --nofile=256`."""
        words = [*shlex.split(under), BINARY, *shlex.split(command), *shlex.split(arguments)]
        self._started.append(Process(words, stdin, {**os.environ, **(env or {})}))
        return self._started[-1]

    def run(self, arguments, *, status=0, pipe=None, stdin=subprocess.DEVNULL, **options):
        """Runs to the end. `pipe` is data to send through standard input."""
        process = self.start(arguments, stdin=stdin if pipe is None else subprocess.PIPE, **options)
        result = process.finish(status, None if pipe is None else as_bytes(pipe))
        self._started.pop().end()
        return result

    def convert(self, data, source, target, arguments="", **options):
        """Sends a file in one format to standard output in another."""
        write(f"in.{source}", data)
        return self.run(f"in.{source} -o - --format {target} {arguments}", **options)

    def end_all(self):
        while self._started:
            self._started.pop().end()
