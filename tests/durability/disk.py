"""An ext4 file system in an image, which can fill up and lose power."""

import filecmp
import os
import shutil
import subprocess

import pytest

SEARCH_PATH = f"{os.environ.get('PATH', '')}:/usr/sbin:/sbin"
# The file system does nothing unasked: no timed journal commits, and no flush on a rename.
MOUNT_OPTIONS = "loop,commit=600,noauto_da_alloc,noatime"


def tool(name, *arguments, check=True):
    command = [shutil.which(name, path=SEARCH_PATH), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=check)


class Disk:
    def __init__(self, path, megabytes):
        self.path = path
        self.image = path.with_suffix(".image")
        self.megabytes = megabytes

    def __enter__(self):
        if os.geteuid() != 0:
            pytest.skip("mounting a loop image needs root")
        if not shutil.which("mkfs.ext4", path=SEARCH_PATH):
            pytest.skip("mkfs.ext4 is not installed")
        self.path.mkdir()
        self.image.touch()
        os.truncate(self.image, self.megabytes << 20)
        eager = "lazy_itable_init=0,lazy_journal_init=0"
        tool("mkfs.ext4", "-q", "-m0", "-b1024", "-i4096", "-E", eager, self.image)
        mounted = self._mount(check=False)
        if mounted.returncode != 0:
            pytest.skip(f"cannot mount a loop image here: {mounted.stderr.strip()}")
        return self

    def __exit__(self, *_):
        # mount set the loop device up to detach itself now.
        if self.path.is_mount():
            tool("umount", self.path)
        self.image.unlink()

    def _mount(self, check=True):
        return tool("mount", "-t", "ext4", "-o", MOUNT_OPTIONS, self.image, self.path, check=check)

    def sync(self):
        tool("sync", "--file-system", self.path)

    def cut_power(self):
        """Goes on from a copy of the image as it is now, without what is only in the page cache."""
        copy = self.path.with_suffix(".copy")
        # A copy that write-back has overtaken is not one moment's state.
        while not copy.exists() or not filecmp.cmp(self.image, copy, shallow=False):
            tool("cp", "--sparse=always", self.image, copy)
            filecmp.clear_cache()
        tool("umount", self.path)
        copy.replace(self.image)
        self._mount()

    def fill(self, leave=0):
        """Takes all the room but for that many bytes. Returns the file that holds it."""
        ballast = self.path / "ballast"
        with open(ballast, "wb", buffering=0) as file:
            size = 0
            for step in (1 << 20, 1 << 15, 1 << 10):
                try:
                    while True:
                        os.posix_fallocate(file.fileno(), size, step)
                        size += step
                except OSError:
                    continue
            if leave:
                file.truncate(size - leave)
            os.fsync(file.fileno())
        return ballast
