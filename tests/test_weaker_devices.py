"""Runs other tests again as devices that lack the optional features."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parent


def run_again(disabled, *selection):
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", *selection],
        cwd=TESTS,
        env=os.environ | {"GRILLY_DISABLE": disabled},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-5000:]


@pytest.mark.parametrize(
    "selection",
    [
        ["large"],
        ["test_basic_indexing.py", "test_manipulation.py", "test_reductions.py"],
        ["test_matmul.py", "-k", "not tiling and not cpu and not unfused"],
    ],
    ids=lambda selection: selection[0],
)
def test_portable_paths_with_wide_indices(selection):
    if "-k" not in selection:
        selection = [*selection, "-k", "not cpu and not unfused"]
    run_again("cooperative_matrix,subgroups,small_storage,narrow_index", *selection)


def test_without_float64_the_whole_standard_runs_in_single_precision():
    run_again("float64", "test_standard.py", "-k", "test_values and not cpu and not unfused")
