"""The elements that sorting would put at given places, from which medians and quantiles follow."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly._native import Array
from grilly._ops.elementwise.on_host import BLOCK_ELEMENTS
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing.gather import gather_along
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.sorting import on_host
from grilly._ops.sorting.sort import sort
from grilly._runtime import _views
from grilly._runtime._dtypes import kind_of

# The host selects up to this many places of a long row without sorting it.
_MOST_SELECTED = 16


def _rule(rows: Array, places: tuple[Array, ...], spreads_nan: bool) -> Outline:
    """For each matrix of int64 `places`, what the sorted rows hold there. NaN sorts last.

    Places are in bounds, and have one row or as many as `rows`. With `spreads_nan`, a row that has
    a NaN gives NaN everywhere.
    """
    return Outline(tuple([Result((len(rows), it.shape[1]), rows.dtype) for it in places]))


def _ordered_at(rows: NDArray[Any], places: tuple[NDArray[Any], ...]) -> Any:
    """The rows, right at these places and at the end."""
    if rows.dtype.kind in "iuf" and rows.shape[1] > BLOCK_ELEMENTS:
        wanted = np.unique(np.concatenate(places, axis=None))
        if len(wanted) <= _MOST_SELECTED:
            return np.partition(rows, [*wanted, -1])
    return on_host.sort(rows, 1, False, False)


def _on_host(rows: NDArray[Any], places: tuple[NDArray[Any], ...], spreads_nan: bool) -> Any:
    ordered, each_row = _ordered_at(rows, places), np.arange(len(rows))[:, None]
    found = [ordered[each_row, it] for it in places]
    if spreads_nan and kind_of(rows.dtype) in "fc":
        for values in found:
            values[np.isnan(ordered[:, -1])] = math.nan
    return found


def _composed(rows: Array, places: tuple[Array, ...], spreads_nan: bool) -> tuple[Array, ...]:
    ordered = sort(rows, 1, False, False)
    found = [
        gather_along(ordered, _views.broadcast(it, (len(rows), it.shape[1])), 1) for it in places
    ]
    if spreads_nan and kind_of(rows.dtype) in "fc":
        has_nan = OPERATIONS["isnan"](ordered[:, -1:])
        found = [OPERATIONS["where"](has_nan, math.nan, values) for values in found]
    return tuple(found)


order_statistics = primitive("order_statistics", _rule, host=_on_host, composed=_composed)
