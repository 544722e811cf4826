"""A scenario set up in a folder, to be run, broken and run again."""

import contextlib
import fcntl
import os
import subprocess
import termios

from .audit import assert_each_once, count_records
from .consumer import Consumer
from .events import as_bytes, by_source
from .process import FINISHED, KILLED, Process


class Pipe:
    """A pipe that outlives its readers, as one does that a supervisor holds."""

    def __init__(self):
        reader, writer = os.pipe()
        self.reader = os.fdopen(reader, "rb")
        self.writer = os.fdopen(writer, "wb")

    def write(self, data):
        self.writer.write(data)
        self.writer.flush()

    def is_empty(self):
        return not any(fcntl.ioctl(self.reader, termios.FIONREAD, bytes(4)))

    def end(self):
        self.writer.close()

    def close(self):
        # The reader goes first, which frees a writer that is blocked.
        self.reader.close()
        with contextlib.suppress(BrokenPipeError):
            self.writer.close()


class Trial:
    """Subclasses feed and check other kinds of job."""

    makes_the_same_calls = True  # In every run of the same input.

    def __init__(self, scenario, folder, takes=False, feed=True):
        """With `takes` the consumer takes files away. Without `feed` the test supplies the input itself."""
        self.scenario = scenario
        self.folder = folder
        self.consumer = Consumer(folder / "out", folder / "taken", takes)
        self.pipe = Pipe() if scenario.is_piped else None
        (folder / "in").mkdir(parents=True)
        if scenario.earlier_events:
            self.write(scenario.earlier_events)
            assert self.start().wait().status == 0
            self.consumer.stale = self.consumer.visible()
        if feed:
            self.feed()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.pipe:
            self.pipe.close()

    def feed(self):
        if self.pipe:
            self.pipe.write(as_bytes(self.scenario.events))
            self.pipe.end()
        else:
            self.write(self.scenario.events)

    def write(self, events, mode="wb"):
        for source, some in by_source(events).items():
            with open(self.folder / source, mode) as file:
                file.write(as_bytes(some))

    def sync_input(self):
        """For input that is written between faults, so that a power cut leaves no doubt about what there is."""
        for path in [*self.folder.glob("in/*"), self.folder / "in"]:
            descriptor = os.open(path, os.O_RDONLY)
            os.fsync(descriptor)
            os.close(descriptor)

    def arguments(self):
        scenario = self.scenario
        return ["-" if self.pipe else scenario.input, "-o", f"out/{scenario.output}", *scenario.pace, *scenario.options]

    def start(self, *options, **faults):
        stdin = self.pipe.reader if self.pipe else subprocess.DEVNULL
        faults = self.scenario.faults | faults
        return Process([*self.arguments(), *options], self.folder, stdin, self.scenario.block_size, **faults)

    def start_and_stop(self, calls, at):
        """Starts a run, and holds it just before the given one of the calls that match, until SIGCONT."""
        return self.start(calls=calls, at=at, action="stop").wait_stopped()

    def run(self, *options, **faults):
        process = self.see_through(self.start(*options, **faults))
        self.look()
        return process

    def see_through(self, process):
        return process.wait()

    def look(self):
        """Checks what must hold whenever a run has ended, however it did."""
        self.consumer.look()

    def after_power_cut(self):
        """Checks what must hold before any recovery."""

    def carried_on_after(self, process, message):
        """Whether the run has reported an error and left some work to the next, as only an endless one may."""
        return False

    def crash(self, calls, at):
        """Runs until just before the given one of the calls that match."""
        process = self.run(calls=calls, at=at, action="die")
        assert process.status == KILLED, process
        return process

    def calls(self, **faults):
        """Runs, and returns the shim's description of each call."""
        log = self.folder / "calls"
        log.write_bytes(b"")
        process = self.run(log=log, **faults)
        assert process.status in (*FINISHED, KILLED), process
        return log.read_text().splitlines()

    def stage_files(self, pattern):
        return sorted(self.folder.glob(f"out/.tailrace/{'?' * 16}/{pattern}"))

    def commits(self):
        return max((int(path.name.split("-")[1]) for path in self.stage_files("commit-*")), default=0)

    def published_count(self):
        """How many records, good or bad, have been published."""
        return count_records(self.consumer.published())

    def conversion_is_over(self):
        """Once a conversion has removed its state, the same command is a new conversion."""
        return self.scenario.is_conversion and self.consumer.sightings and not self.stage_files("lock")

    def finish(self, events=None, **faults):
        """Runs to the end, and checks the guarantee."""
        process = None if self.conversion_is_over() else self.run(**faults)
        assert not process or process.status in FINISHED, process
        self.check(events)
        return process

    def check(self, events=None):
        scenario = self.scenario
        events = scenario.events if events is None else events
        assert_each_once(self.consumer.published(), events, scenario.output, scenario.partition_of)
        self.check_stage()

    def check_stage(self):
        assert not self.stage_files("*" if self.scenario.is_conversion else "[fs]*"), "unfinished files are left"
