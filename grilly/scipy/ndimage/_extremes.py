"""The least or the largest element of each window."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from grilly._native import Array
from grilly._ops.constants import constant
from grilly._ops.filters.edges import Edges, as_element
from grilly._ops.filters.extremes import extreme_under
from grilly._runtime._dtypes import DType
from grilly._runtime._warnings import warn
from grilly.array._common._function import Operand
from grilly.scipy._function import function
from grilly.scipy.ndimage import _windows
from grilly.scipy.ndimage._arguments import checked_axes
from grilly.scipy.ndimage._smoothing import running_passes


def warn_of_both(size: Any, footprint: Any) -> None:
    if size is not None and footprint is not None:
        warn("ignoring size because footprint is set", UserWarning)


def with_fill_in(dtype: DType, edges: Edges) -> Edges:
    """SciPy casts `cval` to the input's dtype, for a window that is not separable."""
    return edges._replace(fill=as_element(edges.fill, dtype).item())


def _beside(x: Array, table: Any, dtype: type, window: Sequence[int]) -> Array:
    if type(table) is Array:
        return table.reshape(window)
    return constant(table.astype(dtype).reshape(window), x.device)


def extremes(
    operation: str,
    x: Array,
    size: Any,
    footprint: Any,
    structure: Any,
    output: Any,
    mode: Any,
    cval: Any,
    origin: Any,
    axes: Any,
) -> Array:
    """The "minimum" of `x - structure`, or the "maximum" of `x + structure`."""
    warn_of_both(size, footprint)
    if structure is not None:
        structure = _windows.as_given(structure)
        footprint = np.ones(structure.shape, bool) if footprint is None else footprint
    elif footprint is None and size is None:
        raise RuntimeError("no footprint provided: give a size or a footprint")
    if footprint is not None:
        footprint = _windows.known_if_possible(footprint)
    if isinstance(footprint, np.ndarray):
        if not footprint.any():
            raise ValueError("All-zero footprint is not supported.")
        if structure is None and footprint.all():
            size, footprint = footprint.shape, None
    _windows.check_real(x)
    axes = checked_axes(axes, x.ndim)
    if footprint is None:
        lines = _windows.lines_along(axes, size, mode, cval, origin)
        return _windows.filtered(x, running_passes(operation, lines), output)
    window = _windows.spread_window("footprint", footprint.shape, axes, x.ndim)
    edges = _windows.edges_for(window, _windows.spread(origin, axes, x.ndim), mode, cval)
    if structure is not None and structure.shape != footprint.shape:
        raise RuntimeError(
            f"structure array has incorrect shape: {structure.shape} instead of {footprint.shape}"
        )
    footprint = _beside(x, footprint, bool, window)
    heights = None if structure is None else _beside(x, structure, float, window)

    def apply(x: Array, dtype: DType) -> Array:
        return extreme_under(operation, x, footprint, heights, with_fill_in(x.dtype, edges), dtype)

    return _windows.filtered(x, [apply], output)


def _along(
    operation: str, x: Array, size: int, axis: int, output: Any, mode: str, cval: Any, origin: int
) -> Array:
    _windows.check_real(x)
    line = _windows.line_along(normalize_axis_index(axis, x.ndim), size, mode, cval, origin)
    return _windows.filtered(x, running_passes(operation, [line]), output)


@function
def minimum_filter1d(
    input: Operand,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> Array:
    """The least of `size` neighbours along `axis`."""
    return _along("minimum", input, size, axis, output, mode, cval, origin)


@function
def minimum_filter(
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
    """The least element in a box of `size`, or under `footprint`, around each."""
    return extremes("minimum", input, size, footprint, None, output, mode, cval, origin, axes)


@function
def maximum_filter1d(
    input: Operand,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> Array:
    """The largest of `size` neighbours along `axis`."""
    return _along("maximum", input, size, axis, output, mode, cval, origin)


@function
def maximum_filter(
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
    """The largest element in a box of `size`, or under `footprint`, around each."""
    return extremes("maximum", input, size, footprint, None, output, mode, cval, origin, axes)
