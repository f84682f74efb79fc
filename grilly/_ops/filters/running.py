"""The mean, the least or the largest element of a window that runs along one axis."""

from typing import Any

import numpy as np
import scipy.ndimage
from numpy.typing import NDArray

from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.filters.edges import Edges, in_dtype, padded, windows
from grilly._ops.filters.exact import filter_primitive
from grilly._ops.filters.lines import Line, launch_on_lines, passing_dtype, summing_dtype
from grilly._ops.filters.taps import bits_of, reversing_bits
from grilly._ops.primitive import Outline, Result
from grilly._ops.reduce import reduce
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import next_power_of_two
from grilly._runtime._dtypes import DType

# A longer window is put together from blocks, so that its cost grows with its logarithm.
_LONGEST_DIRECT, _BLOCK = 512, 64
_SCIPYS = {
    "add": scipy.ndimage.uniform_filter1d,
    "minimum": scipy.ndimage.minimum_filter1d,
    "maximum": scipy.ndimage.maximum_filter1d,
}


def _rule(operation: str, x: Array, line: Line, dtype: DType) -> Outline:
    """`operation` is "minimum", "maximum", or "add" for the mean. `x` holds real numbers."""
    return Outline(
        Result(x.shape, dtype), x.size + x.size // max(x.shape[line.axis], 1) * line.size
    )


def _on_host(operation: str, data: NDArray[Any], line: Line, dtype: DType) -> Any:
    if operation == "add" and not (np.isfinite(line.fill) and np.isfinite(data).all()):
        # SciPy's running sum would stay NaN to the end of the line.
        is_finite = np.isfinite(data)
        tame = line._replace(fill=line.fill if np.isfinite(line.fill) else 0.0)
        means = tame.by_scipy(_SCIPYS["add"], np.where(is_finite, data, 0), line.size, dtype)
        for wild in (np.inf, -np.inf, np.nan):
            marks = line._replace(fill=float(_is(line.fill, wild)))
            found = marks.by_scipy(_SCIPYS["maximum"], _is(data, wild), line.size, _dtypes.bool_)
            with np.errstate(invalid="ignore"):
                np.add(means, wild, out=means, where=found, casting="unsafe")
        return means
    return line.by_scipy(_SCIPYS[operation], data, line.size, dtype)


def _is(data: Any, value: float) -> Any:
    return np.isnan(data) if np.isnan(value) else data == value


def _composed(operation: str, x: Array, line: Line, dtype: DType) -> Array:
    computing = summing_dtype(x.dtype, dtype)
    each = windows(padded(in_dtype(x, computing), line.edges(x.ndim)), line.window(x.ndim))
    joined = reduce(operation, each, tuple(range(x.ndim, 2 * x.ndim)), False, computing)
    return in_dtype(joined / line.size if operation == "add" else joined, dtype)


def _launch(operation: str, x: Array, line: Line, divisor: int) -> Array:
    computing = summing_dtype(x.dtype, x.dtype) if operation == "add" else x.dtype
    scale = 1 / next_power_of_two(line.size) if computing == _dtypes.float32 else 1.0
    return launch_on_lines(
        "filters/running.comp",
        x,
        line,
        computing,
        {"IS_MEAN": int(operation == "add")},
        flip=reversing_bits(computing) if operation == "minimum" else 0,
        scale=bits_of(scale, computing),
        divisor=bits_of(divisor * scale, computing),
    )


def _part(x: Array, axis: int, start: int, count: int) -> Array:
    return x[(*(slice(None),) * axis, slice(start, start + count))]


def _by_blocks(operation: str, x: Array, axis: int, size: int, divisor: int) -> Array:
    """For each window that fits into `x`. Its blocks are a shorter window over every so many."""
    count = x.shape[axis] - size + 1
    if size <= _LONGEST_DIRECT:
        return _part(_launch(operation, x, Line(axis, size, 0, "nearest"), divisor), axis, 0, count)
    margins = [(0, -extent % _BLOCK if at == axis else 0) for at, extent in enumerate(x.shape)]
    x = padded(x, Edges(tuple(margins), "nearest"))
    outer, rows, inner = x.shape[:axis], x.shape[axis] // _BLOCK, x.shape[axis + 1 :]
    blocks = _launch(operation, x, Line(axis, _BLOCK, 0, "nearest"), divisor)
    whole, rest = divmod(size, _BLOCK)
    result = _by_blocks(
        operation, _views.reshaped(blocks, (*outer, rows, _BLOCK, *inner)), axis, whole, 1
    )
    result = _views.reshaped(result, (*outer, (rows - whole + 1) * _BLOCK, *inner))
    result = _part(result, axis, 0, count)
    if not rest:
        return result
    ends = _launch(operation, x, Line(axis, rest, 0, "nearest"), divisor)
    return OPERATIONS[operation](result, _part(ends, axis, whole * _BLOCK, count))


def _on_device(operation: str, x: Array, line: Line, dtype: DType) -> Array:
    passing, edges = passing_dtype(x.dtype, dtype), line.edges(x.ndim)
    is_mean, is_long = operation == "add", line.size > _LONGEST_DIRECT
    if is_mean and is_long:
        passing = summing_dtype(x.dtype, dtype)
    elif not is_mean and not edges.fits(passing):
        passing = _dtypes.float64
    x = in_dtype(x, passing)
    if not is_long:
        return in_dtype(_launch(operation, x, line, line.size), dtype)
    # Sums of integers must stay exact, and those of float32 must not overflow.
    early = next_power_of_two(line.size)
    result = _by_blocks(operation, padded(x, edges), line.axis, line.size, early)
    return in_dtype(result / (line.size / early) if is_mean else result, dtype)


running = filter_primitive("running", _rule, host=_on_host, device=_on_device, composed=_composed)
