"""The fixture `package`: the Python package of the build under test, which other processes can import too."""

import functools
import importlib
import os
import sys

import pytest
from support.command import REPOSITORY
from support.installed import output_of


@functools.cache
def package_folder():
    return output_of(REPOSITORY / "scripts/python_package.sh").strip()


@pytest.fixture
def package(tmp_path, monkeypatch):
    """The test runs in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(package_folder())
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    return importlib.import_module("tailrace")
