"""Rows for what a program pays at the device's edge: waits, uploads and downloads."""

import functools

import numpy as np

from benchmarks import checks
from benchmarks.workload import Workload, one_pass
from benchmarks.workloads.idioms import vectors


def sum_to_float(name: str, full_size: int) -> Workload:
    return Workload(
        name,
        lambda xp, x: x.sum(),
        lambda make: [make.fractions(make.count(full_size), dtype=np.float32)],
        check=checks.close(1e-4),
        reads_back=True,
    )


transfer = functools.partial(
    Workload,
    inputs=vectors(1, 64_000_000),
    check=checks.equal,
    peers=("cupy",),
    bytes_moved=lambda inputs, outputs: inputs[0].nbytes,
    waits=True,
)

WAITS = [
    Workload(
        "add-and-wait",
        lambda xp, x: x + x,
        lambda make: [make.uniform(make.count(200_000_000))],
        check=checks.equal,
        bytes_moved=one_pass,
        waits=True,
    ),
    sum_to_float("sum-to-float-medium", 1_000_000),
    sum_to_float("sum-to-float-large", 200_000_000),
]

TRANSFERS = [
    # A library may put off a copy until it is needed, and the maximum needs every element.
    transfer("upload", lambda xp, x: (x, x.max()), uploads=True),
    # A library may keep a copy on the host, so each call reads a new array.
    transfer("download", lambda xp, x: -x, downloads=True),
]
