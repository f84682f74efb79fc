"""The layout of the JSON file that a run writes."""

from typing import Literal, TypedDict

Status = Literal["correct", "wrong", "unchecked", "failed"]
Verdict = Literal["met", "missed", "not judged"]


class Timing(TypedDict):
    seconds: float  # the median of the samples
    samples: list[float]  # seconds per operation in each batch
    calls_per_batch: int
    first_call_seconds: float  # compilation included
    counts_per_call: dict[str, float]  # grilly.stats() over the last batch; empty for peers


class Target(TypedDict):
    ratio: float
    verdict: Verdict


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
