"""Formats, codecs and archives. The files must be byte for byte those of a run without faults.

Each record holds a tag such as tag07, by which that run is checked without a parser for its format.
"""

import bz2
import functools
import gzip
import io
import json
import lzma
import re
import subprocess
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .audit import decompress, rejects_in
from .consumer import natural
from .process import FINISHED
from .scenarios import Scenario
from .trial import Trial

TAGS = [f"tag{number:02}" for number in range(12)]
PAD = "é" + "x" * 70
DECOMPRESS = {
    ".gz": gzip.decompress,
    ".xz": lzma.decompress,
    ".bz2": bz2.decompress,
    ".zz": zlib.decompress,
    ".zst": functools.partial(decompress, codec="zst"),
    ".lz4": lambda data: subprocess.run(["lz4", "-dc"], input=data, capture_output=True, check=True).stdout,
}


def comparable(files):
    """The names of rejects hold the time."""
    data = sorted((file for file in files if not file[0].startswith("_rejects/")), key=lambda file: natural(file[0]))
    return data, rejects_in(files)


def tags_in(text):
    return re.findall(r"tag\d\d", text)


class FormatTrial(Trial):
    ended_early = False  # A run that cannot read an input publishes what it has, so the files end in other places.

    def feed(self):
        for name, content in self.scenario.inputs.items():
            (self.folder / "in" / name).write_bytes(content)

    def run(self, *options, **faults):
        process = super().run(*options, **faults)
        self.ended_early |= "could not be read to the end; all else has landed" in process.said
        return process

    def check(self, events=None):
        files = comparable(self.consumer.published())
        if self.ended_early:
            self.scenario.check_tags(*files)
        else:
            assert files == self.scenario.undisturbed
        self.check_stage()


@dataclass(frozen=True)
class Formats(Scenario):
    inputs: dict = field(default_factory=dict)
    rejected: Sequence[str] = ()  # Tags.
    block_size: int = 512
    trial: type[Trial] = FormatTrial
    kills_only: bool = True

    @functools.cached_property
    def undisturbed(self):
        with tempfile.TemporaryDirectory() as folder, FormatTrial(self, Path(folder)) as trial:
            process = trial.run()
            assert process.status in FINISHED, process
            data, rejects = comparable(trial.consumer.published())
        self.check_tags(data, rejects)
        return data, rejects

    def input_of(self, tag):
        """Order is promised within each input. Rows with several have them as plain text."""
        return len(self.inputs) > 1 and next(name for name, data in self.inputs.items() if tag.encode() in data)

    def check_tags(self, data, rejects):
        plain = b"".join(DECOMPRESS.get(Path(name).suffix, bytes)(content) for name, content in data)
        # Without its NULs, UTF-16 shows the tags too.
        tags = tags_in(plain.replace(b"\0", b"").decode("latin-1"))
        assert sorted(tags, key=self.input_of) == [tag for tag in TAGS if tag not in self.rejected]
        assert tags_in("".join(original for _, _, original in rejects)) == list(self.rejected)


def row(inputs, extension, options="", rolls="--roll-count 8", **more):
    inputs = {name: text.encode() if isinstance(text, str) else text for name, text in inputs.items()}
    options = (*options.split(), *rolls.split())
    return Formats(f"{{id}}.{extension}", lambda _: "", (), options, inputs=inputs, **more)


def each(template, tags=TAGS):
    return "".join(template.replace("TAG", tag).replace("PAD", PAD) for tag in tags)


def jsonl(tags=TAGS):
    return each('{"tag":"TAG","pad":"PAD"}\n', tags)


def docker(text):
    return json.dumps({"log": text, "stream": "stdout", "time": "2027-01-02T03:04:05Z"}) + "\n"


def streams_bin():
    return b"".join(bytes([len(value)]) + value for tag in TAGS for value in (tag.encode(), PAD.encode()))


