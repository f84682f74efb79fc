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


def _positions_rule(x: Array, kth: tuple[int, ...], axis: int, descending: bool) -> Outline:
    """The positions of a stable `argsort` at `kth`, and between those the same ones in any order.

    No place is negative.
    """
    return Outline(Result(x.shape, _dtypes.int64))


def _numpy_selects(data: NDArray[Any], axis: int, descending: bool) -> bool:
    return not descending and data.dtype.kind in "iuf" and data.shape[axis] > on_host.SHORTEST_AXIS


def _positions_on_host(
    data: NDArray[Any], kth: tuple[int, ...], axis: int, descending: bool
) -> Any:
    if data.size <= on_host.SHORTEST_AXIS or not 0 < len(kth) <= _MOST_PIVOTS:
        return on_host.argsort(data, axis, descending, True)
    rows = np.moveaxis(data, axis, -1)
    if _numpy_selects(data, axis, descending):
        order = np.argpartition(rows, kth)
    else:
        order = on_host.argsort(rows, -1, descending, False)
    # The stable sort is several times slower, and matters only where a pivot has equals.
    tied = np.zeros(rows.shape[:-1], bool)
    for place in kth:
        pivots = np.take_along_axis(rows, order[..., place : place + 1], -1)
        tied |= np.count_nonzero(rows == pivots, -1) != 1
    order[tied] = on_host.argsort(rows[tied], -1, descending, True)
    return np.moveaxis(order, -1, axis)


def _positions_on_device(x: Array, kth: tuple[int, ...], axis: int, descending: bool) -> Array:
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


argpartition = primitive(
    "argpartition", _positions_rule, host=_positions_on_host, device=_positions_on_device
)


def _rule(x: Array, kth: tuple[int, ...], axis: int, descending: bool) -> Outline:
    """A copy with the elements of `sort` at `kth`, and the others on their proper sides."""
    return Outline(Result(x.shape, x.dtype))


def _on_host(data: NDArray[Any], kth: tuple[int, ...], axis: int, descending: bool) -> Any:
    if kth and _numpy_selects(data, axis, descending):
        return np.partition(data, kth, axis)
    return on_host.sort(data, axis, descending, False)


def _composed(x: Array, kth: tuple[int, ...], axis: int, descending: bool) -> Array:
    if _is_sorted_instead(x, kth, axis):
        return sort(x, axis, descending, False)
    return gather_along(x, argpartition(x, kth, axis, descending), axis)


partition = primitive("partition", _rule, host=_on_host, composed=_composed)
