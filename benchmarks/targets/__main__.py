"""Measure every speed target, and write the table and the chart."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks import series
from benchmarks.inputs import positive_number
from benchmarks.results import Results
from benchmarks.targets import report
from benchmarks.targets.goals import CEILINGS, NPBENCH, SUITES
from benchmarks.targets.jobs import jobs, selectors


def _ceiling(text: str) -> tuple[str, float]:
    name, _, rate = text.partition("=")
    if name not in CEILINGS:
        raise argparse.ArgumentTypeError(f"{name} is not one of {', '.join(CEILINGS)}")
    return name, positive_number(rate)


def main(arguments: Sequence[str] | None = None) -> int:
    """Return 0 if every row gave a right answer, 1 if not, and 2 if the run was impossible."""
    names = ", ".join(job.name for job in jobs(None, "S"))
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.targets",
        description=__doc__,
        epilog=f"Rows: {names}. Groups: core-idioms, and those of `python -m benchmarks`."
        f" Suites: {', '.join(SUITES)}, whose rows are SUITE/KERNEL.",
    )
    series.add_options(parser)
    series.add_profile_option(parser)
    parser.add_argument("--npbench", type=Path, metavar="DIR", help="a checkout of spcl/npbench")
    parser.add_argument(
        "--preset", choices=("S", "M", "L", "paper"), default="S", help=f"for the suite {NPBENCH}"
    )
    parser.add_argument(
        "--ceilings",
        nargs="+",
        type=_ceiling,
        default=[],
        metavar="NAME=RATE",
        help="the card's own: memory in GB/s; float16, float32 and float64 in TFLOP/s",
    )
    options = parser.parse_args(arguments)
    try:
        every_row = [job.name for job in jobs(options.npbench, options.preset)]
    except OSError as error:
        parser.error(str(error))
    if unknown := set(options.only or ()).difference(*map(selectors, every_row)):
        needs = f"; {NPBENCH} needs --npbench" * (NPBENCH in str(unknown) and not options.npbench)
        parser.error(f"no row is named {', '.join(sorted(unknown))}{needs}")
    chosen = jobs(options.npbench, options.preset, options.only, options.profile)
    suite = [name for name in every_row if name.startswith(NPBENCH)]

    def render(results: Results, path: Path, is_last: bool) -> str:
        if suite:
            results["npbench_rows"] = suite
        return report.render(dict(options.ceilings), results, path, is_last)

    command = parser.prog + f" --npbench DIR --preset {options.preset}" * bool(suite)
    return series.main("targets", command, options, chosen, render)


if __name__ == "__main__":
    sys.exit(main())
