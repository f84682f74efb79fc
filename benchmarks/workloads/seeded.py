"""Rows for draws from a seed, which must give NumPy's numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.checks import close
from benchmarks.workload import Workload

SAMPLES = 2**25
_SMALL_CALLS = 1000
# A legacy normal sample is a few ulps from NumPy's at most.
_CHECK = close(1e-14)


def _large(name: str, draw: Callable[[Any, int], Any], target: float | None = None) -> Workload:
    return Workload(
        f"seeded-{name}",
        # The input only carries the size.
        lambda xp, sized: draw(xp.random, len(sized)),
        lambda make: [np.empty((make.count(SAMPLES), 0))],
        _CHECK,
        {} if target is None else {"numpy": target},
        peers=("numpy",),
    )


def _small(name: str, make: Callable[[Any], Callable[[], Any]]) -> Workload:
    def repeated(xp: Any, start: Any) -> Any:
        draw = make(xp.random)
        for _ in range(_SMALL_CALLS - 1):
            draw()
        return xp.asarray(draw())

    return Workload(
        f"seeded-{name}",
        repeated,
        lambda _: [np.empty(0)],
        _CHECK,
        {"numpy": 0.5},
        peers=("numpy",),
        operations=_SMALL_CALLS,
    )


def _ten_normals(random: Any) -> Callable[[], Any]:
    rng = random.default_rng(0)
    return lambda: rng.standard_normal(10)


WORKLOADS = [
    _large("uniform", lambda random, count: random.default_rng(0).random(count), 100),
    _large("normal", lambda random, count: random.default_rng(0).standard_normal(count), 100),
    _large("integers", lambda random, count: random.default_rng(0).integers(1000, size=count)),
    _large("rand", lambda random, count: random.RandomState(0).rand(count), 20),
    _large("randn", lambda random, count: random.RandomState(0).randn(count), 20),
    _small("number", lambda random: random.default_rng(0).random),
    _small("ten-normals", _ten_normals),
]
