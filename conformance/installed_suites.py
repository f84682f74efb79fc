"""Runs the array API tests that SciPy or scikit-learn installs, on grilly.array in strict mode.

The tests are not edited: a plugin puts our namespace in place of the others. It uses private hooks,
so docs/ecosystem.md names the versions that it was written for. Other arguments go to pytest.
"""

import argparse
import importlib.metadata
import importlib.util
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

import pytest

from conformance.tally import Tally

_COMMANDS = {"scipy": "scipy-array-api", "sklearn": "sklearn"}
_DISTRIBUTIONS = {"scipy": "scipy", "sklearn": "scikit-learn"}
# Only the files with one of these words are collected, which saves minutes.
_SIGNS = {"scipy": ("xp",), "sklearn": ("array_api", "array_namespace", "parametrize_with_checks")}


class _FailuresAtOnce:
    """Names each failure as it happens, since a run that is cut short prints no summary."""

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            errors = [line for line in report.longreprtext.splitlines() if line.startswith("E ")]
            print(f"\nFAILED {report.nodeid}", *errors[:8], sep="\n", flush=True)


def _test_files(package: str, root: Path, parts: Sequence[str]) -> list[Path]:
    files: set[Path] = set()
    for part in parts:
        path = root / part
        if not path.exists():
            raise ValueError(f"{package} has no {part}")
        candidates = [path] if path.is_file() else path.rglob("test_*.py")
        found = {
            file
            for file in candidates
            if any(sign in file.read_text("utf-8") for sign in _SIGNS[package])
        }
        if not found:
            raise ValueError(f"{path} has no array API tests")
        files |= found
    return sorted(files)


def _run_pytest(package: str, root: Path, arguments: Sequence[str], tally: Tally) -> int:
    with tempfile.TemporaryDirectory() as folder:
        # An empty configuration keeps this project's own from applying.
        (configuration := Path(folder, "pytest.ini")).touch()
        fixed = ["-qq", "-rfE", "--disable-warnings", "-c", str(configuration)]
        fixed += [f"--rootdir={root}", f"--confcutdir={root}"]
        fixed += ["-p", "no:cacheprovider", "-p", "no:benchmark"]
        fixed += ["-p", "conformance.host_watch", "-p", f"conformance.{package}_plugin"]
        return int(pytest.main([*fixed, *arguments], plugins=[tally, _FailuresAtOnce()]))


def _print_table(package: str, tally: Tally) -> None:
    version = importlib.metadata.version(_DISTRIBUTIONS[package])
    print(f"\n| {package} {version} | Passed | Failed | Expected failures | Skipped |")
    print("|---" * 5 + "|")
    for name, outcomes in sorted(tally.by_package.items()):
        counts = [f"{outcomes[column]:,}" for column in ("passed", "failed", "expected", "skipped")]
        print(f"| `{name}` | {' | '.join(counts)} |")
    print(f"\n{len(tally.on_host)} tests used the cpu device.")


def _run(package: str, arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog=f"./dev conformance {_COMMANDS[package]}", description=__doc__, allow_abbrev=False
    )
    parser.add_argument(
        "--only", nargs="+", default=[""], metavar="PART", help="subpackages, or paths within one"
    )
    options, for_pytest = parser.parse_known_args(arguments)
    found = importlib.util.find_spec(package)
    if found is None or found.origin is None:
        parser.error(f"{package} is not installed")
    root = Path(found.origin).parent
    try:
        files = _test_files(package, root, options.only)
    except ValueError as error:
        parser.error(str(error))

    os.environ["GRILLY_STRICT"] = os.environ["SCIPY_ARRAY_API"] = "1"
    import grilly  # which reads the environment on import

    device = grilly.default_device()
    tally = Tally()
    status = _run_pytest(package, root, [*map(str, files), *for_pytest], tally)
    _print_table(package, tally)
    tally.print_totals(f"{device} ({device.name}, {device.driver})")
    return status


def scipy(arguments: Sequence[str]) -> int:
    return _run("scipy", arguments)


def sklearn(arguments: Sequence[str]) -> int:
    return _run("sklearn", arguments)
