"""Choosing the edges of a histogram's bins."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.binning import count_in_bins
from grilly._runtime import _dtypes
from grilly._runtime._warnings import warn
from grilly.array._common._conversion import as_arrays, asarray, cast
from grilly.array._common._inexact import inexact, widest
from grilly.array._common._operands import vector
from grilly.array._logic._queries import ndim
from grilly.array._manipulation._joining import stack
from grilly.array._statistics._moments import mean, std
from grilly.array._statistics._quantiles import percentile
from grilly.array._statistics._weighted import ptp
from grilly.array._types._data_types import result_type

Range: TypeAlias = Sequence[Any] | None


def _freedman_diaconis(x: Array, spread: float) -> float:
    low, high = percentile(x, [25, 75]).tolist()
    return float(2 * (high - low) * x.size ** (-1 / 3))


def _doane(x: Array, spread: float) -> float:
    n, deviation = x.size, float(std(x))
    if n <= 2 or deviation == 0:
        return 0
    skewness = float(mean(((x - mean(x)) / deviation) ** 3))
    error = math.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
    return spread / (1 + math.log2(n) + math.log2(1 + abs(skewness) / error))


def _even_edges(name: str, x: Array, low: Any, high: Any, count: int) -> Array:
    dtype = result_type(low, high, inexact(x[:0]))
    dtype = _dtypes.defaulted(dtype, [x.dtype])
    # The edges follow from two numbers that are on the host. One that differed from NumPy's in its
    # last bit would move elements to another bin.
    points = np.linspace(low, high, count + 1, dtype=dtype)
    if np.any(points[:-1] >= points[1:]):
        raise ValueError(f"{name}: too many bins for the range: {dtype} cannot tell {count} apart")
    return asarray(points, device=x.device)


def _stone(x: Array, spread: float, low: Any, high: Any) -> float:
    """The width whose leave-one-out estimate of the squared error is least."""

    def risk(bins: int) -> float:
        shares = count_in_bins(x, _even_edges("histogram", x, low, high, bins)) / x.size
        return (2 - (x.size + 1) * float(shares @ shares)) * bins

    if x.size <= 1 or spread == 0:
        return 0
    most = max(100, math.isqrt(x.size))
    best = min(range(1, most + 1), key=risk)
    if best == most:
        warn("The number of bins estimated may be suboptimal.", RuntimeWarning)
    return spread / best


def _automatic(x: Array, spread: float) -> float:
    robust = max(_freedman_diaconis(x, spread), _WIDTHS["sqrt"](x, spread) / 2)
    return min(robust, _WIDTHS["sturges"](x, spread))


# A bin's width from the data and the distance between its extremes.
_WIDTHS: dict[str, Callable[[Array, float], float]] = {
    "auto": _automatic,
    "doane": _doane,
    "fd": _freedman_diaconis,
    "rice": lambda x, spread: spread / (2 * x.size ** (1 / 3)),
    "scott": lambda x, _: (24 * math.sqrt(math.pi) / x.size) ** (1 / 3) * float(std(x)),
    "sqrt": lambda x, spread: spread / math.sqrt(x.size),
    "sturges": lambda x, spread: spread / (math.log2(x.size) + 1),
}


def _bounds(name: str, x: Array, given: Range) -> tuple[Any, Any]:
    if given is not None:
        low, high = (_native.read_host(it)[()] if type(it) is Array else it for it in given)
    else:
        low, high = _native.read_host(stack([x.min(), x.max()])) if x.size else (0, 1)
    if not (np.isfinite(low) and np.isfinite(high)):
        raise ValueError(f"{name}: the range [{low}, {high}] is not finite")
    if low > high:
        raise ValueError(f"{name}: max must be larger than min in the range [{low}, {high}]")
    return (low - 0.5, high + 0.5) if low == high else (low, high)


def _estimate(name: str, x: Array, rule: str, low: Any, high: Any) -> int:
    widths = _WIDTHS | {"stone": lambda x, spread: _stone(x, spread, low, high)}
    if rule not in widths:
        raise ValueError(f"{name}: {rule!r} is not one of the estimators {', '.join(widths)}")
    inside = widest(x[(x >= low) & (x <= high)])
    width = widths[rule](inside, float(ptp(inside))) if inside.size else 0
    if not width:
        return 1
    return math.ceil(
        (float(high) - float(low)) / (max(width, 1) if x.dtype.kind in "iu" else width)
    )


def edges_of(name: str, x: Array, bins: Any, given_range: Range) -> Array:
    if x.dtype.kind == "c":
        raise TypeError(f"{name}: complex numbers have no bins")
    if not isinstance(bins, str) and ndim(bins) > 0:
        edges = vector(name, "bins", as_arrays(name, x, bins)[1])
        if edges.size == 0 or (edges[:-1] > edges[1:]).any():
            raise ValueError(f"{name}: the edges in bins must increase monotonically")
        return edges
    x = cast(x, _dtypes.uint8) if x.dtype.kind == "b" else x
    low, high = _bounds(name, x, given_range)
    count = _estimate(name, x, bins, low, high) if isinstance(bins, str) else bins
    if count < 1:
        raise ValueError(f"{name}: bins must be positive, not {count}")
    return _even_edges(name, x, low, high, operator.index(count))
