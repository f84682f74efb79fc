"""Runs a checkout of data-apis/array-api-tests on grilly.array, in strict mode.

The checkout needs data-apis/array-api as its `array-api` folder; docs/conformance.md names the
commits. Other arguments go to pytest. GRILLY_DEVICE=cpu tests the `cpu` device.
"""

import argparse
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pytest


class _Tally:
    """Collects the outcomes, and the counts that `host_watch` attached."""

    def __init__(self) -> None:
        self.outcomes: Counter[str] = Counter()
        self.counts: Counter[str] = Counter()
        self.on_host: dict[str, None] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            expected = report.skipped and hasattr(report, "wasxfail")
            self.outcomes["expected" if expected else report.outcome] += 1
        # A worker that crashed sends no counts; its test is reported as failed.
        counts = dict(report.user_properties).get("grilly", {})
        assert isinstance(counts, dict)
        self.counts.update(counts)
        if counts.get("host_ops"):
            self.on_host[report.nodeid] = None


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="./dev conformance array-api", description=__doc__, allow_abbrev=False
    )
    parser.add_argument("--suite", type=Path, required=True, metavar="PATH", help="the checkout")
    options, for_pytest = parser.parse_known_args(arguments)
    for part in ("array_api_tests", "array-api/src"):
        if not (options.suite / part).is_dir():
            parser.error(f"{options.suite} has no folder {part}")

    os.environ["GRILLY_STRICT"] = "1"
    os.environ["ARRAY_API_TESTS_MODULE"] = "grilly.array"
    os.environ["ARRAY_API_TESTS_VERSION"] = "2025.12"
    # Grilly reads the environment on import.
    import grilly

    device = grilly.default_device()
    tally = _Tally()
    os.chdir(options.suite)
    # -qq leaves out pytest's own totals, which must not appear if the host did any work.
    fixed = ["-qq", "-rfEsx", "--disable-deadline", "--disable-warnings"]
    fixed += ["-p", "conformance.host_watch", "-p", "conformance.expected_failures"]
    status = pytest.main([*fixed, "-o", "testpaths=array_api_tests", *for_pytest], plugins=[tally])

    if device.kind != "host" and tally.on_host:
        print(f"No result: operations ran on the host, not on {device}, in:")
        print(*tally.on_host, sep="\n")
        return 1
    counts = tally.counts
    print(
        f"{device} ({device.name}, {device.driver}): {counts['dispatches']:,} dispatches,"
        f" {counts['host_ops']:,} host operations,"
        f" {counts['host_eigenproblems']:,} calls of eig and eigvals"
    )
    print(f"Expected failures: {tally.outcomes['expected']}")
    print(", ".join(f"{tally.outcomes[name]} {name}" for name in ("passed", "failed", "skipped")))
    return int(status)
