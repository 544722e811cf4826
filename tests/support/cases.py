"""Cases that other systems wrote, which lie beside the checkout."""

import json
import os
from pathlib import Path

import pytest

from support.command import REPOSITORY

CASES = Path(os.environ.get("TAILRACE_CASES", REPOSITORY.parent / "shared/cases"))


def load_cases(name):
    path = CASES / name
    return json.loads(path.read_text())["cases"] if path.exists() else []


def for_each_case(name):
    """Runs a test for each case of the file, or skips it and says why."""
    absent = pytest.param(
        None, marks=pytest.mark.skip(f"there is no {CASES / name}; TAILRACE_CASES names another folder")
    )
    return pytest.mark.parametrize(
        "case", [pytest.param(case, id=case["name"]) for case in load_cases(name)] or [absent]
    )
