"""Partitions. Long rows are sorted by how each element compares with those selected: by a byte."""

import functools
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing.gather import gather_along
from grilly._ops.order_statistics import order_statistics
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.sorting import on_host
from grilly._ops.sorting.sort import argsort, short_tile, sort
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import kind_of

# The comparisons with this many pivots fuse into one kernel.
_MOST_PIVOTS = 4


def _is_sorted_instead(x: Array, kth: tuple[int, ...], axis: int) -> bool:
    """Sorting a short row takes one launch, and sorting narrow keys no more passes than this."""
    is_cheap = x.shape[axis] <= short_tile(x) or x.itemsize <= 2
    return is_cheap or x.size == 0 or x.dtype.kind == "c" or not 0 < len(kth) <= _MOST_PIVOTS


def _side(rows: Array, pivots: Array, descending: bool) -> Array:
    """0 for what comes before its row's pivot, 1 for what equals it, and 2 for what follows."""
    reaches, follows = (
        (rows <= pivots, rows < pivots) if descending else (rows >= pivots, rows > pivots)
    )
    if kind_of(rows.dtype) == "f":
        is_nan = OPERATIONS["isnan"](rows)
        reaches, follows = reaches | is_nan, follows | (is_nan & (pivots == pivots))
    return _native.convert(reaches, _dtypes.uint8) + follows


def argpartition(x: Array, kth: tuple[int, ...], axis: int, descending: bool) -> Array:
    """Positions along `axis` that agree with a stable `argsort` at `kth`, which are not negative.

    The others lie on their proper sides of those, and equal elements keep their order.
    """
    if _is_sorted_instead(x, kth, axis):
        return argsort(x, axis, descending, True)
    swap = list(range(x.ndim))
    swap[axis], swap[-1] = swap[-1], swap[axis]
    lines = _views.permuted(x, swap)
    rows = _views.reshaped(lines, (x.size // x.shape[axis], x.shape[axis]))
    places = _native.full(x.device._context, (1, len(kth)), _dtypes.int64, kth[0])
    for column, place in enumerate(kth[1:], 1):
        places[:, column] = place
    pivots = order_statistics(rows, places, descending, False)
    sides = [_side(rows, pivots[:, at : at + 1], descending) for at in range(len(kth))]
    classes = _views.reshaped(functools.reduce(operator.add, sides), lines.shape)
    return argsort(_views.permuted(classes, swap), axis, False, True)


def _rule(x: Array, kth: tuple[int, ...], axis: int, descending: bool) -> Outline:
    """A copy with the elements of `sort` at `kth`, and the others on their proper sides."""
    return Outline(Result(x.shape, x.dtype))


def _on_host(data: NDArray[Any], kth: tuple[int, ...], axis: int, descending: bool) -> Any:
    if descending or data.dtype.kind not in "iuf" or data.shape[axis] <= on_host.SHORTEST_AXIS:
        return on_host.sort(data, axis, descending, False)
    return np.partition(data, np.array(kth, np.intp), axis)


def _composed(x: Array, kth: tuple[int, ...], axis: int, descending: bool) -> Array:
    if _is_sorted_instead(x, kth, axis):
        return sort(x, axis, descending, False)
    return gather_along(x, argpartition(x, kth, axis, descending), axis)


partition = primitive("partition", _rule, host=_on_host, composed=_composed)
