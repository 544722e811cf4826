"""A pipeline that a test can pause, stop and kill, and the ways in which logs are rotated."""

import gzip
import os
import shutil
import signal
from contextlib import contextmanager, suppress
from pathlib import Path

from support.command import BINARY, wait_until
from support.files import landed, write

ABSENCES = ["running", "paused", "stopped", "killed"]
IN_PLACE = "-o out/all.log --in-place"
MISHAPS = {"LD_PRELOAD": str(BINARY.parent / "libmishaps.so")}


def mishap(name):
    return write(f"mishaps/{name}", "")


def _status(process, key):
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(line.split()[1] for line in lines if line.startswith(key))


def wait_for_handlers(process):
    wait_until(lambda: int(_status(process, "SigCgt"), 16) >> (signal.SIGTERM - 1) & 1)


def wait_for_pause(process):
    wait_until(lambda: _status(process, "State") == "T")


def open_files(process):
    names = []
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            names.append(os.readlink(link))
    return names


def is_committed(text):
    """Whether an unpublished file holds the text."""
    for path in Path("out/.tailrace").rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            if text.encode() in path.read_bytes():
                return True
    return False


class Pipeline:
    """One command, run as often as the test likes. `live` holds the options that make it endless."""

    def __init__(self, tailrace, arguments, *, output=IN_PLACE, live="--follow", **options):
        self._tailrace = tailrace
        self._arguments = f"{arguments} {output} --commit-interval 20ms"
        self._live = live
        self._options = options
        self._notices = []
        self.process = None
        self.start()

    @property
    def notices(self):
        return [notice for notice in self._notices if "carrying on after" not in notice]

    def start(self):
        self.process = self._tailrace.start(f"{self._arguments} {self._live}", **self._options)
        wait_for_handlers(self.process)

    def stop(self, number=signal.SIGTERM):
        self.process.signal(number)
        self._notices += self.process.finish(-number if number == signal.SIGKILL else 0).notices
        self.process = None

    def kill(self):
        self.stop(signal.SIGKILL)

    def run_once(self, status=0):
        self._notices += self._tailrace.run(self._arguments, status=status, **self._options).notices

    @contextmanager
    def absent(self, how):
        """The body runs while the pipeline is in one of the ABSENCES."""
        if how == "paused":
            self.process.signal(signal.SIGSTOP)
            wait_for_pause(self.process)
        elif how != "running":
            self.stop(signal.SIGTERM if how == "stopped" else signal.SIGKILL)
        yield
        if how == "paused":
            self.process.signal(signal.SIGCONT)
        elif how != "running":
            self.start()

    @contextmanager
    def caught_at(self, event):
        """The body runs once the pipeline has come to an event of mishaps.c. Enter while it is stopped."""
        mishap(f"stop-at-{event}")
        self.start()
        wait_for_pause(self.process)
        yield
        self.process.signal(signal.SIGCONT)

    def wait_until(self, condition):
        self.process.wait_until(condition)

    def wait_for_notice(self, words):
        self.wait_until(lambda: words in self.process.stderr)

    def expect(self, text, ordered=True):
        self.wait_until(lambda: len(landed()) >= len(text))
        assert_same_lines(landed(), text, ordered)

    def finish(self, text, ordered=True, notices=()):
        """Checks the output, that a later run adds nothing to it, and that no more was said than `notices`."""
        self.expect(text, ordered)
        self.stop()
        self.run_once()
        assert_same_lines(landed(), text, ordered)
        assert len(self.notices) == len(notices), self.notices
        assert all(words in notice for words, notice in zip(notices, self.notices, strict=True)), self.notices


def assert_same_lines(found, expected, ordered=True):
    """Names the first difference. A diff of long texts would take minutes."""
    if found == expected:
        return
    found, expected = ((list if ordered else sorted)(text.split("\n")) for text in (found, expected))
    for at, (one, other) in enumerate(zip(found, expected, strict=False)):
        assert one == other, f"line {at + 1} of {len(found) - 1}, where {len(expected) - 1} were expected"
    assert len(found) == len(expected)


def shift(log):
    """Frees the name of the first generation, and returns it."""
    log = Path(log)
    numbers = {path: path.name[len(log.name) + 1 :].split(".") for path in log.parent.glob(f"{log.name}.[0-9]*")}
    for path, (number, *rest) in sorted(numbers.items(), key=lambda item: -int(item[1][0])):
        path.rename(".".join([str(log), str(int(number) + 1), *rest]))
    return Path(f"{log}.1")


def rename(log, to=None):
    rotated = Path(log).rename(to or shift(log))
    Path(log).touch()
    return rotated


def copy_and_cut(log, to=None):
    rotated = shutil.copyfile(log, to or shift(log))
    os.truncate(log, 0)
    return Path(rotated)


def gzip_away(path):
    packed = write(f"{path}.gz", gzip.compress(Path(path).read_bytes(), 1))
    shutil.copystat(path, packed)
    os.unlink(path)
    return packed


def restore(folder):
    """Replaces a folder with a copy that has the same names, bytes and times."""
    shutil.copytree(folder, f"{folder}-restored")
    shutil.rmtree(folder)
    os.rename(f"{folder}-restored", folder)


ROTATIONS = {
    "rename": rename,
    "copytruncate": copy_and_cut,
    "rename and compress": lambda log: gzip_away(rename(log)),
    "copytruncate and compress": lambda log: gzip_away(copy_and_cut(log)),
}
