"""The runner of SciPy's tests, on a module that stands for one of SciPy's."""

import os
import re
import subprocess
import sys

from conformance.redirected.outcomes import ELSEWHERE, UNLISTED, Outcome, explained
from conformance.scipy_tests.runner import suite
from documented import ROOT

MODULE = """
import numpy as np
from numpy.testing import assert_equal
from scipy import stats
from scipy.linalg._special_matrices import toeplitz

def is_scipys():
    return toeplitz.__module__.startswith("scipy")

def test_ours(xp):
    assert isinstance(toeplitz(xp.ones(2)), np.ndarray) and not is_scipys()

def test_wrong_value():
    assert_equal(toeplitz([1, 1]), 1 if is_scipys() else 2)

def test_another_function(xp):
    assert_equal(stats.rankdata(xp.asarray([5, 4])), [2, 1])
"""
PROGRAM = """
import dataclasses, pathlib, sys
from conformance.redirected.runner import run
from conformance.scipy_tests.runner import suite
changes = {"root": pathlib.Path.cwd(), "modules": {"linalg/test_it": []}}
sys.exit(run(dataclasses.replace(suite(), **changes), ["--report", "report.tsv"]))
"""


def test_only_tests_of_our_functions_count(tmp_path):
    (tmp_path / "linalg" / "tests").mkdir(parents=True)
    (tmp_path / "linalg" / "tests" / "test_it.py").write_text(MODULE)
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "1 passed, 1 failed" in done.stdout, done.stdout + done.stderr
    outcomes = map(Outcome.parse, (tmp_path / "report.tsv").read_text().splitlines())
    assert {it.test.removeprefix("linalg/test_it::test_"): it.cause for it in outcomes} == {
        "wrong_value": UNLISTED,
        "another_function": ELSEWHERE,
    }


def test_no_cause_explains_a_wrong_value():
    error = "AssertionError: Arrays are not equal Mismatched elements: 3 / 4"
    for test in {test for cause in suite().causes for test in cause.tests}:
        outcome = Outcome("failed", test, "", error, "1: assert_equal(a, b)")
        assert explained(outcome, suite().causes).cause == UNLISTED, test


def test_the_page_names_every_cause():
    page = (ROOT / "docs" / "scipy" / "index.md").read_text("utf-8")
    rows = set(re.findall(r"^\| (.+?) \|", page, re.MULTILINE))
    assert {cause.name for cause in suite().causes if not cause.excluded} <= rows
