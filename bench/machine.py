"""Describe the hardware and the peers' versions, without which the figures mean little."""

import os
import platform
import re
import subprocess
from importlib import metadata

from bench.rsyslog import RSYSLOGD

VERSION_COMMANDS = {
    **{name: [name, "--version"] for name in ("cp", "igzip", "pigz", "zstd", "lz4", "xz")},
    "bzip2": ["sh", "-c", "bzip2 --help 2>&1"],
    "expat": ["xmlwf", "-v"],
    "rsyslog": [RSYSLOGD, "-v"],
}


def output_of(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"}).stdout
    except OSError:
        return ""


def hardware() -> str:
    cpu = output_of("lscpu")
    model = re.search(r"^Model name:\s*(.+)", cpu, re.MULTILINE)
    flags = {"avx512bw": "AVX-512", "avx2": "AVX2", "asimd": "NEON"}
    vectors = next((name for flag, name in flags.items() if flag in cpu.split()), "no known vector unit")
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    file_system = output_of("df", "--output=fstype", ".").split()[-1]
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, {vectors}, "
        f"{memory:.0f} GiB, {file_system}, Linux {platform.release().split('-')[0]}"
    )


def versions() -> str:
    found = [f"{name} {package.version}" for name in ("DuckDB", "Polars") for package in installed(name)]
    for name, command in VERSION_COMMANDS.items():
        if number := re.search(r"\d+(\.\d+)+", output_of(*command)):
            found.append(f"{name} {number[0]}")
    return ", ".join(found)


def installed(name: str) -> list[metadata.Distribution]:
    return list(metadata.distributions(name=name))
