"""What measures each row. The functions run in the worker's process."""

import functools
import warnings
from collections.abc import Container, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks import harness, training, workloads
from benchmarks.libraries import Library
from benchmarks.npbench.measuring import measure
from benchmarks.npbench.suite import ELEMENT_LOOPS, Kernel, kernels
from benchmarks.results import Row, new_row, single_timing
from benchmarks.series import Job, loaded
from benchmarks.targets.goals import ARRAYS_PRESET, GOALS, NPBENCH, NPBENCH_ARRAYS, SUITES
from benchmarks.workloads import idioms

# The arguments of array kernels that are yet to run.
_prepared: dict[str, Future[list[Any]]] = {}


def workload_row(name: str, peers: Sequence[str], scale: float, profile: bool = False) -> Row:
    ((group, workload),) = workloads.select([name])
    others = [*map(loaded, peers)]
    return harness.run_row(workload, group, loaded("grilly"), others, scale, profile)


def step_row(name: str, peers: Sequence[str], scale: float) -> Row:
    if not peers:
        raise RuntimeError("PyTorch is needed to check the losses")
    return training.run_row(training.STEPS[name], loaded("grilly"), loaded("torch"), scale)


def npbench_row(
    kernel: Kernel, preset: str, profile: bool, peers: Sequence[str], scale: float
) -> Row:
    others = [loaded(peer) for peer in peers if peer != "numpy"]
    libraries = [loaded("numpy"), loaded("grilly", strict=False), *others]
    row = _kernel_row(kernel, kernel.arguments(preset), libraries, peers, profile)
    row["inputs"] = [f"preset {preset}"]
    return row


def array_kernel_row(
    waiting: Sequence[Kernel], profile: bool, peers: Sequence[str], scale: float
) -> Row:
    """Measure the first of the `waiting` kernels. NumPy is slow here, so the peer checks it."""
    kernel = waiting[0]
    if kernel.name not in _prepared:
        # All are made at once, on every core, and before any is timed.
        with ThreadPoolExecutor() as pool:
            _prepared.update({it.name: pool.submit(it.arguments, ARRAYS_PRESET) for it in waiting})
    libraries = [*map(loaded, peers or ["numpy"]), loaded("grilly", strict=False)]
    row = _kernel_row(kernel, _prepared.pop(kernel.name).result(), libraries, peers, profile)
    row["group"], row["inputs"] = NPBENCH_ARRAYS, [f"preset {ARRAYS_PRESET}"]
    return row


def _kernel_row(
    kernel: Kernel,
    arguments: Sequence[Any],
    libraries: Sequence[Library],
    peers: Sequence[str],
    profile: bool,
) -> Row:
    timed = ("grilly", *peers)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        measured = measure(kernel, libraries, arguments, timed, profile)
    row = new_row(kernel.name, NPBENCH)
    row["reference"] = measured.reference
    if "grilly" in measured.seconds:
        row["status"] = "correct"
    elif "grilly" in measured.wrong_seconds:
        row["status"] = "wrong"
    row["timings"] = {
        name: single_timing(seconds, measured.counts if name == "grilly" else None)
        for name, seconds in (measured.seconds | measured.wrong_seconds).items()
        if name in timed
    }
    row["ratios"] = {peer: ratio for peer in peers if (ratio := measured.ratio(peer))}
    row["notes"] = {NPBENCH: "; ".join(measured.notes)} if measured.notes else {}
    if measured.profile:
        row["profile"] = measured.profile
    return row


def selectors(name: str) -> set[str]:
    """Return the names by which ``--only`` picks a row."""
    groups = {**workloads.GROUPS, "core-idioms": idioms.CORE}
    own = {group for group, rows in groups.items() if any(row.name == name for row in rows)}
    return {name, name.partition("/")[0], *own}


def jobs(
    checkout: Path | None, preset: str, only: Container[str] | None = None, profile: bool = False
) -> list[Job]:
    """Return a job for each chosen row of the goals, with the peers that they name.

    The whole of NPBench has NumPy too.
    """

    def is_chosen(name: str) -> bool:
        return only is None or any(selector in only for selector in selectors(name))

    peers: dict[str, list[str]] = {}
    for goal in GOALS:
        for name in goal.names:
            peers[name] = sorted({*peers.get(name, ()), goal.peer})
    found = []
    for name, own in peers.items():
        if name in training.STEPS:
            found.append(Job(name, functools.partial(step_row, name), own))
        elif name not in SUITES:
            found.append(Job(name, functools.partial(workload_row, name, profile=profile), own))

    # Loops over elements are part of the suite, and a user's program runs them on the host.
    suite = kernels(checkout) if checkout else []
    for kernel in suite:
        run = functools.partial(npbench_row, kernel, preset, profile)
        found.append(Job(f"{NPBENCH}/{kernel.name}", run, ["numpy", *peers[NPBENCH]], strict=False))
    arrays = {f"{NPBENCH_ARRAYS}/{it.name}": it for it in suite if it.name not in ELEMENT_LOOPS}
    names = [*filter(is_chosen, arrays)]
    for at, name in enumerate(names):
        run = functools.partial(array_kernel_row, [arrays[it] for it in names[at:]], profile)
        found.append(Job(name, run, peers[NPBENCH_ARRAYS], strict=False))
    return [job for job in found if is_chosen(job.name)]
