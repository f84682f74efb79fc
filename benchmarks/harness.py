"""Producing one row of results from one workload."""

import gc
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from benchmarks.checks import Arrays, WrongAnswer, verify
from benchmarks.inputs import Inputs
from benchmarks.libraries import Library, NumPy
from benchmarks.results import Row, Target, Verdict, best_seconds, new_row
from benchmarks.table import duration
from benchmarks.timing import Trial
from benchmarks.workload import Workload


def run_row(
    workload: Workload,
    group: str,
    ours: Library,
    peers: Sequence[Library],
    scale: float,
    profile: bool = False,
) -> Row:
    """Time and check a workload. Failures are recorded in the row, not raised."""
    start = time.perf_counter()
    row = new_row(workload.name, group)
    peers = [peer for peer in peers if peer.name in workload.peers]
    with noting_failure(row, "harness"):
        _fill_row(row, workload, ours, peers, scale, profile)

    # A target speaks of a GPU at full size, beside NumPy or a peer that is on a GPU too.
    comparable = {peer.name for peer in peers if peer.on_gpu or peer.name == "numpy"}
    for name, target in workload.targets.items():
        verdict: Verdict = "not judged"
        if ours.on_gpu and scale == 1 and name in comparable and name in row["ratios"]:
            verdict = "met" if row["ratios"][name] >= target else "missed"
        row["targets"][name] = Target(ratio=target, verdict=verdict)
    row["wall_seconds"] = time.perf_counter() - start
    return row


def describe(error: Exception) -> str:
    """Return an exception as one line."""
    return " ".join(f"{type(error).__name__}: {error}".split())[:300]


def _fill_row(
    row: Row,
    workload: Workload,
    ours: Library,
    peers: Sequence[Library],
    scale: float,
    profile: bool,
) -> None:
    inputs = workload.inputs(Inputs(scale))
    row["inputs"] = [f"{array.dtype}[{'x'.join(map(str, array.shape))}]" for array in inputs]
    actual = _run(row, ours, workload, inputs, answer=True, profile=profile)
    if actual is None:
        return

    row["status"] = "unchecked"
    expected = _run_peers(row, workload, peers, inputs)
    if expected is None:
        return
    try:
        verify(workload.check, actual, expected, inputs)
    except WrongAnswer as error:
        row["status"] = "wrong"
        row["notes"][ours.name] = str(error)
        return

    # Only a right answer earns ratios and rates.
    row["status"] = "correct"
    seconds = row["timings"][ours.name]["seconds"]
    for name in row["timings"]:
        if name != ours.name:
            row["ratios"][name] = _ratio(row, name, ours.name)
    call_seconds = seconds * workload.operations
    if workload.bytes_moved:
        row["rates"]["GB/s"] = workload.bytes_moved(inputs, actual) / call_seconds / 1e9
    if workload.flops:
        row["rates"]["TFLOP/s"] = workload.flops(inputs, actual) / call_seconds / 1e12


def _ratio(row: Row, peer: str, ours: str) -> float:
    """Return the ratio under sustained load or at each side's best, whichever is worse for us."""
    timings = row["timings"][peer], row["timings"][ours]
    sustained = timings[0]["seconds"] / timings[1]["seconds"]
    best = [best_seconds(timing) for timing in timings]
    if best[0] / best[1] >= sustained:
        return sustained
    row["notes"].setdefault(
        peer,
        f"the ratio is of {duration(best[0])} to {duration(best[1])}, the best times with pauses;"
        f" under sustained load it is {sustained:.3g}",
    )
    return best[0] / best[1]


def _run_peers(
    row: Row, workload: Workload, peers: Sequence[Library], inputs: Arrays
) -> Arrays | None:
    """Time the peers and return the reference answer."""
    expected = None
    for peer in peers:
        if peer.name != "numpy":
            is_reference = workload.slow_on_numpy and peer.on_gpu and expected is None
            answer = _run(row, peer, workload, inputs, answer=is_reference)
            if answer is not None:
                expected, row["reference"] = answer, peer.name

    numpy_is_timed = any(peer.name == "numpy" for peer in peers)
    if expected is None:
        expected = _run(row, NumPy(), workload, inputs, answer=True, timed=numpy_is_timed)
        row["reference"] = None if expected is None else "numpy"
    elif numpy_is_timed:
        row["notes"]["numpy"] = f"left out as too slow; the reference is {row['reference']}"
    return expected


def _run(
    row: Row,
    library: Library,
    workload: Workload,
    inputs: Arrays,
    *,
    answer: bool,
    timed: bool = True,
    profile: bool = False,
) -> Arrays | None:
    """Run one library; return its first call's outputs if asked to and if nothing failed."""

    def attempt() -> Arrays | None:
        trial = Trial(library, workload, inputs)
        outputs = trial.answer() if answer else None
        if timed:
            row["timings"][library.name] = trial.measure()
        if profile:
            row["profile"] = library.profile(lambda: trial.run_batch(1))
        return outputs

    outputs = None
    with noting_failure(row, library.name):
        outputs = attempt()
    with noting_failure(row, library.name):
        gc.collect()
        library.free_memory()
    return outputs


@contextmanager
def noting_failure(row: Row, name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        row["notes"].setdefault(name, describe(error))
