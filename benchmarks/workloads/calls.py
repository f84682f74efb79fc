"""Rows that are bound by the cost of a call: one function of many small matrices."""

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


def _repeated(function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    # Each call has its own matrix and every result is kept, so that none is shared or left out.
    return lambda xp, *matrices: tuple([function(xp, x) for x in matrices])


WORKLOADS = [
    Workload(
        f"call-{name}",
        _repeated(function),
        lambda make: [square(make, 128, np.float64) for _ in range(_CALLS)],
        peers=("numpy", "cupy"),
        operations=_CALLS,
    )
    for name, function in _FUNCTIONS.items()
]
