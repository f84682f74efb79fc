"""Distances between rows.

CuPy's `cdist` and `pdist` need cuVS, so its rows are the formulas that its users write instead.
"""

from typing import Any

import numpy as np

from benchmarks.workloads.scipy.common import row, scipys


def _cdist_of_points(xp: Any, a: Any, b: Any) -> Any:
    if xp.__name__ == "cupy":
        return xp.sqrt(sum((a[:, None, axis] - b[:, axis]) ** 2 for axis in range(a.shape[1])))
    return scipys(xp, "spatial.distance").cdist(a, b)


def _cdist_of_features(xp: Any, a: Any, b: Any) -> Any:
    """The formula loses the digits of small distances, which these inputs do not have."""
    if xp.__name__ == "cupy":
        squares = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * (a @ b.T)
        return xp.sqrt(xp.maximum(squares, 0))
    return scipys(xp, "spatial.distance").cdist(a, b)


def _two_sets(rows: int, features: int) -> Any:
    return lambda inputs: list(inputs.normal(2, inputs.side(rows), features, dtype=np.float64))


WORKLOADS = [
    row("cdist_3_features", _cdist_of_points, _two_sets(8192, 3)),
    row("cdist_128_features", _cdist_of_features, _two_sets(8192, 128)),
]
