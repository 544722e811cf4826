"""Looks at a run from outside: through its metrics, its JSON messages, or a terminal."""

import fcntl
import http.client
import json
import os
import pty
import re
import select
import shlex
import struct
import subprocess
import termios

from support.command import BINARY


def events(text):
    return [json.loads(line) for line in text.split("\n") if line]


class Endpoint:
    """The server of a run that was started with --metrics 0."""

    def __init__(self, process):
        process.wait_until(lambda: "/metrics" in process.stderr)
        self.host, port = re.search(r"http://([\d.]+):(\d+)/metrics", process.stderr).groups()
        self.port = int(port)

    def ask(self, path, method="GET"):
        """The status and the body."""
        connection = http.client.HTTPConnection(self.host, self.port, timeout=60)
        try:
            connection.request(method, path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    @property
    def metrics(self):
        samples = re.findall(r"^tailrace_(\w+) (\S+)$", self.ask("/metrics")[1], re.MULTILINE)
        return {name: float(value) for name, value in samples}


class Terminal:
    """A run whose standard error is a terminal."""

    def __init__(self, arguments, columns=100):
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
        self.process = subprocess.Popen(
            [BINARY, "run", *shlex.split(arguments)],
            stdin=subprocess.DEVNULL,
            stderr=theirs,
            env={**os.environ, "TERM": "xterm"},
        )
        os.close(theirs)
        self._bytes = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()
        os.close(self._ours)

    @property
    def text(self):
        """All that it has been sent."""
        try:
            while select.select([self._ours], [], [], 0)[0]:
                self._bytes += os.read(self._ours, 65536)
        except OSError:  # The run has ended.
            pass
        return self._bytes.decode()

    @property
    def screen(self):
        """The lines that show now. The command erases whatever it draws over."""
        return [line.split("\r")[-1].replace("\033[K", "") for line in self.text.split("\r\n")]
