"""Resampling by B-splines: at given coordinates, and under affine maps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.special
from numpy.typing import NDArray

from grilly._native import Array
from grilly._ops.resampling.affine import Geometry, affine
from grilly._ops.resampling.mapped import mapped
from grilly._ops.resampling.spline import Spline
from grilly._runtime._warnings import warn
from grilly.array._common._arguments import integers_of
from grilly.array._common._function import Operand
from grilly.array._common._on_host import mapped as mapped_over
from grilly.scipy._function import function
from grilly.scipy.ndimage._arguments import for_each_axis, on_host
from grilly.scipy.ndimage._output import deliver, is_array
from grilly.scipy.ndimage._splines import check_dtypes, checked_order, resampled, result_dtype


def _check_ranks(*ranks: int) -> None:
    if min(ranks) < 1:
        raise RuntimeError("input and output rank must be > 0")


def _transformed(
    x: Array,
    matrix: NDArray[Any],
    offset: NDArray[Any],
    shape: Sequence[int],
    spline: Spline,
    axes: Sequence[int] | None = None,
    grid_mode: bool | None = None,
) -> Array:
    if min(shape) < 0:
        raise ValueError(f"negative dimensions are not allowed, as in {tuple(shape)}")
    if offset.ndim != 1:
        raise RuntimeError(f"no proper offset provided: it has the shape {offset.shape}")
    rows = tuple(matrix.tolist() if matrix.ndim == 1 else map(tuple, matrix.tolist()))
    geometry = Geometry(tuple(axes or range(x.ndim)), rows, tuple(offset.tolist()), grid_mode)
    return resampled(
        lambda part, it: affine(part, geometry, tuple(shape), it), x, len(rows), spline
    )


def _numbers(value: Any, count: int) -> NDArray[Any]:
    return np.array(for_each_axis(value, count), np.float64)


@function
def map_coordinates(
    input: Operand,
    coordinates: Operand,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Array:
    """The spline through `input`, at the points whose indices lie along axis 0. Does not wait.

    >>> map_coordinates([0.0, 10.0], [[0.25, 2.0]], order=1).tolist()
    [2.5, 0.0]
    """
    order = checked_order(order)
    if coordinates.dtype.kind == "c":
        raise TypeError("Complex type not supported for coordinates")
    _check_ranks(input.ndim, coordinates.ndim - 1)
    if len(coordinates) != input.ndim:
        raise RuntimeError(
            f"invalid shape for coordinate array: {coordinates.shape} for {input.ndim} axes"
        )
    check_dtypes(coordinates.dtype)
    spline = Spline(
        result_dtype(output, input, coordinates.shape[1:]), order, mode, cval, prefilter
    )
    result = resampled(lambda part, it: mapped(part, coordinates, it), input, input.ndim, spline)
    return deliver(result, output)


def _matrix_and_offset(matrix: Any, offset: Any, rank: int, result_rank: int) -> tuple[Any, Any]:
    """Takes a matrix of homogeneous coordinates apart."""
    matrix = np.asarray(mapped_over(on_host, matrix), np.float64)
    if matrix.ndim not in (1, 2) or len(matrix) < 1:
        raise RuntimeError(f"no proper affine matrix provided: it has the shape {matrix.shape}")
    if matrix.shape in ((rank, rank + 1), (rank + 1, rank + 1)):
        if len(matrix) > rank and matrix[rank].tolist() != (last := [0] * rank + [1]):
            raise ValueError(
                f"Expected homogeneous transformation matrix, whose bottom row is {last},"
                f" but it is {matrix[rank].tolist()}"
            )
        matrix, offset = matrix[:rank, :rank], matrix[:rank, rank]
    if len(matrix) != rank:
        raise RuntimeError(f"affine matrix has wrong number of rows: {len(matrix)} for {rank} axes")
    if (columns := matrix.shape[-1]) != result_rank:
        raise RuntimeError(
            f"affine matrix has wrong number of columns: {columns} for {result_rank} axes"
        )
    return matrix, _numbers(offset, rank)


@function
def affine_transform(
    input: Operand,
    matrix: Any,
    offset: Any = 0.0,
    output_shape: Any = None,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Array:
    """The spline through `input` at `matrix @ position + offset`. Reads those two on the host."""
    order = checked_order(order)
    if output_shape is None:
        output_shape = output.shape if is_array(output) else input.shape
    _check_ranks(input.ndim, len(output_shape))
    shape = integers_of(on_host(output_shape))
    spline = Spline(result_dtype(output, input, shape), order, mode, cval, prefilter)
    matrix, offset = _matrix_and_offset(matrix, offset, input.ndim, len(shape))
    return deliver(_transformed(input, matrix, offset, shape, spline), output)


@function
def shift(
    input: Operand,
    shift: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Array:
    """`input` moved along each axis by `shift`, which is read on the host."""
    order = checked_order(order)
    _check_ranks(input.ndim)
    spline = Spline(result_dtype(output, input), order, mode, cval, prefilter)
    offset = -_numbers(shift, input.ndim)
    return deliver(_transformed(input, np.ones(input.ndim), offset, input.shape, spline), output)


@function
def zoom(
    input: Operand,
    zoom: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Array:
    """`input` enlarged along each axis by `zoom`, which is read on the host.

    The first and last samples stay at the ends, or with `grid_mode` the edges of their cells do.

    >>> zoom([0.0, 4.0], 2.5, order=1).tolist()
    [0.0, 1.0, 2.0, 3.0, 4.0]
    """
    order = checked_order(order)
    _check_ranks(input.ndim)
    factors = for_each_axis(zoom, input.ndim)
    shape = [round(extent * factor) for extent, factor in zip(input.shape, factors, strict=True)]
    spline = Spline(result_dtype(output, input, shape), order, mode, cval, prefilter)
    if prefilter and all(factor == 1 for factor in factors):
        return deliver(input.astype(spline.output), output)
    # SciPy ignores the option for complex input.
    grid_mode = bool(grid_mode) and input.dtype.kind != "c"
    if grid_mode and mode in ("constant", "wrap"):
        advice = f"It is recommended to use mode = grid-{mode} instead of {mode} with grid_mode."
        warn(advice, UserWarning)
    end = int(not grid_mode)
    pairs = zip(input.shape, shape, strict=True)
    scales = [(old - end) / (new - end) if new != end else 1.0 for old, new in pairs]
    origin = np.zeros(input.ndim)
    return deliver(
        _transformed(input, np.array(scales), origin, shape, spline, None, grid_mode), output
    )


def _plane_of(axes: Any, ndim: int) -> list[int]:
    if ndim < 2:
        raise ValueError(f"input array should be at least 2D, not {ndim}D")
    given = [on_host(axis) for axis in on_host(axes)]
    if len(given) != 2:
        raise ValueError(f"axes should contain exactly two values, unlike {given}")
    if not all(float(axis).is_integer() for axis in given):
        raise ValueError(f"axes should contain only integer values, unlike {given}")
    plane = sorted({int(axis) % ndim for axis in given if -ndim <= axis < ndim})
    if len(plane) != 2:
        raise ValueError(f"invalid rotation plane specified: {given} for {ndim} dimensions")
    return plane


@function
def rotate(
    input: Operand,
    angle: Any,
    axes: Any = (1, 0),
    reshape: bool = True,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Array:
    """`input` turned in the plane of two axes by `angle` in degrees, which is read on the host.

    With `reshape` the result is large enough to hold all of it.
    """
    plane, angle = _plane_of(axes, input.ndim), on_host(angle)
    cosine, sine = scipy.special.cosdg(angle), scipy.special.sindg(angle)
    matrix, shape = np.array([[cosine, sine], [-sine, cosine]]), np.array(input.shape)
    old = shape[plane]
    if reshape:
        corners = matrix @ (old[:, None] * [[0, 0, 1, 1], [0, 1, 0, 1]])
        shape[plane] = [int(span + 0.5) for span in np.ptp(corners, axis=1)]
    offset = (old - 1) / 2 - matrix @ ((shape[plane] - 1) / 2)
    dtype = result_dtype(output, input, shape.tolist())
    spline = Spline(dtype, checked_order(order), mode, cval, prefilter)
    return deliver(_transformed(input, matrix, offset, shape.tolist(), spline, plane), output)
