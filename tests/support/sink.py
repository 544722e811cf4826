"""A sink of the C library in a process of its own, through tests/library/drive_sink.c."""

import itertools
import subprocess
import tempfile
from datetime import datetime, timedelta, timezone

from support.command import BINARY, PATIENCE
from support.files import as_bytes

NULL, BOOLEAN, INTEGER, FLOAT, TIME, TEXT, BINARY_VALUE, JSON = range(8)
DRAIN, CHECKPOINT, RESET, RETIRE = range(4)
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


class Refused(Exception):
    def __init__(self, status, reason):
        super().__init__(reason)
        self.status = status


def typed(value):
    """A tuple is a type and its value."""
    if isinstance(value, tuple):
        return value
    if isinstance(value, datetime):
        return TIME, (value - EPOCH) // timedelta(microseconds=1) * 1000
    if value is None or isinstance(value, bool):
        return NULL if value is None else BOOLEAN, int(bool(value))
    return {int: INTEGER, float: FLOAT, str: TEXT, bytes: BINARY_VALUE}[type(value)], value


class Handle:
    """A sink, or a group in one."""

    def __init__(self, program, number):
        self.program = program
        self.number = number

    def call(self, name, *words):
        return self.program.call(name, self.number, *words)

    def write(self, data):
        self.call("write", data)
        return self

    def put(self, **fields):
        self.call("put", *itertools.chain.from_iterable((name, *typed(value)) for name, value in fields.items()))
        return self

    def begin(self, name="", level=""):
        group = Handle(self.program, next(self.program.numbers))
        group.call("begin", self.number, level, name)
        return group

    def mark(self):
        self.call("mark")
        return self

    def commit(self, position=""):
        self.call("commit", position)
        return self

    def step(self, step, number):
        self.call("step", step, number)
        return self

    def close(self):
        self.call("close")

    def abandon(self):
        self.call("abandon")


class SinkProgram:
    """Options are keywords, with _ for -."""

    def __init__(self, env=None, cwd=None, **options):
        words = [word for name, value in options.items() for word in (name.replace("_", "-"), str(value))]
        self.numbers = itertools.count(1)
        self.dropped = 0
        self.position = None
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [BINARY.parent / "drive_sink", *words],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            env=env,
            cwd=cwd,
            bufsize=0,
        )

    def call(self, name, number, *words):
        """Raises EOFError if the process has died."""
        spelled = [f"x{as_bytes(word if isinstance(word, str | bytes) else repr(word)).hex()}" for word in words]
        line = memoryview(" ".join([name, str(number), *spelled]).encode() + b"\n")
        try:
            while line:
                line = line[self.process.stdin.write(line) :]
        except BrokenPipeError:
            raise EOFError from None
        answer = self.process.stdout.readline().decode()
        if not answer:
            raise EOFError
        status, dropped, text = answer[:-1].split(" ", 2)
        self.dropped = int(dropped)
        if status != "0":
            raise Refused(int(status), text)
        return text

    def open(self, keeps_position=False):
        self.position = self.call("open", 0, int(keeps_position))
        return Handle(self, 0)

    @property
    def said(self):
        self._stderr.seek(0)
        return self._stderr.read().decode().splitlines()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def end(self):
        """Returns the exit status, which a sanitizer's finding shows in."""
        with self._stderr, self.process:
            self.process.stdin.close()
            return self.process.wait(PATIENCE)
