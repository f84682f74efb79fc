"""Rows for large draws from a seed, which must give NumPy's numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.checks import close
from benchmarks.workload import Workload

SAMPLES = 2**25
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


WORKLOADS = [
    _large("uniform", lambda random, count: random.default_rng(0).random(count), 100),
    _large("normal", lambda random, count: random.default_rng(0).standard_normal(count), 100),
    _large("integers", lambda random, count: random.default_rng(0).integers(1000, size=count)),
    _large("rand", lambda random, count: random.RandomState(0).rand(count), 20),
    _large("randn", lambda random, count: random.RandomState(0).randn(count), 20),
]
