"""docs/coverage.md and its generator."""

import re

import numpy as np

from conformance import coverage

ADVICE = "run ./dev conformance coverage"


def test_the_page_is_current():
    text = coverage.PAGE.read_text()
    for path, section in zip(coverage.MODULES, text.split("\n## ")[1:], strict=True):
        rows = re.findall(r"^\| (.+) \| \d+ \| (.+) \|$", section, re.MULTILINE)
        listed = {name.strip("`"): mark for mark, names in rows for name in names.split()}
        found = coverage.classify(path)
        # Another version of NumPy has a few functions more or fewer.
        shared = listed.keys() & found.keys()
        assert len(shared) > 0.8 * len(found)
        assert {name for name in shared if listed[name] != found[name]} == set(), ADVICE
    if f"NumPy {np.__version__}'s" in text:
        assert text == coverage.page(), ADVICE


def test_the_share_of_cupys_functions(tmp_path):
    sources = {
        "": "from a import sum, save, b as shape, asnumpy\nif x:\n    def isnat(): pass",
        "linalg": "from a import eig",
        "fft": "fft = 1",
    }
    for path, source in sources.items():
        (tmp_path / path).mkdir(exist_ok=True)
        (tmp_path / path / "__init__.py").write_text(source)
    report = coverage.compare_with_cupy(tmp_path)
    assert "2 of all 6 (33.3%)" in report and "(50.0%)" in report
    assert "LAPACK (1): linalg.eig" in report
