"""Compression: what stock tools make is read, and what is written is read by stock tools."""

import bz2
import gzip
import lzma
import os
import random
import shutil
import subprocess
import time
import zlib
from pathlib import Path

import pytest

TAILRACE = Path(os.environ.get("TAILRACE_BUILD", "build")).resolve() / "tailrace"
TOOLS = {"gz": "gzip", "zst": "zstd", "lz4": "lz4", "xz": "xz", "bz2": "bzip2"}
MODULES = {"gz": gzip, "xz": lzma, "bz2": bz2, "zz": zlib}
every_codec = pytest.mark.parametrize("extension", [*TOOLS, "zz"])


def run(*arguments, status=0, data=None, **env):
    done = subprocess.run([TAILRACE, "run", *arguments], input=data, capture_output=True, env=os.environ | env)
    assert done.returncode == status, done.stderr
    return done


def tool(extension, flags, data):
    if not shutil.which(TOOLS[extension]):
        pytest.skip(f"{TOOLS[extension]} is not installed")
    done = subprocess.run([TOOLS[extension], flags], input=data, capture_output=True, check=True)
    assert done.stderr == b""
    return done.stdout


def pack(extension, data):
    return MODULES[extension].compress(data) if extension in MODULES else tool(extension, "-c", data)


def unpack(extension, data):
    results = [tool(extension, "-dc", data)] if extension in TOOLS else []
    results += [MODULES[extension].decompress(data)] if extension in MODULES else []
    assert results[0] == results[-1]
    return results[0]


def log(count):
    rng = random.Random(count)
    return b"".join(b"%d GET /item/%d 200 a line of an access log\n" % (i, rng.randrange(50)) for i in range(count))


@every_codec
def test_pieces_make_one_file_whatever_the_threads(tmp_path, extension):
    data = log(25_000)
    (tmp_path / "in.log").write_bytes(data)
    one, three = tmp_path / f"one.log.{extension}", tmp_path / f"three.log.{extension}"
    run(tmp_path / "in.log", "-o", one, "--threads", "1")
    run(tmp_path / "in.log", "-o", three, "--threads", "3", TAILRACE_BLOCK_SIZE="9000")
    assert one.read_bytes() == three.read_bytes()
    assert unpack(extension, one.read_bytes()) == data
    assert run(one, "-o", "-").stdout == data


@every_codec
@pytest.mark.parametrize("level", ["1", "9"])
def test_bytes_that_do_not_compress(tmp_path, extension, level):
    data = b"a" + random.Random(1).randbytes(100_000).replace(b"\r", b"") + b"\n"
    run("-o", tmp_path / f"out.log.{extension}", "--level", level, data=data)
    assert unpack(extension, (tmp_path / f"out.log.{extension}").read_bytes()) == data


@every_codec
def test_streams_back_to_back(extension):
    parts = [b"", log(3000), b"", b"x\n", log(10)]
    data = b"".join(pack(extension, part) for part in parts)
    assert run("-o", "-", data=data, TAILRACE_BLOCK_SIZE="700").stdout == b"".join(parts)


@every_codec
@pytest.mark.parametrize("harm", ["cut", "flipped", "garbage"])
def test_damage_is_reported(tmp_path, extension, harm):
    data = bytearray(pack(extension, log(3000)))
    if harm == "flipped":
        data[len(data) // 2] ^= 0x10
    (tmp_path / "in.log").write_bytes({"cut": data[:-3], "flipped": data, "garbage": data + b"not a stream" * 2}[harm])
    stderr = run(tmp_path / "in.log", "-o", tmp_path / "out.log", status=1).stderr
    assert b"stops short" in stderr or b"sound copy" in stderr


@every_codec
def test_a_killed_run_goes_on(tmp_path, extension):
    data = log(30_000)
    (tmp_path / "in.log").write_bytes(pack(extension, data) if extension != "xz" else lzma.compress(data, preset=0))
    arguments = [tmp_path / "in.log", "-o", tmp_path / f"out.log.{extension}", "--commit-interval", "10ms"]
    with subprocess.Popen([TAILRACE, "run", *arguments, "--rate", "80000"]) as process:
        time.sleep(0.3)
        process.kill()
    if not arguments[2].exists():
        run(*arguments)
    assert unpack(extension, arguments[2].read_bytes()) == data


def test_a_dictionary_past_the_memory_limit_is_refused(tmp_path):
    filters = [{"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": 32 << 20}]
    (tmp_path / "in.log.xz").write_bytes(lzma.compress(b"a\n", filters=filters))
    assert b"--memory" in run(tmp_path / "in.log.xz", "-o", "-", "--memory", "32M", status=1).stderr
    assert run(tmp_path / "in.log.xz", "-o", "-").stdout == b"a\n"


def test_compressors_count_against_the_memory_limit(tmp_path):
    arguments = ["--level", "9", "--threads", "4", "--memory", "48M"]
    assert b"--memory" in run("-o", tmp_path / "out.log.xz", *arguments, data=b"a\n", status=2).stderr
    run("-o", tmp_path / "out.log.gz", *arguments, data=b"a\n")


@pytest.mark.parametrize("level", range(10))
def test_zlib_is_recognised_at_every_level(level):
    assert run("-o", "-", data=zlib.compress(log(500), level)).stdout == log(500)


@pytest.mark.parametrize("text", ["x^2 + y^2 = 1", "x^", "x^2 → ∞ für", "x^234567→", "x\x01one\x01two", "xڀ word"])
def test_text_is_not_taken_for_zlib(text):
    data = text.encode() + b"\nmore\n"
    assert run("-o", "-", data=data).stdout == data
