"""Tests of the guarantee: kills, failing calls, power cuts and damage. tests/faults/faults.h describes the shim."""

import pytest

HELPERS = ("audit", "consumer", "drop_folder", "following", "formats", "growing", "live", "process", "trial")

pytest.register_assert_rewrite(*(f"{__name__}.{module}" for module in HELPERS))
