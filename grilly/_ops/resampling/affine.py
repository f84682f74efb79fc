"""A spline's values at an affine image of the result's positions."""

import functools
import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.ndimage
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.shader import workgroups_for
from grilly._native import Array
from grilly._ops.creation import counting
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.reduce import reduce
from grilly._ops.resampling.composed import spline_at
from grilly._ops.resampling.kernels import spline_kernel
from grilly._ops.resampling.mapped import mapped_on_host
from grilly._ops.resampling.prefilter import coefficients
from grilly._ops.resampling.spline import FAR, Spline, precision
from grilly._runtime import _dtypes, _views

_Shape = tuple[int, ...]


class Geometry(NamedTuple):
    """The arguments of SciPy's `affine_transform` over some axes. The others are carried along."""

    axes: _Shape
    matrix: tuple[Any, ...]  # its rows, or its diagonal
    offset: tuple[float, ...]
    grid_mode: bool | None = None  # only for the diagonal of a `zoom`, which has no offset


class _Terms(NamedTuple):
    """The coordinates are `after + matrix @ (position + before)`, over all of the result's axes."""

    before: NDArray[Any]
    matrix: NDArray[Any]
    after: NDArray[Any]

    def coordinates(self, positions: Sequence[Any]) -> list[Any]:
        moved = [at + shift for at, shift in zip(positions, self.before.tolist(), strict=True)]
        return [
            sum((at * factor for at, factor in zip(moved, row, strict=True)), start)
            for row, start in zip(self.matrix.tolist(), self.after.tolist(), strict=True)
        ]


def _terms(geometry: Geometry, axes: Sequence[int], rank: int) -> _Terms:
    """`axes` are those of the result, among `rank`, that the matrix has columns for."""
    given, after = np.array(geometry.matrix), np.array(geometry.offset)
    before, matrix = np.zeros(rank), np.zeros((len(given), rank))
    if given.ndim == 1:
        half_cell = 0.5 if geometry.grid_mode else 0.0
        with np.errstate(all="ignore"):
            before[list(axes)] = after / given if geometry.grid_mode is None else half_cell
        given, after = np.diag(given), np.full(len(given), -half_cell)
    matrix[:, list(axes)] = given
    return _Terms(before, matrix, after)


def _terms_for(x: Array, geometry: Geometry, shape: _Shape) -> _Terms:
    is_whole = len(geometry.axes) == x.ndim
    return _terms(geometry, range(len(shape)) if is_whole else geometry.axes, len(shape))


def _rule(x: Array, geometry: Geometry, shape: _Shape, spline: Spline) -> Outline:
    """SciPy's `affine_transform` of real input that is not empty, for each of the other places."""
    steps = math.prod(shape) * (spline.order + 1) ** len(geometry.axes) + x.size * spline.filters
    return Outline(Result(shape, spline.output), min(steps, 2**62))


@functools.lru_cache(maxsize=256)
def _stays_near(geometry: Geometry, shape: _Shape) -> bool:
    terms = _terms(geometry, range(len(shape)), len(shape))
    with np.errstate(all="ignore"):
        return all(abs(terms.matrix) @ (abs(terms.before) + shape) + abs(terms.after) < FAR)


def _plane_on_host(data: NDArray[Any], geometry: Geometry, shape: _Shape, spline: Spline) -> Any:
    if not _stays_near(geometry, shape):
        terms = _terms(geometry, range(len(shape)), len(shape))
        with np.errstate(all="ignore"):
            coordinates = np.array(terms.coordinates(list(np.indices(shape))))
        return mapped_on_host(data, coordinates, spline)
    if geometry.grid_mode is None:
        return scipy.ndimage.affine_transform(
            data, geometry.matrix, geometry.offset, shape, *spline
        )
    # These round to the shape, and are never the ones for which SciPy would only copy.
    factors = (np.array(shape) + 0.25) / data.shape
    # The caller has given SciPy's advice on the mode.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return scipy.ndimage.zoom(data, factors, *spline, grid_mode=geometry.grid_mode)


