"""Rows that are bound by the cost of a call: one function of a small matrix, many times over."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.workload import Workload
from benchmarks.workloads.engine import square

_CALLS = 50
_FUNCTIONS: dict[str, Callable[[Any, Any], Any]] = {
    "sum": lambda xp, x: x.sum(0),
    "std": lambda xp, x: x.std(),
    "matmul": lambda xp, x: x @ x,
    "stack": lambda xp, x: xp.vstack([x, x, x]),
    "roll": lambda xp, x: xp.roll(x, 1, 0),
    "norm": lambda xp, x: xp.linalg.norm(x),
}


def _repeated(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    # Every result is kept, so that none can be left uncomputed.
    return lambda xp, x: tuple([function(xp, x) for _ in range(_CALLS)])


WORKLOADS = [
    Workload(
        f"call-{name}",
        _repeated(function),
        lambda make: [square(make, 128, np.float64)],
        peers=("numpy", "cupy"),
        operations=_CALLS,
    )
    for name, function in _FUNCTIONS.items()
]
