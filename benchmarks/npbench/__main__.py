"""The command line: ``python -m benchmarks.npbench CHECKOUT``."""

import argparse
import statistics
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from benchmarks.harness import describe
from benchmarks.libraries import CuPy, Grilly, NumPy
from benchmarks.npbench.measuring import Row, measure
from benchmarks.npbench.suite import kernels
from benchmarks.table import LABELS, NOT_A_GPU


def table_line(row: Row) -> str:
    ours = f"{row.seconds['grilly'] * 1e3:.3g}" if "grilly" in row.seconds else ""
    ratios = [f"{ratio:.3g}" if (ratio := row.ratio(peer)) else "" for peer in ("numpy", "cupy")]
    counts = [f"{row.counts.get(name, 0):,}" for name in ("dispatches", "host_ops", "fallbacks")]
    return f"| {' | '.join([row.name, ours, *ratios, *counts, '; '.join(row.notes)])} |"


def summary(rows: Sequence[Row]) -> str:
    lines = [f"{sum('grilly' in row.seconds for row in rows)} of {len(rows)} kernels validate."]
    for peer in ("numpy", "cupy"):
        if ratios := {row.name: ratio for row in rows if (ratio := row.ratio(peer))}:
            worst = min(ratios, key=ratios.__getitem__)
            lines.append(
                f"{LABELS[peer]}: geometric mean {statistics.geometric_mean(ratios.values()):.3g}"
                f" over {len(ratios)} kernels; the lowest is {worst}, {ratios[worst]:.3g}."
            )
    return "\n".join(lines)


def main(arguments: Sequence[str] | None = None) -> int:
    """Return 0 if every kernel validates on Grilly, 1 if not, and 2 if the run was impossible."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.npbench", description=__doc__)
    parser.add_argument("checkout", type=Path, help="a checkout of spcl/npbench")
    parser.add_argument("--preset", choices=("S", "M", "L", "paper"), default="S")
    parser.add_argument("--only", nargs="+", metavar="KERNEL")
    parser.add_argument("--no-cupy", action="store_true", help="leave CuPy out")
    parser.add_argument("--validate", action="store_true", help="run each kernel only once")
    options = parser.parse_args(arguments)
    try:
        found = kernels(options.checkout)
    except OSError as error:
        parser.error(str(error))
    if unknown := set(options.only or ()) - {kernel.name for kernel in found}:
        parser.error(f"no kernel is named {', '.join(sorted(unknown))}")

    # Loops over elements are part of the suite, and a user's program runs them on the host.
    ours = Grilly(strict=False)
    libraries = [NumPy(), ours]
    try:
        libraries += [] if options.no_cupy else [CuPy()]
    except Exception as error:
        print(f"No CuPy: {describe(error)}")
    versions = ", ".join(f"{LABELS[library.name]} {library.version}" for library in libraries)
    print(f"Preset {options.preset} on {ours.device}, {ours.driver}; {versions}.")
    print("" if ours.on_gpu else NOT_A_GPU)
    print("| Kernel | Grilly, ms | NumPy / Grilly | CuPy / Grilly", end=" ")
    print("| Launches | Host operations | Fallbacks | Notes |")
    print("|---" * 8 + "|")
    rows = []
    timed = () if options.validate else LABELS
    for kernel in found:
        if kernel.name in (options.only or [kernel.name]):
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                rows.append(measure(kernel, libraries, kernel.arguments(options.preset), timed))
            print(table_line(rows[-1]), flush=True)
    print(f"\n{summary(rows)}")
    return 0 if all("grilly" in row.seconds for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
