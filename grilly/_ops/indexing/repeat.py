"""Repeating each slice a number of times of its own."""

from typing import Any

from numpy.typing import NDArray

from grilly._native import Array
from grilly._ops.creation import counting
from grilly._ops.indexing.gather import gather
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.scan import scan
from grilly._ops.sorting.search import search
from grilly._runtime import _dtypes


def _rule(x: Array, counts: Array, axis: int, largest: int) -> Outline:
    """`counts` has an int64 from 0 to `largest` for each slice along `axis`. A device waits."""
    return Outline(Result(None, x.dtype), x.size * largest + counts.size)


def _on_host(data: NDArray[Any], counts: NDArray[Any], axis: int, largest: int) -> Any:
    return data.repeat(counts, axis)


def _composed(x: Array, counts: Array, axis: int, largest: int) -> Array:
    ends = scan("add", counts, 0, _dtypes.int64)
    return gather(x, (search(ends, counting(int(ends[-1]), x.device), True),), axis)


repeat = primitive("repeat", _rule, host=_on_host, composed=_composed)
