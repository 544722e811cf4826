import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support.command import REPOSITORY, Tailrace  # noqa: E402
from support.installed import Installed  # noqa: E402


@pytest.fixture
def tailrace(tmp_path, monkeypatch):
    """The command. The test runs in an empty folder, and whatever it has started is ended with it."""
    monkeypatch.chdir(tmp_path)
    command = Tailrace()
    yield command
    command.end_all()


@pytest.fixture(scope="session")
def samples():
    """The folder of files that other people wrote."""
    folder = REPOSITORY / Path(os.environ.get("TAILRACE_SAMPLES", "../shared/samples"))
    if not folder.is_dir():
        pytest.skip(f"there are no samples in {folder}; TAILRACE_SAMPLES names another folder")
    return folder.resolve()


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The build, installed in a temporary prefix. `installed.program("examples/source.c")` builds against it."""
    return Installed(tmp_path_factory.mktemp("installed"))
