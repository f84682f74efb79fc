"""Measures each math function's worst error on the default device, and renders the tables.

    ./dev conformance accuracy measure conformance/accuracy_results/NAME.json
    ./dev conformance accuracy render

Rendering rewrites the tables of docs/accuracy.md, with a column for each file of results.
"""

import argparse
import json
import multiprocessing
import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conformance.accuracy_reference import (
    COMPLEX_FUNCTIONS,
    REAL_FUNCTIONS,
    bound_in_ulp,
    worst_error,
)
from conformance.accuracy_samples import Operands, operands, subnormal_operands

RESULTS = Path(__file__).parent / "accuracy_results"
DOCUMENT = Path(__file__).parents[1] / "docs" / "accuracy.md"

REAL_DTYPES = ("float32", "float64")
COMPLEX_DTYPES = ("complex64", "complex128")
SUBNORMAL_SAMPLES = 200

Report = dict[str, Any]


def cases() -> Iterator[tuple[str, str]]:
    """Every function and dtype that is measured."""
    yield from ((name, dtype) for dtype in REAL_DTYPES for name in REAL_FUNCTIONS)
    yield from ((name, dtype) for dtype in COMPLEX_DTYPES for name in COMPLEX_FUNCTIONS)


def evaluate(name: str, values: Operands) -> NDArray[Any]:
    """The named function of `values`, computed on the default device."""
    import grilly.array as xp

    return xp.asnumpy(getattr(xp, name)(*map(xp.asarray, values)))


def measure(samples: int, measured: int) -> Report:
    """Runs every case in shaders, and has a pool of processes compare with mpmath."""
    # Grilly reads this on import, which is why it is imported here. The workers never need it.
    os.environ["GRILLY_STRICT"] = "1"
    import grilly

    grilly.reset_stats()
    jobs = []
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        for name, dtype in cases():
            values = operands(name, np.dtype(dtype), samples)
            normal = pool.submit(worst_error, name, values, evaluate(name, values), measured)
            subnormal = None
            if dtype in REAL_DTYPES:
                values = subnormal_operands(name, np.dtype(dtype), SUBNORMAL_SAMPLES)
                results = evaluate(name, values)
                subnormal = pool.submit(
                    worst_error, name, values, results, 2 * SUBNORMAL_SAMPLES, flushing=False
                )
            jobs.append((name, dtype, normal, subnormal))
    if grilly.stats()["host_ops"] or grilly.stats()["fallbacks"]:
        raise RuntimeError("accuracy: some operations ran on the host; set GRILLY_STRICT=1")

    errors: dict[str, dict[str, Any]] = {}
    for name, dtype, normal, subnormal in jobs:
        entry = {"ulp": round(normal.result().ulp, 4), "operands": normal.result().operands}
        if subnormal is not None:
            bound = bound_in_ulp(name, np.dtype(dtype))
            entry["keeps_subnormals"] = subnormal.result().ulp <= bound
        errors.setdefault(dtype, {})[name] = entry
    device = grilly.default_device()
    return {
        "device": device.name,
        "driver": device.driver,
        "samples": samples,
        "measured": measured,
        "errors": errors,
    }


def violations(report: Report) -> list[str]:
    """A line for each case whose error passes the library's bound."""
    return [
        f"{name} {dtype}: {entry['ulp']} ulp at {entry['operands']}"
        for dtype, entries in report["errors"].items()
        for name, entry in entries.items()
        if entry["ulp"] > bound_in_ulp(name, np.dtype(dtype))
    ]


def _table(corner: str, reports: Sequence[Report], rows: dict[str, list[str]]) -> str:
    lines = [[corner, *(report["device"] for report in reports)], ["---"] * (len(reports) + 1)]
    lines += [[label, *cells] for label, cells in rows.items()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _error_table(reports: Sequence[Report], names: Sequence[str], dtypes: Sequence[str]) -> str:
    def cell(report: Report, name: str) -> str:
        return " / ".join(f"{report['errors'][dtype][name]['ulp']:.2f}" for dtype in dtypes)

    rows = {f"`{name}`": [cell(report, name) for report in reports] for name in names}
    return _table(" / ".join(dtypes), reports, rows)


def _subnormal_table(reports: Sequence[Report]) -> str:
    def cell(entries: dict[str, Any]) -> str:
        flushing = [f"`{name}`" for name, entry in entries.items() if not entry["keeps_subnormals"]]
        return ", ".join(flushing) or "none"

    rows = {dtype: [cell(report["errors"][dtype]) for report in reports] for dtype in REAL_DTYPES}
    return _table("Functions that flush", reports, rows)


def render(document: str, reports: Sequence[Report]) -> str:
    """`document` with the table after each `<!-- table: NAME -->` line made from `reports`."""
    tables = {
        "real": _error_table(reports, REAL_FUNCTIONS, REAL_DTYPES),
        "complex": _error_table(reports, COMPLEX_FUNCTIONS, COMPLEX_DTYPES),
        "subnormal": _subnormal_table(reports),
    }
    return re.sub(
        r"^(<!-- table: (\w+) -->\n)\n(?:\|.*\n)+",
        lambda match: f"{match[1]}\n{tables[match[2]]}",
        document,
        flags=re.MULTILINE,
    )


def stored_reports() -> list[Report]:
    """The results that the document shows."""
    return [json.loads(path.read_text()) for path in sorted(RESULTS.glob("*.json"))]


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="accuracy", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    measuring = commands.add_parser("measure", help="write the default device's errors as JSON")
    measuring.add_argument("output", type=Path)
    measuring.add_argument("--samples", type=int, default=500_000, help="operands for each case")
    measuring.add_argument("--measured", type=int, default=400, help="how many mpmath checks")
    commands.add_parser("render", help="rewrite the tables of docs/accuracy.md")
    options = parser.parse_args(arguments)

    if options.command == "render":
        DOCUMENT.write_text(render(DOCUMENT.read_text("utf-8"), stored_reports()), "utf-8")
        return 0
    if not 2 <= options.measured <= options.samples:
        parser.error("--measured must be between 2 and --samples")
    options.output.parent.mkdir(parents=True, exist_ok=True)
    report = measure(options.samples, options.measured)
    options.output.write_text(json.dumps(report, indent=1) + "\n")
    failures = violations(report)
    print(*failures, f"{report['device']}: {len(failures)} cases past their bound", sep="\n")
    return 1 if failures else 0
