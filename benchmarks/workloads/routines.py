"""Rows for single library routines as programs call them, with a wait after each call."""

import functools
from collections.abc import Callable
from typing import Any

from benchmarks import checks
from benchmarks.checks import Arrays
from benchmarks.inputs import Inputs
from benchmarks.workloads.idioms import WITHOUT_JAX, grids, idiom, vectors

routine = functools.partial(idiom, peers=WITHOUT_JAX)


def labels_and_weights(full_labels: int) -> Callable[[Inputs], Arrays]:
    def inputs(make: Inputs) -> Arrays:
        count = make.count(30_000_000)
        return [make.integers(count, below=make.count(full_labels)), make.fractions(count)]

    return inputs


def small_matrix(make: Inputs) -> Arrays:
    return [make.fractions(*[make.side(200)] * 2)]


def deposit(xp: Any, cells: Any, masses: Any) -> Any:
    density = xp.zeros(int(cells.max()) + 1)
    xp.add.at(density, cells, masses)
    return density


WORKLOADS = [
    routine("median-float64", lambda xp, x: xp.median(x), vectors(1, 30_000_000)),
    # A normal distribution's tail has no ties, among which libraries may choose differently.
    routine(
        "top-k",
        lambda xp, x: xp.sort(xp.argpartition(x, 2, axis=1)[:, :2]),
        lambda make: [make.normal(200, make.count(100_000))],
        check=checks.equal,
    ),
    routine(
        "histogram-float64",
        lambda xp, x: xp.histogram(x, 256, (0, 1))[0],
        vectors(1, 30_000_000),
        check=checks.equal,
    ),
    routine("bincount-weighted", lambda xp, x, w: xp.bincount(x, w), labels_and_weights(1000)),
    routine("add-at", deposit, labels_and_weights(1_000_000)),
    routine(
        "convolve-501",
        lambda xp, signal, taps: xp.convolve(signal, taps, "same"),
        lambda make: [make.fractions(make.count(5_000_000)), make.fractions(501)],
    ),
    routine(
        "einsum-batched",
        lambda xp, a, b: xp.einsum("nij,njk->nik", a, b),
        lambda make: [make.fractions(make.count(2_000_000), 3, 3) for _ in "ab"],
    ),
    routine(
        "rfft-3d",
        lambda xp, x: xp.fft.irfftn(xp.fft.rfftn(x) * 2),
        lambda make: [make.fractions(make.power_of_two(256), *[make.side(256)] * 2)],
    ),
    routine("square-float64", lambda xp, a: a @ a, grids(1, 3000)),
    routine("two-matvecs-float64", lambda xp, a: (a @ a[0]) @ a, grids(1, 10_000)),
    routine(
        "solve-float64",
        lambda xp, a: xp.linalg.solve(a, a[0]),
        grids(1, 3000),
        check=checks.close(1e-7),
    ),
    routine("inv-200", lambda xp, a: xp.linalg.inv(a), small_matrix, check=checks.close(1e-7)),
    # Libraries may choose other signs.
    routine("qr-200", lambda xp, a: tuple(map(abs, xp.linalg.qr(a))), small_matrix),
    routine(
        "eigh-200",
        lambda xp, a: tuple(map(abs, xp.linalg.eigh(a))),
        small_matrix,
        check=checks.close(1e-7),
    ),
]
