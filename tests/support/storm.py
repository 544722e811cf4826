"""Plays Storm's side of the multilang protocol against `tailrace spout`."""

import json
import os
import shlex
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from support.command import BINARY, PATIENCE, wait_until

ENDED = "tailrace: the input has ended, and all that was read is acknowledged"


@dataclass
class Tuple:
    id: str
    stream: str
    values: list

    @property
    def log(self):
        return self.values[0]


class Spout:
    """One task. `task` counts from 0 among `tasks`, and `declared` maps each stream to its fields."""

    def __init__(self, arguments, declared=None, task=0, tasks=1, env=None):
        self.logs = []
        self.errors = []
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [BINARY, "spout", *shlex.split(arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            env={**os.environ, **(env or {})},
        )
        self.pid_folder = Path("pids \U0001f4c1 é").resolve()
        self.pid_folder.mkdir(exist_ok=True)
        # Ids from 9 on are in another order as text.
        components = {"1": "__acker", "2": "bolt"} | {str(9 + number): "files" for number in reversed(range(tasks))}
        streams = {"__ack_init": ["id", "init-val", "spout-task"]} | (declared or {"default": ["log"]})
        context = {"taskid": 9 + task, "task->component": components, "stream->outputfields": streams}
        conf = {"topology.name": 'a "}] \\', "nested": [{"pidDir": "/wrong"}, 1.5e3, None]}
        # A spout whose flags are wrong may have ended by now.
        with suppress(BrokenPipeError):
            self.send(json.dumps({"conf": conf, "pidDir": str(self.pid_folder), "context": context}, indent=1))
        self.greeting = self.receive()

    def send(self, text):
        os.write(self.process.stdin.fileno(), text.replace("/", "\\/").encode() + b"\nend\n")

    def receive(self):
        """Returns None if the spout has closed its output."""
        text = b"".join(iter(lambda: self.process.stdout.readline() or b"end\n", b"end\n"))
        return json.loads(text.decode()) if text else None

    def command(self, name, tuple_id=""):
        """Returns the tuples that come before the sync."""
        self.send(json.dumps({"command": name, "id": tuple_id}))
        tuples = []
        while (message := self.receive()) != {"command": "sync"}:
            assert message, self.stderr
            if message["command"] == "emit":
                assert message["need_task_ids"] is False
                tuples.append(Tuple(message["id"], message["stream"], message["tuple"]))
            else:
                {"log": self.logs, "error": self.errors}[message["command"]].append(message["msg"])
        return tuples

    def next(self):
        return self.command("next")

    def take(self, count):
        tuples = []
        while len(tuples) < count:
            tuples += self.next() or wait_until(self.next)
        return tuples

    def ack(self, *tuples):
        assert not [more for each in tuples for more in self.command("ack", each.id)]

    def fail(self, *tuples):
        assert not [more for each in tuples for more in self.command("fail", each.id)]

    def drain(self):
        """Acknowledges and returns all tuples, until the input has ended or the spout has failed."""
        tuples = []

        def is_over():
            while more := self.next():
                tuples.extend(more)
                self.ack(*more)
            return ENDED in self.logs or self.errors

        wait_until(is_over)
        return tuples

    @property
    def stderr(self):
        return os.pread(self._stderr.fileno(), 1 << 20, 0).decode()

    def finish(self, status=0):
        self.process.stdin.close()
        assert status in (self.process.wait(PATIENCE), None), self.stderr
        return self.stderr

    def kill(self):
        self.process.kill()
        self.process.wait()
        for file in (self._stderr, self.process.stdin, self.process.stdout):
            file.close()
