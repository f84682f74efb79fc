"""Runs a suite in pytest, and counts its outcomes by module and by cause."""

import argparse
import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

import pytest

from conformance.redirected.outcomes import (
    FAILS_UNCHANGED,
    UNLISTED,
    Cause,
    Outcome,
    function_of,
    judge,
    module_of,
)

_MOST_FAILING = 0.01


@dataclass(frozen=True)
class Suite:
    name: str
    version: str
    description: str
    root: Path  # of the installed library
    modules: Mapping[str, Sequence[str]]  # as `lib/test_io`, each with further names that choose it
    causes: list[Cause]
    for_pytest: list[str]
    is_strict: bool = False  # whether its limit holds for strict mode, and not for the default


class _Recorder:
    """Keeps each test's outcome, and logs it at once, so that a run cut short leaves a report."""

    def __init__(self, suite: Suite, log: TextIO | None = None) -> None:
        self.outcomes: dict[str, Outcome] = {}
        self._causes, self._log = suite.causes, log

    def _record(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        outcome = judge(report, self._causes)
        earlier = self.outcomes.get(outcome.test)
        if earlier is None or earlier.verdict == "passed":
            self.outcomes[outcome.test] = outcome
            if self._log and outcome.verdict != "passed":
                print(outcome, file=self._log, flush=True)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            self._record(report)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._record(report)


def find_modules(suite: Suite, parts: Sequence[str]) -> list[str]:
    """The test modules, as `lib/test_io`, that packages, such names or bare names stand for."""
    names = {it: {it, *it.split("/"), *others} for it, others in suite.modules.items()}
    wanted = {part.replace("/tests/", "/").removesuffix(".py") for part in parts}
    if unknown := wanted.difference(*names.values()):
        raise ValueError(f"no tests of the namespace are named {', '.join(sorted(unknown))}")
    return [module for module in names if names[module] & wanted or not parts]


def _run_pytest(
    suite: Suite,
    modules: Iterable[str],
    functions: set[str] | None,
    arguments: list[str],
    recorder: _Recorder,
) -> int:
    with tempfile.TemporaryDirectory() as folder:
        # An empty configuration keeps this project's own from applying.
        (configuration := Path(folder, "pytest.ini")).touch()
        fixed = ["-qq", "-rN", "--tb=no", "--assert=plain", "-Wignore", "--disable-warnings"]
        fixed += ["-c", str(configuration), f"--rootdir={suite.root}", "--noconftest"]
        fixed += [f"--basetemp={folder}/tests", "-p", "no:cacheprovider"]
        fixed += ["-p", "xdist.plugin", "-p", "pytest_timeout"]
        fixed += ["-p", "conformance.redirected.plugin", "--continue-on-collection-errors"]
        fixed += suite.for_pytest
        # Tests run in a worker, which is replaced if it crashes.
        fixed += ["--numprocesses=1", "--max-worker-restart=100", "--dist=worksteal"]
        if functions is not None:
            (listing := Path(folder, "functions")).write_text("\n".join(functions), "utf-8")
            fixed.append(f"--functions={listing}")
            modules = [it for it in modules if it in set(map(module_of, functions))]
        files = [str(suite.root / "{0}/tests/{2}.py".format(*it.rpartition("/"))) for it in modules]
        if not files:
            return int(pytest.ExitCode.NO_TESTS_COLLECTED)
        return int(pytest.main([*fixed, *files, *arguments], plugins=[recorder]))


def _excuse_the_librarys_failures(
    suite: Suite, outcomes: dict[str, Outcome], modules: list[str], arguments: list[str]
) -> None:
    unlisted = [outcome for outcome in outcomes.values() if outcome.cause == UNLISTED]
    if not unlisted:
        return
    print(f"Running the unlisted failures on {suite.name} itself")
    recorder = _Recorder(suite)
    functions = {function_of(outcome.test) for outcome in unlisted}
    _run_pytest(suite, modules, functions, [*arguments, "--unchanged"], recorder)
    for outcome in unlisted:
        theirs = recorder.outcomes.get(outcome.test)
        if theirs is not None and theirs.verdict != "passed":
            outcomes[outcome.test] = replace(outcome, verdict="excluded", cause=FAILS_UNCHANGED)


def summarize(outcomes: Sequence[Outcome], is_whole: bool) -> bool:
    """Prints the counts by module and by cause. Returns whether the run is good."""
    verdicts = ("passed", "failed", "excluded")
    by_module: dict[str, Counter[str]] = defaultdict(Counter)
    for outcome in outcomes:
        by_module[module_of(outcome.test)][outcome.verdict] += 1
    print("\n| Module | Passed | Failed | Excluded |\n|---|---|---|---|")
    for module, counts in sorted(by_module.items()):
        print(f"| `{module}` | {' | '.join(f'{counts[it]:,}' for it in verdicts)} |")

    for verdict in verdicts[1:]:
        causes = Counter(outcome.cause for outcome in outcomes if outcome.verdict == verdict)
        print(f"\n| Cause | {verdict.capitalize()} |\n|---|---|")
        for cause, count in causes.most_common():
            print(f"| {cause} | {count:,} |")

    unlisted = [outcome for outcome in outcomes if outcome.cause == UNLISTED]
    print()
    for outcome in unlisted[:10]:
        print(f"{UNLISTED} {outcome.test}: {outcome.error[:160]}")
    passed, failed, excluded = (sum(it[name] for it in by_module.values()) for name in verdicts)
    share = failed / max(passed + failed, 1)
    print(
        f"{passed:,} passed, {failed:,} failed ({share:.2%}, {len(unlisted):,} unlisted),"
        f" {excluded:,} excluded"
    )
    return passed > 0 and not unlisted and (share <= _MOST_FAILING or not is_whole)


def _parser(suite: Suite) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"./dev conformance {suite.name.lower()}",
        description=suite.description,
        allow_abbrev=False,
    )
    parser.add_argument(
        "--only",
        nargs="+",
        default=(),
        metavar="PART",
        help="packages or modules, such as fft or linalg/test_NAME",
    )
    parser.add_argument(
        "--strict",
        action=argparse.BooleanOptionalAction,
        default=suite.is_strict,
        help="run every operation in shaders",
    )
    parser.add_argument(
        "--report",
        type=Path,
        default=Path("build", f"{suite.name.lower()}-tests.tsv"),
        metavar="FILE",
        help="gets a line for each test that did not pass (default: %(default)s)",
    )
    parser.add_argument(
        "--retry", type=Path, metavar="FILE", help="run only the functions that failed in a report"
    )
    parser.add_argument("--timeout", type=int, default=120, help="seconds for each test")
    return parser


