"""Counting real values between rising edges, whose dtype the values promote to."""

import contextlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._ops.elementwise.on_host import BLOCK_ELEMENTS
from grilly._ops.indexing.scatter_with import scatter_with
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide


def _as_numbers(data: NDArray[Any]) -> NDArray[Any]:
    return data.astype(_number_dtype(data.dtype), copy=False)


def _number_dtype(dtype: _dtypes.DType) -> _dtypes.DType:
    return _dtypes.uint8 if dtype.kind == "b" else _dtypes.computing_dtype(dtype)


def _bin_dtype(edges: Array) -> _dtypes.DType:
    """The narrowest, since the numbers are written once and read again."""
    return np.min_scalar_type(-edges.size)


def _numbers_rule(x: Array, edges: Array) -> Outline:
    """The bin of each element of the vector `x`, from zero.

    The last bin holds its upper edge, and the one after it all that is outside.
    """
    return Outline(Result(x.shape, _bin_dtype(edges)))


def _numbers_on_host(data: NDArray[Any], edges: NDArray[Any]) -> Any:
    data, edges = _as_numbers(data.astype(edges.dtype, copy=False)), _as_numbers(edges)
    place = edges.searchsorted(data, "right") - (data == edges[-1]) - 1
    return np.where(place < 0, len(edges) - 1, place)


def _numbers_on_device(x: Array, edges: Array) -> Array:
    if edges.size == 1:
        return _native.full(x.device._context, x.shape, _bin_dtype(edges), 0)
    numbers, compared = _views.allocate(x, x.shape, _bin_dtype(edges)), _number_dtype(edges.dtype)
    if compared != edges.dtype:
        x, edges = _native.convert(x, edges.dtype), _native.convert(edges, compared)
    shader("statistics/bins.comp", FETCHED=compared, NUMBER=numbers.dtype).launch_fused(
        workgroups_for(ceiling_divide(x.size, 4)),
        x,
        True,
        edges=_views.contiguous(edges),
        numbers=numbers,
        bins=edges.size - 1,
    )
    return numbers


bin_numbers = primitive(
    "bin_numbers", _numbers_rule, host=_numbers_on_host, device=_numbers_on_device
)


def _rule(x: Array, edges: Array) -> Outline:
    """How many elements of the vector `x` lie in each bin."""
    return Outline(Result((edges.size - 1,), _dtypes.int64))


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
