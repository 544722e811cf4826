"""The folder that every timed run writes to."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

OUT = Path("out")
DECOMPRESSORS = {  # By a file's first two bytes.
    b"\x1f\x8b": "gzip",
    b"\x28\xb5": "zstd",
    b"\x04\x22": "lz4",
    b"\xfd7": "xz",
    b"BZ": "bzip2",
    b"\x78\x01": "pigz",  # zlib's header tells of the level.
    b"\x78\x9c": "pigz",
}


def reset() -> None:
    """Empty the folder, tailrace's state included, and leave no dirty pages for the next run to pay for."""
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    os.sync()


def sync() -> None:
    """Make every file and name in the folder durable."""
    for path in [*OUT.rglob("*"), OUT]:
        descriptor = os.open(path, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)


def files() -> list[Path]:
    """The output files, without tailrace's state, and with 9 before 10."""
    found = (path for path in OUT.rglob("*") if path.is_file() and ".tailrace" not in path.parts)
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)))


def stored_bytes(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            yield block


def decompressor(path: Path) -> str | None:
    with path.open("rb") as file:
        return DECOMPRESSORS.get(file.read(2))


def plain_bytes(path: Path) -> Iterator[bytes]:
    """A file's content, through the standard decompressor if it needs one."""
    program = decompressor(path)
    if not program:
        yield from stored_bytes(path)
        return
    with path.open("rb") as file, subprocess.Popen([program, "-dc"], stdin=file, stdout=subprocess.PIPE) as process:
        assert process.stdout
        while block := process.stdout.read(1 << 20):
            yield block
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
