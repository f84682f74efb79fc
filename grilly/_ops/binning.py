"""Counting real values between rising edges, whose dtype the values promote to."""

import contextlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.on_host import BLOCK_ELEMENTS
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing.scatter_with import scatter_with
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.sorting.search import search
from grilly._runtime import _dtypes


def bin_numbers(x: Array, edges: Array) -> Array:
    """From zero; the last bin holds its upper edge, and the one after it all that is outside."""
    place = search(edges, x, True) - (x == edges[-1]) - 1
    return OPERATIONS["where"](place < 0, len(edges) - 1, place)


def _rule(x: Array, edges: Array) -> Outline:
    """How many elements of the vector `x` lie in each bin."""
    return Outline(Result((edges.size - 1,), _dtypes.int64))


def _as_numbers(data: NDArray[Any]) -> NDArray[Any]:
    dtype = _dtypes.uint8 if data.dtype.kind == "b" else _dtypes.computing_dtype(data.dtype)
    return data.astype(dtype, copy=False)


def _on_host(data: NDArray[Any], edges: NDArray[Any]) -> Any:
    data, edges = _as_numbers(data), _as_numbers(edges)
    if data.size > BLOCK_ELEMENTS and edges.dtype.kind == "f":
        # Given edges NumPy sorts, and given a range it divides. Its edges then depend on whether
        # the limits are Python's numbers.
        ends = edges[[0, -1]]
        for limits in (tuple(ends), tuple(ends.tolist())):
            with contextlib.suppress(ValueError):
                if np.array_equal(np.histogram_bin_edges(data[:1], len(edges) - 1, limits), edges):
                    return np.histogram(data, len(edges) - 1, limits)[0]
    return np.histogram(data, edges)[0]


def _composed(x: Array, edges: Array) -> Array:
    context = x.device._context
    counts = _native.full(context, edges.shape, _dtypes.int64, 0)
    if x.size:
        ones = _native.full(context, x.shape, _dtypes.int64, 1)
        scatter_with("add", counts, (bin_numbers(x, edges),), 0, ones)
    return counts[:-1]


count_in_bins = primitive("count_in_bins", _rule, host=_on_host, composed=_composed)
