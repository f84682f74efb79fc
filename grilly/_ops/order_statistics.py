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
from grilly._ops.sorting.select import is_worth_selecting, select
from grilly._ops.sorting.sort import sort
from grilly._runtime import _views
from grilly._runtime._dtypes import kind_of

# The host selects up to this many places of a long row without sorting it.
_MOST_SELECTED = 16


def _rule(rows: Array, places: Array, descending: bool, spreads_nan: bool) -> Outline:
    """What the sorted rows hold at the int64 `places`. NaN sorts last.

    Places are in bounds, and have one row or as many as `rows`. With `spreads_nan`, a row that has
    a NaN gives NaN everywhere.
    """
    return Outline(Result((len(rows), places.shape[1]), rows.dtype))


def _ordered_at(rows: NDArray[Any], places: NDArray[Any], descending: bool) -> Any:
    """The rows, right at these places and at the end."""
    if rows.dtype.kind in "iuf" and rows.shape[1] > BLOCK_ELEMENTS and not descending:
        wanted = np.unique(places)
        if len(wanted) <= _MOST_SELECTED:
            return np.partition(rows, [*wanted, -1])
    return on_host.sort(rows, 1, descending, False)


def _on_host(rows: NDArray[Any], places: NDArray[Any], descending: bool, spreads_nan: bool) -> Any:
    ordered = _ordered_at(rows, places, descending)
    found = ordered[np.arange(len(rows))[:, None], places]
    if spreads_nan and kind_of(rows.dtype) in "fc":
        found[np.isnan(ordered[:, -1])] = math.nan
    return found


def _composed(rows: Array, places: Array, descending: bool, spreads_nan: bool) -> Array:
    ordered = sort(rows, 1, descending, False)
    found = gather_along(ordered, _views.broadcast(places, (len(rows), places.shape[1])), 1)
    if spreads_nan and kind_of(rows.dtype) in "fc":
        return OPERATIONS["where"](OPERATIONS["isnan"](ordered[:, -1:]), math.nan, found)
    return found


def _on_device(rows: Array, places: Array, descending: bool, spreads_nan: bool) -> Array:
    find = select if is_worth_selecting(rows.dtype, rows.shape[1], places.shape[1]) else _composed
    return find(rows, places, descending, spreads_nan)


order_statistics = primitive(
    "order_statistics", _rule, host=_on_host, device=_on_device, composed=_composed
)
