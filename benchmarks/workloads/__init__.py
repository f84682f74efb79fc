"""Every benchmark row, by group.

To add a row, append a `Workload` to its subject's file. To add a subject, list its file here.
"""

from collections.abc import Sequence

from benchmarks.workload import Workload
from benchmarks.workloads import (
    algorithms,
    calls,
    engine,
    estimators,
    formula,
    idioms,
    layers,
    matmul,
    routines,
    scipy,
    seeded,
    waits,
)

GROUPS = {
    "engine": engine.WORKLOADS,
    "calls": calls.WORKLOADS,
    "waits": waits.WAITS,
    "transfers": waits.TRANSFERS,
    "idioms": idioms.WORKLOADS,
    "formula": formula.WORKLOADS,
    "routines": routines.WORKLOADS,
    "matmul": matmul.WORKLOADS,
    "algorithms": algorithms.WORKLOADS,
    "seeded": seeded.WORKLOADS,
    "layers": layers.WORKLOADS,
    "estimators": estimators.WORKLOADS,
    "scipy": scipy.WORKLOADS,
}


def select(names: Sequence[str] | None = None) -> list[tuple[str, Workload]]:
    """Return the named rows and the rows of the named groups, each with its group."""
    rows = [(group, workload) for group, workloads in GROUPS.items() for workload in workloads]
    if not names:
        return rows
    if unknown := set(names) - set(GROUPS) - {workload.name for _, workload in rows}:
        raise ValueError(f"no row or group is named {', '.join(sorted(unknown))}")
    return [(group, workload) for group, workload in rows if {group, workload.name} & set(names)]
