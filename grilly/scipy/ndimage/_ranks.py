"""The element of a given rank in each window, such as the median."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from grilly._native import Array
from grilly._ops.filters.edges import in_dtype
from grilly._ops.filters.ranks import MOST_TAPS, is_run, rank_under
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType
from grilly.array._common._function import Operand
from grilly.scipy._function import LeftToSciPy, function
from grilly.scipy.ndimage import _windows
from grilly.scipy.ndimage._arguments import checked_axes, for_each_axis, on_host
from grilly.scipy.ndimage._extremes import extremes, warn_of_both, with_fill_in
from grilly.scipy.ndimage._output import deliver, output_dtype


def _window_of(size: Any, footprint: Any, axes: tuple[int, ...], ndim: int) -> tuple[Any, Any]:
    """Its shape over all axes, and a footprint of that shape unless all of it is used."""
    if footprint is not None:
        footprint = np.asarray(on_host(footprint), bool)
        window = _windows.spread_window("footprint", footprint.shape, axes, ndim)
        return window, None if footprint.all() else footprint.reshape(window)
    if size is None:
        raise RuntimeError("no footprint or filter size provided")
    sizes = [operator.index(each) for each in for_each_axis(size, len(axes))]
    if min(sizes, default=0) < 0:
        raise ValueError(f"size must not be negative, but it is {size}")
    return _windows.spread_window("footprint", sizes, axes, ndim), None


def _ranked(
    rank_among: Callable[[int], int],
    x: Array,
    size: Any,
    footprint: Any,
    output: Any,
    mode: Any,
    cval: Any,
    origin: Any,
    axes: Any,
) -> Array:
    warn_of_both(size, footprint)
    _windows.check_real(x)
    axes = checked_axes(axes, x.ndim)
    window, footprint = _window_of(size, footprint, axes, x.ndim)
    origins = _windows.spread(origin, axes, x.ndim)
    if not isinstance(mode, str):
        modes = dict(zip(axes, for_each_axis(mode, len(axes)), strict=True))
        mode = [modes.get(axis, "constant") for axis in range(x.ndim)]
    count = math.prod(window) if footprint is None else int(footprint.sum())
    rank = rank_among(count)
    if not -count <= rank < count:
        raise RuntimeError(f"rank not within filter footprint size: {rank} among {count} elements")
    rank %= count
    if rank in (0, count - 1):
        _windows.edges_for(window, origins, "wrap", 0)  # checks every axis's origin
        operation, size = "maximum" if rank else "minimum", window if footprint is None else None
        return extremes(operation, x, size, footprint, None, output, mode, cval, origins, None)
    edges = _windows.edges_for(window, origins, mode, cval)
    if count > MOST_TAPS and not is_run(window, footprint):
        raise LeftToSciPy(f"with a window of over {MOST_TAPS} elements")

    def apply(x: Array, dtype: DType) -> Array:
        return in_dtype(rank_under(x, footprint, with_fill_in(x.dtype, edges), rank), dtype)

    if x.ndim > 1:
        return _windows.filtered(x, [apply], output)
    # SciPy ranks a vector's elements, and `cval`, in a wider dtype.
    dtype = output_dtype(output, x)
    if _dtypes.kind_of(x.dtype) == "f":
        x = in_dtype(x, _dtypes.computing_dtype(x.dtype))
    elif not edges.fits(_windows.as_numbers(x.dtype)) and x.itemsize < 8:
        x = in_dtype(x, _dtypes.int64)
    return deliver(_windows.in_passes(x, [apply], dtype), output)


@function
def rank_filter(
    input: Operand,
    rank: int,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The element of that `rank` in each window. A negative rank counts from the largest."""
    rank = operator.index(rank)
    return _ranked(lambda _: rank, input, size, footprint, output, mode, cval, origin, axes)


@function
def median_filter(
    input: Operand,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The middle element of each window, or the higher of two.

    >>> median_filter(xp.asarray([1, 9, 2, 3, 4]), 3).tolist()
    [1, 2, 3, 3, 4]
    """
    return _ranked(
        lambda count: count // 2, input, size, footprint, output, mode, cval, origin, axes
    )


@function
def percentile_filter(
    input: Operand,
    percentile: float,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The element at that `percentile` of each window. A negative one counts from 100."""
    percentile = on_host(percentile)
    if not -100 <= percentile <= 100:
        raise RuntimeError(f"invalid percentile: {percentile} is not from -100 to 100")
    share = percentile + 100.0 if percentile < 0 else percentile

    def rank_among(count: int) -> int:
        return count - 1 if share == 100 else int(float(count) * share / 100.0)

    return _ranked(rank_among, input, size, footprint, output, mode, cval, origin, axes)
