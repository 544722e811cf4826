"""What follows publishing: moves, compression, checksum files, announcements, commands, links and retention."""

import hashlib
import json
import os
import stat
import zlib

from .audit import assert_each_once, count_records, records_in
from .consumer import Consumer
from .events import make_events
from .process import Process
from .scenarios import Scenario, service
from .trial import Trial

MARKER = "_SUCCESS"
SUM = ".sha256"
# The command must not meet the faults, and what it notes must survive a power cut.
COMMAND = """env -u LD_PRELOAD sh -c 'echo "$TAILRACE_FILE_ID $1" >> ran && sync ran .' sh"""


class Partner(Consumer):
    """Waits for files under their last names."""

    def __init__(self, root, store, takes, endings):
        super().__init__(root, store, takes)
        self.endings = (*endings, SUM, MARKER)

    def visible(self):
        return {name: content for name, content in super().visible().items() if name.endswith(self.endings)}


def records_only(files):
    return [file for file in files if not file[0].endswith((SUM, MARKER))]


class ThreadedTrial(Trial):
    """The work after publishing has threads of its own."""

    makes_the_same_calls = False

    def calls(self, **faults):
        """One thread's after another's, since each syncs for its own commits."""
        threads = {}
        for line in super().calls(log_threads=1, **faults):
            thread, call = line.split(" ", 1)
            threads.setdefault(thread, []).append(call)
        return [call for calls in threads.values() for call in calls]


class DeliveredTrial(ThreadedTrial):
    def __init__(self, scenario, folder, takes=False, feed=True):
        super().__init__(scenario, folder, feed=feed)
        self.last_folder = folder / ("done" if "--move-to" in scenario.options else "out")
        self.extension = ".gz" if "--compress-closed" in scenario.options else ""
        self.consumer = Partner(self.last_folder, folder / "taken", takes, [f".jsonl{self.extension}"])
        # A rename cannot take a file off the far file system of the power cuts.
        self.consumer.takes &= not (folder / "done").is_symlink()

    def start(self, *options, **faults):
        faults = self.scenario.faults | faults
        narrow = ("sh", "-c", 'umask 077 && exec "$@"', "sh") if "--dir-mode" in self.scenario.options else ()
        arguments = [*self.arguments(), *options]
        return Process(arguments, self.folder, block_size=self.scenario.block_size, wrapper=narrow, **faults)

    def look(self):
        self.check_modes()
        super().look()
        seen = {name for name, _ in self.consumer.sightings}
        for name in seen:
            assert not name.endswith(SUM) or name.removesuffix(SUM) in seen, f"{name} came before its file"
        if MARKER in seen:
            assert count_records(records_only(self.consumer.sightings)) == len(self.scenario.events), (
                "the marker is early"
            )

    def after_power_cut(self):
        self.look()

    def check_modes(self):
        if "--dir-mode" not in self.scenario.options:
            return
        for path in [*self.folder.glob("out"), *self.folder.glob("out/[!.]*"), *self.folder.glob("out/[!.]*/*")]:
            assert stat.S_IMODE(path.stat().st_mode) == (0o750 if path.is_dir() else 0o640), f"the mode of {path}"

    def check(self, events=None):
        scenario = self.scenario
        everything = self.consumer.published()
        files = records_only(everything)
        assert_each_once(files, scenario.events, scenario.output, scenario.partition_of)
        assert (MARKER, b"") in everything
        self.check_sums(files, [file for file in everything if file[0].endswith(SUM)])
        announced = self.check_announced(files)
        if "--exec" in scenario.options:
            ran = dict.fromkeys((self.folder / "ran").read_text().splitlines())
            assert list(ran) == [f"{line['id']} {line['path']}" for line in announced]
        if "--in-place" in scenario.options:
            assert os.readlink(self.folder / "latest").startswith("out/")
        else:
            assert os.path.realpath(self.folder / "latest") == announced[-1]["path"]
        originals = Consumer(self.folder / "out", None, takes=False).visible()
        assert not [name for name in originals if name.endswith(".jsonl")], "originals are left"
        assert not list(self.folder.glob("done/.tailrace/*/*")), "copies are left"
        self.check_stage()

    def check_sums(self, files, sums):
        wanted = [
            (name + SUM, f"{hashlib.sha256(content).hexdigest()}  {os.path.basename(name)}\n".encode())
            for name, content in files
        ]
        assert sorted(sums) == sorted(wanted), "the checksum files are not one for each file"

    def check_announced(self, files):
        text = (self.folder / "announced").read_text()
        assert "\0" not in text, f"there are zeros in {text!r}"
        lines = [json.loads(line) for line in text.splitlines()]
        folder = self.last_folder.resolve()
        wanted = [
            (str(folder / name), len(records_in(name, content)), len(content), f"crc32:{zlib.crc32(content):08x}")
            for name, content in files
        ]
        assert sorted((line["path"], line["records"], line["bytes"], line["checksum"]) for line in lines) == sorted(
            wanted
        )
        return lines


class KeptTrial(ThreadedTrial):
    """All files are the same size, and the limit is two of them."""

    def __init__(self, scenario, folder, takes=False, feed=True):
        super().__init__(scenario, folder, feed=feed)
        (folder / "out").mkdir()
        (folder / "out/9.jsonl").write_bytes(b"")

    def look(self):
        numbers = [int(name.removesuffix(".jsonl")) for name in self.consumer.visible() if name != "9.jsonl"]
        assert sorted(numbers) == list(range(min(numbers, default=0), max(numbers, default=-1) + 1))
        assert len(numbers) >= min(max(numbers, default=-1) + 1, 2), "too much was deleted"

    def check(self, events=None):
        lines = [f"{event.text}\n".encode() for event in self.scenario.events]
        assert self.consumer.visible() == {"2.jsonl": lines[2], "3.jsonl": lines[3], "9.jsonl": b""}
        self.check_stage()


def same_size_events():
    events = make_events("in/a.jsonl", 4, bad_every=0)
    return [event._replace(text=f'{{"seq":{event.fields["seq"]}}}') for event in events]


EVENTS = make_events("in/a.jsonl", 12, bad_every=0)
EVERYTHING = ("--checksum-file", "--announce", "announced", "--link", "latest", "--success-file")
DELIVERED = Scenario(
    "{id}.jsonl", lambda _: "", EVENTS, EVERYTHING, block_size=1024, trial=DeliveredTrial, kills_only=True
)
MOVED = DELIVERED.but("--move-to", "done")
FAR = {"exdev": "rename */out/!(.tailrace/*) */done/*"}
MODES = ("--file-mode", "0640", "--dir-mode", "0750")

SCENARIOS = {
    "after-move": MOVED.but("--roll-count", "4", "--exec", COMMAND),
    "after-move-far": MOVED.but("--roll-count", "3", output="{.service}.jsonl", partition_of=service, faults=FAR),
    "after-compress": DELIVERED.but("--in-place", "--roll-count", "5", "--compress-closed", "gzip", kills_only=False),
    "after-modes": MOVED.but(*MODES, output="{.service}/{id}.jsonl", partition_of=service),
    "after-conversion": MOVED.but(output="all.jsonl", partition_of=lambda _: "all"),
    "after-keep": Scenario(
        "{id}.jsonl",
        lambda _: "",
        same_size_events(),
        ("--roll-count", "1", "--keep-size", "20"),
        block_size=16,
        trial=KeptTrial,
        kills_only=True,
    ),
}