def run(suite: Suite, arguments: Sequence[str]) -> int:
    parser = _parser(suite)
    options, for_pytest = parser.parse_known_args(arguments)
    functions = None
    try:
        modules = find_modules(suite, options.only)
        if options.retry:
            earlier = map(Outcome.parse, options.retry.read_text("utf-8").splitlines())
            functions = {function_of(it.test) for it in earlier if it.verdict == "failed"}
        options.report.parent.mkdir(parents=True, exist_ok=True)
        options.report.write_text("")
    except (ValueError, TypeError, OSError) as error:
        parser.error(str(error))

    # Workers must collect the same tests in the same order, and some are drawn from sets.
    os.environ.update(PYTHONHASHSEED="0", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    os.environ["GRILLY_STRICT"] = str(int(options.strict))
    os.environ.setdefault("NPY_AVAILABLE_MEM", "2GB")
    import grilly  # which reads the environment on import

    # A hang outside Python does not see the first limit, so the second ends its worker.
    limits = [f"--timeout={options.timeout}", "-o", f"faulthandler_timeout={2 * options.timeout}"]
    for_pytest = [*limits, "-o", "faulthandler_exit_on_timeout=true", *for_pytest]
    with options.report.open("w", encoding="utf-8", errors="backslashreplace") as log:
        recorder = _Recorder(suite, log)
        status = _run_pytest(suite, modules, functions, for_pytest, recorder)
        is_complete = status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        if is_complete:
            _excuse_the_librarys_failures(suite, recorder.outcomes, modules, for_pytest)
        outcomes = sorted(recorder.outcomes.values(), key=lambda outcome: outcome.test)
        log.seek(0)
        log.truncate()
        log.writelines(f"{outcome}\n" for outcome in outcomes if outcome.verdict != "passed")

    is_sample = any(it.startswith(("-k", "--one-in")) for it in for_pytest)
    is_whole = not (options.only or options.retry or is_sample)
    is_good = summarize(outcomes, is_whole and options.strict == suite.is_strict)
    device, mode = grilly.default_device(), "strict" if options.strict else "default"
    print(f"{suite.name} {suite.version}, {mode} mode, {device} ({device.name})")
    print(f"Each test that did not pass is in {options.report}")
    return int(not is_good) if is_complete else status
