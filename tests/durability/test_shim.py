"""The sweeps prove nothing about calls that the shim does not see."""

import collections
import re
import shutil
import subprocess

import pytest

from .process import Process
from .rows import ROWS

SYSTEM_CALLS = {
    "create": "creat open openat openat2 mknod mknodat",
    "write": "write writev pwrite64 pwritev pwritev2 copy_file_range sendfile",
    "splice": "splice",
    "truncate": "truncate ftruncate",
    "allocate": "fallocate",
    "chmod": "chmod fchmod fchmodat",
    "utime": "utimensat",
    "fsync": "fsync",
    "fdatasync": "fdatasync",
    "syncfs": "syncfs sync msync",
    "rename": "rename renameat renameat2",
    "link": "link linkat symlink symlinkat",
    "unlink": "unlink unlinkat",
    "mkdir": "mkdir mkdirat",
    "rmdir": "rmdir",
}
KIND_OF = {name: kind for kind, names in SYSTEM_CALLS.items() for name in names.split()}


def kind_of(traced, folder):
    name = traced.partition("(")[0]
    if name.startswith("open") and not re.search("O_CREAT|O_TRUNC", traced):
        return None
    if KIND_OF.get(name) == "write" and f"<{folder}/" not in traced:
        return None
    return "rmdir" if "AT_REMOVEDIR" in traced else KIND_OF.get(name)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["main", "conversion", "pipe", "many-partitions", "in-place-gzip", "move-far"])
def test_the_shim_sees_every_change_that_strace_sees(new_trial, scratch, name):
    if not shutil.which("strace") or subprocess.run(["strace", "true"], capture_output=True, check=False).returncode:
        pytest.skip("strace is not installed, or may not trace")
    traced = new_trial(ROWS[name])
    trace = scratch / "trace"
    stdin = traced.pipe.reader if traced.pipe else None
    scenario = traced.scenario
    wrapper = ("strace", "-yo", trace)
    Process(traced.arguments(), traced.folder, stdin, scenario.block_size, wrapper, **scenario.faults).wait()

    calls = new_trial(ROWS[name]).calls()
    seen = collections.Counter(call.split()[0] for call in calls)
    seen["create"] = len({call for call in calls if call.startswith("create")})
    lines = trace.read_text().splitlines()
    wanted = collections.Counter(filter(None, (kind_of(line, traced.folder) for line in lines)))
    # strace cannot tell which O_CREAT made the file, but shows what each one opened.
    wanted["create"] = len({line.rpartition("<")[2] for line in lines if kind_of(line, traced.folder) == "create"})
    assert seen == wanted
