"""Every job that the sweeps break. A new way to read or write adds a row to one of these tables.

TAILRACE_SWEEP=full puts every row through every fault, and through the power cuts.
"""

import os

import pytest

from . import (
    bundles,
    drop_folder,
    following,
    formats,
    grouping,
    growing,
    imported,
    mending,
    parquet,
    publishing,
    scenarios,
)

FULL = os.environ.get("TAILRACE_SWEEP") == "full"
ROWS = scenarios.SCENARIOS | growing.SCENARIOS | following.SCENARIOS | drop_folder.SCENARIOS | formats.SCENARIOS
ROWS |= grouping.SCENARIOS | imported.SCENARIOS | publishing.SCENARIOS
ROWS |= bundles.SCENARIOS | mending.SCENARIOS | parquet.SCENARIOS
UNDER_SANITIZERS = ("main", "sink", "in-place", "follow-copytruncate", "move-far", "after-move", "parquet")


def for_each(rows):
    """Runs a test for each row."""
    marks = {name: () if name in UNDER_SANITIZERS else pytest.mark.slow for name in rows}
    return pytest.mark.parametrize("scenario", [pytest.param(rows[name], id=name, marks=marks[name]) for name in rows])


every_row = for_each(ROWS)
rows_for_all_faults = for_each({name: row for name, row in ROWS.items() if FULL or not row.kills_only})
