"""Programs that run until they are stopped."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

PATIENCE = 60  # Seconds.


@dataclass(frozen=True)
class Service:
    process: subprocess.Popen[bytes]

    def wait_until(self, done: Callable[[], bool], pause: float) -> None:
        deadline = time.monotonic() + PATIENCE
        while not done():
            if self.process.poll() is not None:
                raise RuntimeError("it ended by itself")
            if time.monotonic() > deadline:
                raise RuntimeError(f"the output was not all there after {PATIENCE} s")
            time.sleep(pause)

    def cpu_seconds(self) -> float:
        """Of all threads. The clock is clock_getcpuclockid()'s, since /proc counts only hundredths of a second."""
        return time.clock_gettime(~self.process.pid << 3 | 2)

    def bytes_read(self) -> int:
        return int(Path(f"/proc/{self.process.pid}/io").read_text().split()[1])

    def peak_mib(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024


Starter = Callable[[], AbstractContextManager[Service]]


@contextmanager
def running(command: Sequence[str], env: dict[str, str] | None = None) -> Iterator[Service]:
    """Start a command, and end it with SIGTERM afterwards. It must then exit cleanly."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=env)
        try:
            yield Service(process)
            process.terminate()
            if process.wait(PATIENCE):
                raise RuntimeError(f"exit status {process.returncode}")
        except RuntimeError as error:
            log.seek(0)
            raise RuntimeError(f"{error}: {log.read()}") from None
        finally:
            process.kill()
            process.wait()


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0
