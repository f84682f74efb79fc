import os
import subprocess
import sys
from pathlib import Path

import pytest

ON_DEVICE = "assert float(xp.sum(xp.ones(3))) == 3"


def run_suite(folder, *bodies):
    (folder / "array-api" / "src").mkdir(parents=True)
    (folder / "array_api_tests").mkdir()
    (folder / "conftest.py").write_text(
        "def pytest_addoption(parser): parser.addoption('--disable-deadline', action='store_true')"
    )
    tests = [f"def test_{number}(): {body}" for number, body in enumerate(bodies)]
    (folder / "array_api_tests" / "test_it.py").write_text(
        "\n".join(["import grilly.array as xp", *tests])
    )
    return subprocess.run(
        [sys.executable, "-m", "conformance", "array-api", "--suite", folder],
        env=os.environ
        | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[2]), *sys.path])},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(
    ("second", "totals", "status"),
    [("xp.linalg.eigvals(xp.eye(2))", "2 passed, 0 failed", 0), ("1 / 0", "1 passed, 1 failed", 1)],
)
def test_totals_are_reported(tmp_path, second, totals, status):
    done = run_suite(tmp_path, ON_DEVICE, second)
    assert (done.stdout.splitlines()[-1], done.returncode) == (f"{totals}, 0 skipped", status)


def test_work_on_the_host_means_no_result(tmp_path):
    done = run_suite(tmp_path, ON_DEVICE, "xp.ones(3, device='cpu')")
    assert done.returncode == 1
    assert "No result" in done.stdout and "test_1" in done.stdout and "passed" not in done.stdout
