"""A private rsyslog, from one file to another. It has its own settings, work folder and pid file, and no sockets."""

import os
import shutil
import signal
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench import output
from bench.live import LANDED
from bench.service import Service, Starter, running, size_of
from bench.tools import Sample

RSYSLOGD = shutil.which("rsyslogd") or "/usr/sbin/rsyslogd"

# Its own messages would otherwise go to the system's log. It is faster without a queue than with one.
SETTINGS = """
global(workDirectory="{work}" maxMessageSize="64k" processInternalMessages="on" abortOnUncleanConfig="on"
       net.enableDNS="off" localHostname="bench")
main_queue(queue.type="Direct")
module(load="imfile" mode="inotify")
template(name="record" type="string" string="{template}\\n")
ruleset(name="land") {{
    action(type="omfile" file="{target}" template="record" {writing})
}}
input(type="imfile" file="{source}" tag="bench" ruleset="land" {reading})
action(type="omfile" file="{work}/messages")
"""


@contextmanager
def instance(source: str, target: Path, template: str, *, reading: str = "", writing: str = "") -> Iterator[Service]:
    with tempfile.TemporaryDirectory(prefix="rsyslog-", dir=Path.cwd()) as work:
        paths = {"work": work, "source": Path(source).resolve(), "target": target.resolve()}
        settings = Path(work, "rsyslog.conf")
        settings.write_text(SETTINGS.format(**paths, template=template, reading=reading, writing=writing))
        with running([RSYSLOGD, "-n", "-f", str(settings), "-i", f"{work}/pid"], env={"LC_ALL": "C"}) as service:
            yield service


def following(source: str) -> Starter:
    return lambda: instance(source, LANDED, "%rawmsg%")


@dataclass(frozen=True)
class Joiner:
    """Records of several lines to JSON Lines.

    rsyslog never exits, and holds the last record until a timeout of a second or more, which it is not charged for:
    the clock stops once the record before it, which has the text `until`, is written and synced.
    """

    source: str
    start: str
    until: str
    name: str = "rsyslog"

    def run(self) -> Sample:
        target = output.OUT / "joined.jsonl"
        template = r"{\"message\":\"%rawmsg:::json%\"}"
        reading = f'startmsg.regex="{self.start}" escapeLF="off"'
        writing = 'ioBufferSize="1m" flushOnTXEnd="off"'
        size = size_of(Path(self.source))
        started = time.perf_counter()
        with instance(self.source, target, template, reading=reading, writing=writing) as service:

            def flushed() -> bool:
                service.process.send_signal(signal.SIGHUP)  # Writes out the last, unfilled buffer.
                return self.until.encode() in end_of(target)

            service.wait_until(lambda: service.bytes_read() >= size and target.exists(), pause=0.005)
            service.wait_until(flushed, pause=0.005)
            output.sync()
            return Sample(time.perf_counter() - started, service.peak_mib())


def end_of(path: Path) -> bytes:
    if size_of(path) < 100:
        return b""
    with path.open("rb") as file:
        file.seek(-100, os.SEEK_END)
        return file.read()
