import contextlib
import itertools
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from . import process
from .disk import Disk

MEMORY = "/dev/shm"


@pytest.fixture
def scratch():
    """An empty folder, in memory if there is room, since syncs cost nothing there."""
    roomy = os.access(MEMORY, os.W_OK) and shutil.disk_usage(MEMORY).free > 2 << 30
    with tempfile.TemporaryDirectory(prefix="tailrace-", dir=MEMORY if roomy else None) as folder:
        yield Path(folder).resolve()
        process.kill_all()


@pytest.fixture
def new_trial(scratch):
    """Makes trials, each in a new folder below `parent`."""
    numbers = itertools.count()
    with contextlib.ExitStack() as stack:

        def make(scenario, parent=scratch, **how):
            return stack.enter_context(scenario.trial(scenario, parent / f"trial-{next(numbers)}", **how))

        yield make


@pytest.fixture
def new_disk(scratch):
    """Makes mounted ext4 images, or skips the test."""
    numbers = itertools.count()
    with contextlib.ExitStack() as stack:

        def make(megabytes=8):
            return stack.enter_context(Disk(scratch / f"disk-{next(numbers)}", megabytes))

        yield make
        process.kill_all()
