"""The layout of the JSON file that a run writes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NotRequired, TypedDict

Status = Literal["correct", "wrong", "unchecked", "failed", "too large"]
Verdict = Literal["met", "missed", "not judged"]


class Timing(TypedDict):
    seconds: float  # the median of the samples
    samples: list[float]  # seconds per operation in each batch
    calls_per_batch: int
    first_call_seconds: float  # compilation included
    counts_per_call: dict[str, float]  # grilly.stats() over the last batch; empty for peers
    rested_seconds: NotRequired[float]  # the least of a few batches that each follow a pause


class Target(TypedDict):
    ratio: float
    verdict: Verdict


class Cost(TypedDict):
    work: float  # what the algorithm's time is proportional to
    data: float  # what its memory is proportional to
    peak_bytes: int


class Row(TypedDict):
    name: str
    group: str
    inputs: list[str]
    status: Status
    reference: str | None  # the library whose answer ours was compared with
    timings: dict[str, Timing]
    ratios: dict[str, float]  # each peer's time over ours
    targets: dict[str, Target]
    rates: dict[str, float]  # ours, by unit
    notes: dict[str, str]  # by library, why it has no time or what is wrong with its answer
    wall_seconds: float
    cost: NotRequired[Cost]  # in a run of `scaling`
    profile: NotRequired[str]  # the table of `grilly.profile` for one call, if asked for
    # In a run of `programs`:
    steps: NotRequired[int]
    peak_bytes: NotRequired[dict[str, int]]  # of device memory, by library
    start_seconds: NotRequired[dict[str, float]]  # to import a library and open its device
    ratios_by_size: NotRequired[dict[str, float]]


class LibraryInfo(TypedDict):
    version: str
    device: str
    on_gpu: bool


class Results(TypedDict):
    command: str
    date: str
    card: str
    driver: str
    on_gpu: bool
    scale: float
    python: str
    libraries: dict[str, LibraryInfo]
    unavailable: dict[str, str]  # by peer, why it could not be loaded
    rows: list[Row]
    npbench_rows: NotRequired[list[str]]  # the whole suite's, measured or not


def new_row(name: str, group: str) -> Row:
    """Return a row that has failed, until it is filled in."""
    return Row(
        name=name,
        group=group,
        inputs=[],
        status="failed",
        reference=None,
        timings={},
        ratios={},
        targets={},
        rates={},
        notes={},
        wall_seconds=0.0,
    )


def single_timing(seconds: float, counts: Mapping[str, int] | None = None) -> Timing:
    """Return the timing of a suite that keeps only its median."""
    return Timing(
        seconds=seconds,
        samples=[seconds],
        calls_per_batch=1,
        first_call_seconds=0.0,
        counts_per_call=dict(counts or {}),
    )


def best_seconds(timing: Timing) -> float:
    return min(timing["seconds"], timing.get("rested_seconds", timing["seconds"]))


def write(path: Path, text: str) -> None:
    """Replace a file in one step, so that an interrupted run leaves its finished rows."""
    draft = path.with_suffix(".draft")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
