"""Run checkouts of NumPy programs, unedited but for the import, sizes, steps and plotting."""

import argparse
import functools
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks import series
from benchmarks.programs import report
from benchmarks.programs.measures import MEASURES, job
from benchmarks.programs.source import PUBLIC, read_table


def main(arguments: Sequence[str] | None = None) -> int:
    """Return 0 if every row gave a right answer, 1 if not, and 2 if the run was impossible."""
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.programs",
        description=__doc__,
        epilog=f"--only takes programs, measures ({', '.join(MEASURES)}) and MEASURE/PROGRAM.",
    )
    parser.add_argument("checkouts", type=Path, help="the folder that holds the checkouts")
    parser.add_argument(
        "--table", type=Path, default=PUBLIC, metavar="FILE.toml", help="default: %(default)s"
    )
    series.add_options(parser)
    series.add_profile_option(parser)
    options = parser.parse_args(arguments)
    try:
        programs = read_table(options.table, options.checkouts)
    except (OSError, ValueError) as error:
        parser.error(str(error))

    rows = [(it, program) for it in MEASURES for program in programs]
    selectors = [{it, program.name, f"{it}/{program.name}"} for it, program in rows]
    asked = set(options.only or MEASURES)
    if unknown := asked.difference(*selectors):
        parser.error(f"no row is named {', '.join(sorted(unknown))}")
    chosen = [row for row, names in zip(rows, selectors, strict=True) if names & asked]
    missing = {str(program.file) for _, program in chosen if not program.file.is_file()}
    if missing and not options.report:
        parser.error(f"not checked out: {', '.join(sorted(missing))}")

    jobs = [job(measure, program, options.profile) for measure, program in chosen]
    render = functools.partial(report.render, [program.name for program in programs])
    command = f"{parser.prog} DIR" + " --table FILE.toml" * (options.table != PUBLIC)
    return series.main("programs", command, options, jobs, render)


if __name__ == "__main__":
    sys.exit(main())