def _on_host(data: NDArray[Any], geometry: Geometry, shape: _Shape, spline: Spline) -> Any:
    if len(geometry.axes) == data.ndim:
        return _plane_on_host(data, geometry, shape, spline)
    result, last = np.empty(shape, spline.output), range(-len(geometry.axes), 0)
    sources, planes = (np.moveaxis(it, geometry.axes, last) for it in (data, result))
    for place in np.ndindex(planes.shape[: last.start]):
        planes[place] = _plane_on_host(sources[place], geometry, planes[place].shape, spline)
    return result


def _without_idle_axes(x: Array, geometry: Geometry, shape: _Shape, spline: Spline) -> Geometry:
    """Carries the axes that stay as they are, such as a picture's colours, where that is exact.

    SciPy's linear taps of no weight spread NaN along them, and its margin may round the constant.
    """
    interpolates = spline.filters or (spline.order == 1 and x.dtype.kind != "f")
    is_exact = spline.order == 0 or (interpolates and spline.mode != "grid-constant")
    if np.ndim(geometry.matrix) != 1 or not is_exact:
        return geometry
    given = list(zip(geometry.axes, geometry.matrix, geometry.offset, strict=True))
    moving = [it for it in given if (shape[it[0]], *it[1:]) != (x.shape[it[0]], 1, 0)]
    axes, scales, offset = zip(*moving or given[:1], strict=True)
    return Geometry(axes, scales, offset, geometry.grid_mode)


def _with_nan_throughout(source: Array, axes: _Shape) -> Array:
    """What the prefilter along the other axes does to NaN, which fills its plane over `axes`."""
    corners = source[tuple([slice(1 if axis in axes else None) for axis in range(source.ndim)])]
    every = tuple(range(source.ndim))
    is_finite = reduce("logical_and", abs(corners) < math.inf, every, False, _dtypes.bool_)
    return OPERATIONS["where"](is_finite, source, math.nan)


def _on_device(x: Array, geometry: Geometry, shape: _Shape, spline: Spline) -> Array:
    asked, geometry = geometry, _without_idle_axes(x, geometry, shape, spline)
    real, terms = precision(x.dtype, spline.output, spline.order), _terms_for(x, geometry, shape)
    source = coefficients(x, geometry.axes, spline, real)
    if spline.filters and x.dtype.kind == "f" and geometry.axes != asked.axes:
        source = _with_nan_throughout(source, geometry.axes)
    result = _views.allocate(x, shape, spline.output)
    carried = [0] * len(shape)
    for axis in set(range(x.ndim)) - set(geometry.axes):
        carried[axis] = source._strides[axis]
    choices = {"C": _dtypes.float64, "RESULT_RANK": len(shape), "ENTRIES": terms.matrix.size}
    path = "resampling/affine.comp"
    spline_kernel(path, source, geometry.axes, result, spline, real, **choices).launch(
        workgroups_for(result.size),
        source=source,
        result=result,
        shape=shape,
        carried=carried,
        before=terms.before.tolist(),
        matrix=terms.matrix.ravel().tolist(),
        after=terms.after.tolist(),
    )
    return result


def _composed(x: Array, geometry: Geometry, shape: _Shape, spline: Spline) -> Array:
    positions = [
        counting(extent, x.device)[(..., *(None,) * (len(shape) - 1 - axis))]
        for axis, extent in enumerate(shape)
    ]
    wide = [_native.convert(it, _dtypes.float64) for it in positions]
    coordinates = _terms_for(x, geometry, shape).coordinates(wide)
    carried = {axis: positions[axis] for axis in range(x.ndim) if axis not in geometry.axes}
    return spline_at(x, dict(zip(geometry.axes, coordinates, strict=True)), carried, spline)


affine = primitive("affine", _rule, host=_on_host, device=_on_device, composed=_composed)
