"""Input files: made from a seed on all cores, and kept until their recipe changes."""

import gzip
import hashlib
import os
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from random import Random

SEED = 1
CHUNKS = 100  # Each has its own seed, so the bytes do not depend on the number of cores.


@dataclass(frozen=True)
class Dataset:
    name: str
    record: Callable[[Random, int], str]
    count: int
    header: str = ""
    scales: bool = True

    def chunk(self, numbers: range) -> bytes:
        rng = Random(f"{SEED}:{numbers.start}")
        return "".join([self.record(rng, number) for number in numbers]).encode()

    def prepare(self, scale: float) -> None:
        """Leave the file in the current folder, synced and in the page cache."""
        count = max(1, round(self.count * scale)) if self.scales else self.count
        path, stamp = Path(self.name), Path(f".{self.name}.recipe")
        sample = self.header.encode() + self.chunk(range(max(1, self.count // 1000)))
        recipe = f"{count} {hashlib.sha256(sample).hexdigest()}\n"
        if not (path.exists() and stamp.exists() and stamp.read_text() == recipe):
            stamp.unlink(missing_ok=True)
            self.generate(count)
            stamp.write_text(recipe)
        with path.open("rb") as file:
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
            file.write(self.header.encode())
            for data in pool.map(self.chunk, chunks):
                file.write(data)
        os.sync()
