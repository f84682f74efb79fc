"""Rows for `grilly.scipy`, beside SciPy and `cupyx.scipy`."""

from benchmarks.workloads.scipy import (
    distance,
    fft,
    filters,
    linalg,
    products,
    resampling,
    signal,
    solvers,
    sparse,
)

WORKLOADS = [
    row
    for family in (sparse, products, solvers, filters, resampling, linalg, signal, fft, distance)
    for row in family.WORKLOADS
]
