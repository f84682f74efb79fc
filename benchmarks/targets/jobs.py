"""What measures each row. The functions run in the worker's process."""

import functools
import warnings
from collections.abc import Sequence
from pathlib import Path

from benchmarks import harness, training, workloads
from benchmarks.npbench.__main__ import measure
from benchmarks.npbench.suite import Kernel, kernels
from benchmarks.results import Row, new_row, single_timing
from benchmarks.series import Job, loaded
from benchmarks.targets.goals import GOALS, NPBENCH


def workload_row(name: str, peers: Sequence[str], scale: float) -> Row:
    ((group, workload),) = workloads.select([name])
    return harness.run_row(workload, group, loaded("grilly"), [*map(loaded, peers)], scale)


def step_row(name: str, peers: Sequence[str], scale: float) -> Row:
    if not peers:
        raise RuntimeError("PyTorch is needed to check the losses")
    return training.run_row(training.STEPS[name], loaded("grilly"), loaded("torch"), scale)


def npbench_row(kernel: Kernel, preset: str, peers: Sequence[str], scale: float) -> Row:
    others = [loaded(peer) for peer in peers if peer != "numpy"]
    libraries = [loaded("numpy"), loaded("grilly", strict=False), *others]
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        measured = measure(kernel, libraries, preset, timed=("grilly", *peers))
    row = new_row(kernel.name, NPBENCH)
    row["inputs"], row["reference"] = [f"preset {preset}"], "numpy"
    row["status"] = "correct" if "grilly" in measured.seconds else "failed"
    row["timings"] = {
        name: single_timing(seconds)
        for name, seconds in measured.seconds.items()
        if name in ("grilly", *peers)
    }
    row["ratios"] = {peer: ratio for peer in peers if (ratio := measured.ratio(peer))}
    row["notes"] = {NPBENCH: "; ".join(measured.notes)} if measured.notes else {}
    return row


def jobs(checkout: Path | None, preset: str) -> list[Job]:
    """Return a job for each row of the goals, with the peers that they name; NPBench has NumPy."""
    peers: dict[str, list[str]] = {}
    for goal in GOALS:
        for name in goal.names:
            peers.setdefault(name, []).append(goal.peer)
    of_npbench = ["numpy", *peers.pop(NPBENCH)]
    found = [
        Job(
            name, functools.partial(step_row if name in training.STEPS else workload_row, name), own
        )
        for name, own in peers.items()
    ]
    for kernel in kernels(checkout) if checkout else ():
        run = functools.partial(npbench_row, kernel, preset)
        # Loops over elements are part of the suite, and a user's program runs them on the host.
        found.append(Job(f"{NPBENCH}/{kernel.name}", run, of_npbench, strict=False))
    return found
