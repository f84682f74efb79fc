"""Time each workload at a tenth of its size and at ten times it, and look for cliffs."""

import argparse
import functools
import gc
import itertools
import math
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks import series, table, training, workloads
from benchmarks.inputs import Inputs
from benchmarks.results import Cost, Results, Row, new_row, write
from benchmarks.targets.goals import GOALS, SUITES
from benchmarks.timing import Trial
from benchmarks.workload import Workload, one_pass

FACTORS = (0.1, 1, 10)
# Growing this much faster than the algorithm says is a cliff. Leaving a cache can come close.
MOST_EXCESS = 2
# And so is a smaller problem that takes this much longer than a larger one.
MOST_INVERSION = 1.25
# Below this, a peak is the allocator's rounding and the kernels' fixed tables.
LEAST_PEAK_BYTES = 1 << 20

COLUMNS = ["Row", "Size", "Time", "Growth", "Expected", "Peak memory", "Growth", "Expected", ""]
METHOD = f"""\
Growth is from the size before. Time is expected to grow as the arithmetic or the bytes of the
inputs and outputs do, whichever grows more, and the peak of device memory as those bytes. For a
training step both follow the batch. Small sizes fill less of a GPU, so slower growth is usual. A
cliff is growth of over {MOST_EXCESS} times what is expected, or a smaller size that takes over
{MOST_INVERSION} times as long. Grilly runs alone, and its answers are not checked."""


def _fits(workload: Workload, scale: float, device_bytes: int) -> bool:
    """Whether there is room for the inputs: on the device with an output, on the host thrice."""
    input_bytes = 100 * one_pass(workload.inputs(Inputs(scale / 100)), [])
    knows = hasattr(os, "sysconf")
    host_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if knows else math.inf
    return 2 * input_bytes < device_bytes and 3 * input_bytes < host_bytes


def _fill_workload(row: Row, name: str, scale: float) -> None:
    ours = series.loaded("grilly")
    import grilly

    ((_, workload),) = workloads.select([name])
    if not _fits(workload, scale, grilly.mem_get_info()[1]):
        raise MemoryError
    inputs = workload.inputs(Inputs(scale))
    before = grilly.memory_allocated()
    grilly.reset_peak_memory_stats()
    trial = Trial(ours, workload, inputs)
    # That of one call: in a batch, one call's result lives while the next is computed.
    peak_bytes = grilly.max_memory_allocated() - before
    row["timings"]["grilly"] = trial.measure(rests=False)
    data_bytes = one_pass(inputs, trial.outputs())
    flops = workload.flops(inputs, trial.outputs()) if workload.flops else data_bytes
    row["cost"] = Cost(work=flops, data=data_bytes, peak_bytes=peak_bytes)


def _fill_step(row: Row, name: str, scale: float) -> None:
    ours, step = series.loaded("grilly"), training.STEPS[name]
    run = training.run_ours(step, ours, {}, scale)
    batch = training.batch_size(step.case.network, scale)
    row["timings"]["grilly"] = run.timing
    row["cost"] = Cost(work=batch, data=batch, peak_bytes=run.peak_bytes)


def measure(name: str, factor: float, peers: Sequence[str], scale: float) -> Row:
    row = new_row(name, name)
    try:
        (_fill_step if name in training.STEPS else _fill_workload)(row, name, factor * scale)
        row["status"] = "unchecked"
    except MemoryError:
        row["status"] = "too large"
    gc.collect()
    series.loaded("grilly").free_memory()
    return row


def growth(smaller: Row, larger: Row) -> tuple[list[float], str]:
    """Return the growth of time and of memory, each followed by what is expected, and a verdict."""
    before, after = smaller["cost"], larger["cost"]
    time = larger["timings"]["grilly"]["seconds"] / smaller["timings"]["grilly"]["seconds"]
    data = after["data"] / before["data"]
    work = max(after["work"] / before["work"], data)
    memory = after["peak_bytes"] / before["peak_bytes"]
    cliffs = {
        "time": time > MOST_EXCESS * work,
        "the smaller size is slower": time * MOST_INVERSION < 1 < work,
        "memory": after["peak_bytes"]
        > max(MOST_EXCESS * data * before["peak_bytes"], LEAST_PEAK_BYTES),
    }
    found = ", ".join(name for name, is_cliff in cliffs.items() if is_cliff)
    return [time, work, memory, data], f"**cliff: {found}**" if found else "no cliff"


def _line(smaller: Row | None, row: Row) -> str:
    start = row["name"].split("@")
    if "cost" not in row:
        return table.cells([*start, *[""] * 6, row["status"]])
    figures, verdict = growth(smaller, row) if smaller and "cost" in smaller else ([], "")
    grown = [table.rounded(figure) for figure in figures] or [""] * 4
    time = table.duration(row["timings"]["grilly"]["seconds"])
    peak = f"{table.rounded(row['cost']['peak_bytes'] / 1e6)} MB"
    return table.cells([*start, time, *grown[:2], peak, *grown[2:], verdict])


def render(results: Results, path: Path, is_last: bool) -> str:
    rows = {row["name"]: row for row in results["rows"]}
    lines = [table.table_head(COLUMNS)]
    for name in dict.fromkeys(name[: name.index("@")] for name in rows):
        sizes = [rows.get(f"{name}@{factor}") for factor in FACTORS]
        lines += [_line(smaller, row) for smaller, row in itertools.pairwise([None, *sizes]) if row]
    notes = "\n".join(note for row in rows.values() for note in table.row_notes(row))
    text = "\n\n".join(filter(None, [table.conditions(results), "\n".join(lines), METHOD, notes]))
    write(path.with_suffix(".md"), text + "\n")
    return text


def main(arguments: Sequence[str] | None = None) -> int:
    """Return 0 if every size that fits was measured, 1 if not, and 2 if the run was impossible."""
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.scaling",
        description=__doc__,
        epilog="By default, the rows of benchmarks.targets; --only takes any of `benchmarks` too.",
    )
    series.add_options(parser)
    options = parser.parse_args(arguments)
    names = []
    try:
        for name in options.only or [it for goal in GOALS for it in goal.names if it not in SUITES]:
            is_step = name in training.STEPS
            names += [name] if is_step else [it.name for _, it in workloads.select([name])]
    except ValueError as error:
        parser.error(str(error))
    jobs = [
        series.Job(f"{name}@{factor}", functools.partial(measure, name, factor))
        for name in dict.fromkeys(names)
        for factor in FACTORS
    ]
    return series.main("scaling", parser.prog, options, jobs, render)


if __name__ == "__main__":
    sys.exit(main())
