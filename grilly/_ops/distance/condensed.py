"""Between a symmetric matrix and its *condensed* form: the elements above the diagonal, by rows."""

import math
from typing import Any

import numpy as np
import scipy.spatial.distance
from numpy.typing import NDArray

from grilly._native import Array
from grilly._ops.creation import counting
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing.gather import gather
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.sorting.search import search


def side_for(count: int) -> int:
    """That of the matrix, if a condensed form can have so many elements."""
    return math.isqrt(2 * count) + 1


def _first_of(row: Array, side: int) -> Array:
    return row * (2 * side - 1 - row) >> 1


def _on_host(x: NDArray[Any]) -> Any:
    return scipy.spatial.distance.squareform(np.ascontiguousarray(x), checks=False)


def _expand_rule(x: Array) -> Outline:
    """The matrix, with zeros on its diagonal, for a vector that is not empty."""
    return Outline(Result((side_for(x.size),) * 2, x.dtype), 2 * x.size)


def _expand_composed(x: Array) -> Array:
    side = side_for(x.size)
    columns = counting(side, x.device)
    low, high = (OPERATIONS[it](columns[:, None], columns) for it in ("minimum", "maximum"))
    # On the diagonal this is another element, or the last.
    found = gather(x, (_first_of(low, side) + (high - low - 1),), 0)
    return OPERATIONS["where"](low == high, x.dtype.type(0), found)


expand = primitive("expand_condensed", _expand_rule, host=_on_host, composed=_expand_composed)


def _condense_rule(x: Array) -> Outline:
    """The condensed form of a square matrix."""
    return Outline(Result((len(x) * (len(x) - 1) // 2,), x.dtype))


def _condense_composed(x: Array) -> Array:
    side = len(x)
    places = counting(side * (side - 1) // 2, x.device)
    rows = search(_first_of(counting(side, x.device)[1:], side), places, True)
    return gather(x, (rows, places - _first_of(rows, side) + rows + 1), 0)


condense = primitive("condense", _condense_rule, host=_on_host, composed=_condense_composed)
