"""The runner of NumPy's tests, on a module that stands for one of NumPy's."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from conformance.numpy_tests.runner import suite
from conformance.redirected.outcomes import (
    FAILS_UNCHANGED,
    PRIVATE,
    SKIPPED,
    UNLISTED,
    Outcome,
    explained,
)
from conformance.redirected.runner import find_modules, summarize

MODULE = """
import pytest
import numpy as np
from numpy._core.multiarray import _reconstruct, zeros
from numpy.testing import assert_equal

def is_numpys():
    return type(np.ones(1)).__module__ == "numpy"

def test_public_names_are_ours():
    assert is_numpys() or type(zeros(1)) is type(vars(np)["ones"](1)) is type(np.sin(np.ones(1)))

def test_wording_is_free():
    with pytest.raises(ValueError, match="not in Grilly's words"):
        np.ones(2).reshape(3)

def test_wrong_value():
    assert_equal(np.ones(2), 1 if is_numpys() else 2)

def test_missing_warning():
    with pytest.warns(RuntimeWarning):
        np.ones(2) / 0

def test_wrong_value_behind_a_missing_warning():
    with pytest.warns(RuntimeWarning):
        assert_equal(np.ones(2) / 0, np.inf if is_numpys() else 0)

def test_private_name():
    _reconstruct(np.ndarray, (1,), None, None)

def test_broken_everywhere():
    assert_equal(np.ones(2), 2)

def test_skipped():
    pytest.skip()

assert is_numpys()
"""
PROGRAM = """
import pathlib, sys
from conformance.numpy_tests import runner
runner._ROOT = pathlib.Path.cwd()
sys.exit(runner.main(["--only", "lib", "--strict", "--report", "report.tsv"]))
"""


def test_each_outcome_gets_its_cause(tmp_path):
    (tmp_path / "lib" / "tests").mkdir(parents=True)
    (tmp_path / "lib" / "tests" / "test_it.py").write_text(MODULE)
    paths = os.pathsep.join([str(Path(__file__).parents[2]), *sys.path])
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "2 passed, 4 failed" in done.stdout, done.stdout + done.stderr
    outcomes = map(Outcome.parse, (tmp_path / "report.tsv").read_text().splitlines())
    assert {it.test.removeprefix("lib/test_it::test_"): it.cause for it in outcomes} == {
        "wrong_value": UNLISTED,
        "missing_warning": "No floating-point warnings",
        "wrong_value_behind_a_missing_warning": UNLISTED,
        f"import_of_line_{len(MODULE.splitlines())}": UNLISTED,
        "private_name": PRIVATE,
        "broken_everywhere": FAILS_UNCHANGED,
        "skipped": SKIPPED,
    }


@pytest.mark.parametrize(
    ("passed", "cause", "is_whole", "is_good"),
    [
        (99, "listed", True, True),
        (98, "listed", True, False),
        (98, "listed", False, True),
        (999, UNLISTED, False, False),
        (0, "listed", False, False),
    ],
)
def test_a_run_is_good_with_few_failures_that_are_all_listed(passed, cause, is_whole, is_good):
    outcomes = [Outcome("passed", "a::b")] * passed + [Outcome("failed", "a::c", cause)]
    assert summarize(outcomes, is_whole) is is_good


def test_no_cause_explains_a_wrong_value_in_any_test():
    error = "AssertionError: Arrays are not equal Mismatched elements: 1 / 2"
    outcome = Outcome("failed", "lib/test_a::test_b", "", error, "1: assert_equal(a, b)")
    assert explained(outcome, suite().causes).cause == UNLISTED


def test_the_page_names_every_cause():
    page = (Path(__file__).parents[2] / "docs" / "numpy-tests.md").read_text("utf-8")
    rows = set(re.findall(r"^\| (.+?) \|", page, re.MULTILINE))
    assert not {cause.name for cause in suite().causes} - rows


def test_modules_are_found_by_package_or_name():
    assert find_modules(suite(), ["test_shape_base"]) == [
        "_core/test_shape_base",
        "lib/test_shape_base",
    ]
    assert "fft/test_pocketfft" in find_modules(suite(), ["fft"])
    with pytest.raises(ValueError, match="test_simd"):
        find_modules(suite(), ["test_simd"])