MEMBERS = {"a.csv": "tag,pad\n" + each("TAG,PAD\n", TAGS[:8]), "sub/b.jsonl": jsonl(TAGS[8:])}


def as_zip():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in MEMBERS.items():
            archive.writestr(name, text)
    return data.getvalue()


def as_tar_gz():
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, text in MEMBERS.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()


# The levels up to 3 use ISA-L, whose bytes can vary with the addresses of its buffers.
STEADY = "--level 6"
SCHEMA = "--schema tag:text,pad:text"
JSON = "[" + each('{\n "tag": "TAG",\n "pad": "PAD"\n},\n')[:-2] + "]"
XML = '<?xml version="1.0"?>\n<!DOCTYPE all [<!ENTITY e "entity">]>\n<all xmlns:n="urn:n">\n'
XML += each('<one n:tag="TAG">\n<pad>PAD&e;</pad></one>\n') + "</all>\n"
CSV = "tag;pad\r\n" + each('TAG;"PAD\nmore"\r\n').replace("tag05;", "tag05;extra;")
CRI = each("2027-01-02T03:04:05Z stdout P TAG\n2027-01-02T03:04:05Z stdout F PAD\n")
FLAWED = {"a.jsonl": jsonl(TAGS[:2]), "b.jsonl": jsonl(TAGS[2:10])[:-2] + "\n", "c.jsonl": jsonl(TAGS[10:])}

SCENARIOS = {
    "json-to-xml-lz4": row({"a.json": JSON}, "xml.lz4"),
    "xml-to-json-xz": row({"a.xml": XML}, "json.xz"),
    "csv-to-excel-bzip2": row({"a.csv": CSV}, "csv.bz2", "--format excel-csv", rejected=["tag05"]),
    "utf16-tsv-to-streams-csv-zlib": row(
        {"a.tsv": ("\ufefftag\tpad\n" + each("TAG\tPAD\n")).encode("utf-16-le")},
        "dat.zz",
        f"--input-encoding UTF-16LE --format streams-csv {SCHEMA} {STEADY}",
    ),
    "raw": row({"a.dat": each("TAGPAD\r")}, "dat", "--input-format raw --format raw", rolls=""),
    "pattern-to-streams-txt": row(
        {"a.log": each("TAG PAD\n")}, "dat", r"--pattern (?<tag>\w+)\s(?<pad>.*) --format streams-txt"
    ),
    "logfmt-xz-to-streams-bin": row(
        {"a.log.xz": lzma.compress(each('tag=TAG pad="PAD"\n').encode())},
        "bin",
        f"--input-format logfmt --format streams-bin {SCHEMA} --punctuation add",
    ),
    "cri-to-header-and-footer": row(
        {"a.log": CRI}, "log.gz", "--input-format cri --fields message --header begin --footer end:{count} " + STEADY
    ),
    "docker-to-utf16-json": row(
        {"a.log": each(docker("TAG") + docker("PAD\n"))}, "json", "--input-format docker --encoding UTF-16LE"
    ),
    "streams-csv-bzip2-to-latin1-tsv": row(
        {"a.dat.bz2": bz2.compress(each('"TAG","PAD"\n').encode())},
        "tsv",
        f"--input-format streams-csv {SCHEMA} --encoding ISO-8859-1",
    ),
    "streams-txt-to-dataflow-xml": row(
        {"a.dat": each('{tag="TAG",pad="PAD"}\n')}, "xml", f"--input-format streams-txt {SCHEMA} --format dataflow-xml"
    ),
    "streams-bin-to-jsonl": row({"a.bin": streams_bin()}, "jsonl.zst", f"--input-format streams-bin {SCHEMA}"),
    "zip": row({"a.zip": as_zip()}, "jsonl"),
    "tar-gz": row({"a.tar.gz": as_tar_gz()}, "csv"),
    "reject-input": row(FLAWED, "jsonl", "--on-error reject-input", rejected=TAGS[2:10]),
}
