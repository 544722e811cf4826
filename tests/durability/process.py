"""One tailrace process, with the fault shim loaded."""

import os
import select
import signal
import subprocess
import time
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / os.environ.get("TAILRACE_BUILD", "build")
PATIENCE = 120  # Seconds. Only a hang takes this long.
KILLED = -signal.SIGKILL
FINISHED = (0, 3)

running = set()


def wait_until(condition, pause=0.002):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)


class Process:
    """`faults` are the shim's variables in lower case: at=3 is FAULTS_AT=3."""

    def __init__(
        self, arguments, folder, stdin=subprocess.DEVNULL, block_size=None, wrapper=(), program=None, **faults
    ):
        variables = {f"FAULTS_{name.upper()}": str(value) for name, value in faults.items()}
        variables["LD_PRELOAD"] = str(BUILD / "libfaults.so")
        if block_size:
            variables["TAILRACE_BLOCK_SIZE"] = str(block_size)
        self.child = subprocess.Popen(
            [*wrapper, *(program or (BUILD / "tailrace", "run")), *arguments],
            cwd=folder,
            env=os.environ | variables,
            stdin=stdin,
            stderr=subprocess.PIPE,
        )
        self.status = None
        self._said = b""
        running.add(self)

    def __repr__(self):
        return f"<status {self.status}: {self.said[-400:]!r}>"

    def _listen(self, seconds):
        stderr = self.child.stderr
        if stderr.closed or not select.select([stderr], [], [], seconds)[0]:
            return False
        more = os.read(stderr.fileno(), 65536)
        self._said += more
        if not more:
            stderr.close()
        return True

    @property
    def said(self):
        while self._listen(0):
            pass
        return self._said.decode(errors="replace")

    @property
    def alive(self):
        return self.child.poll() is None

    def handles(self, number):
        """Whether it has come far enough to catch the signal."""
        status = Path(f"/proc/{self.child.pid}/status").read_text()
        return bool(int(status.partition("SigCgt:")[2].split()[0], 16) >> (number - 1) & 1)

    def wait(self):
        while not self.child.stderr.closed:
            assert self._listen(PATIENCE), "tailrace hangs"
        self.status = self.child.wait()
        running.discard(self)
        return self

    def wait_for(self, condition):
        """Waits for something that the process must bring about before it ends."""
        wait_until(lambda: condition() or not self.alive)
        assert condition(), self.wait()
        return self

    def wait_stopped(self):
        """Waits for the shim's action `stop`."""
        event = os.waitid(os.P_PID, self.child.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        assert event.si_code == os.CLD_STOPPED, self.wait()
        return self

    def send(self, *signals):
        for number in signals:
            self.child.send_signal(number)
        return self

    def kill(self):
        return self.send(signal.SIGKILL).wait()


def kill_all():
    for process in list(running):
        process.kill()
