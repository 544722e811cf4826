"""Input files: made from a seed on all cores, and kept until their recipe changes."""

import gzip
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from random import Random

SEED = 1
CHUNKS = 100  # Each has its own seed, so the bytes do not depend on the number of cores.
COMPRESSORS = {".zz": "pigz -z", ".zst": "zstd", ".lz4": "lz4", ".xz": "xz", ".bz2": "bzip2"}  # On default levels.


def members(name: str) -> list[Path]:
    """A file, or a folder's files by name."""
    path = Path(name)
    return sorted(path.iterdir()) if path.is_dir() else [path]


@dataclass(frozen=True)
class Dataset:
    name: str
    record: Callable[[Random, int], str]
    count: int
    header: str = ""
    scales: bool = True
    footer: str = ""
    encoding: str = "utf-8"

    def chunk(self, numbers: range) -> bytes:
        rng = Random(f"{SEED}:{numbers.start}")
        return "".join([self.record(rng, number) for number in numbers]).encode(self.encoding)

    def prepare(self, scale: float) -> None:
        """Leave the file in the current folder, synced and in the page cache."""
        count = max(1, round(self.count * scale)) if self.scales else self.count
        path, stamp = Path(self.name), Path(f".{self.name}.recipe")
        sample = self.header.encode() + self.chunk(range(max(1, self.count // 1000))) + self.footer.encode()
        recipe = f"{count} {hashlib.sha256(sample).hexdigest()}\n"
        if not (path.exists() and stamp.exists() and stamp.read_text() == recipe):
            stamp.unlink(missing_ok=True)
            self.generate(count)
            stamp.write_text(recipe)
        for member in members(self.name):
            with member.open("rb") as file:
                while file.read(1 << 20):
                    pass

    def generate(self, count: int) -> None:
        print(f"Generating {self.name}: {count:,} records", file=sys.stderr)
        chunks = [range(count * n // CHUNKS, count * (n + 1) // CHUNKS) for n in range(CHUNKS)]
        compressed = self.name.endswith(".gz")
        with (
            ProcessPoolExecutor() as pool,
            gzip.GzipFile(self.name, "wb", compresslevel=6, mtime=0) if compressed else open(self.name, "wb") as file,
        ):
            file.write(self.header.encode(self.encoding))
            for data in pool.map(self.chunk, chunks):
                file.write(data)
            file.write(self.footer.encode(self.encoding))
        path = Path(self.name)
        if program := COMPRESSORS.get(path.suffix):
            packed = subprocess.run([*program.split(), "-c"], input=path.read_bytes(), capture_output=True, check=True)
            path.write_bytes(packed.stdout)
        os.sync()


@dataclass(frozen=True)
class Folder(Dataset):
    """Each record is a file."""

    def write_file(self, number: int) -> None:
        Path(self.name, f"{number:05}.log").write_bytes(self.chunk(range(number, number + 1)))

    def generate(self, count: int) -> None:
        print(f"Generating {self.name}: {count:,} files", file=sys.stderr)
        shutil.rmtree(self.name, ignore_errors=True)
        os.mkdir(self.name)
        with ProcessPoolExecutor() as pool:
            list(pool.map(self.write_file, range(count), chunksize=100))
        os.sync()


@dataclass(frozen=True)
class Repeated:
    """A file's records many times over, between one header and one footer. It is too large to keep."""

    source: Dataset
    times: int
    joiner: str = ""

    @property
    def name(self) -> str:
        return f"repeated-{self.source.name}"

    def blocks(self) -> Iterator[bytes]:
        header, footer = self.source.header.encode(), self.source.footer.encode()
        body = Path(self.source.name).read_bytes().removeprefix(header).removesuffix(footer)
        yield from [header, body, *[self.joiner.encode(), body] * (self.times - 1), footer]

    def prepare(self, scale: float) -> None:
        self.source.prepare(scale)
        print(f"Generating {self.name}: {self.times} times {self.source.name}", file=sys.stderr)
        with open(self.name, "wb") as file:
            file.writelines(self.blocks())

    def discard(self) -> None:
        Path(self.name).unlink(missing_ok=True)
