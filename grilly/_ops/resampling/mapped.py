"""A spline's values at coordinates that an array holds."""

from typing import Any

import numpy as np
import scipy.ndimage
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.shader import workgroups_for
from grilly._native import Array
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.resampling.composed import spline_at
from grilly._ops.resampling.kernels import spline_kernel
from grilly._ops.resampling.prefilter import coefficients
from grilly._ops.resampling.spline import CONTINUING, FAR, Spline, fits_single, precision
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide

# Fewer points would not repay a compilation for their coordinates' dtype and pending work.
_FEWEST_FOR_OWN_KERNEL = 1 << 16
_MOST_TAPS_FOR_SEVERAL_POINTS = 4
_SEVERAL_POINTS = 2


def _rule(x: Array, coordinates: Array, spline: Spline) -> Outline:
    """SciPy's `map_coordinates` of real input that is not empty."""
    steps = coordinates.size // x.ndim * (spline.order + 1) ** x.ndim + x.size * spline.filters
    return Outline(Result(coordinates.shape[1:], spline.output), min(steps, 2**62))


def mapped_on_host(data: NDArray[Any], coordinates: NDArray[Any], spline: Spline) -> Any:
    if coordinates.min() > -FAR and coordinates.max() < FAR:
        return scipy.ndimage.map_coordinates(data, coordinates, *spline)
    # SciPy's indices would overflow, and it would read outside the array.
    if spline.mode not in CONTINUING:
        near = np.where((coordinates > -FAR) & (coordinates < FAR), coordinates, np.nan)
        return scipy.ndimage.map_coordinates(data, near, *spline)
    near = np.fmin(np.fmax(coordinates, -FAR), FAR)
    result = scipy.ndimage.map_coordinates(data, near, *spline)
    if spline.order:
        result[~np.isfinite(coordinates).all(0)] = np.nan if result.dtype.kind == "f" else 0
    return result


def _on_device(x: Array, coordinates: Array, spline: Spline) -> Array:
    real, axes = precision(x.dtype, spline.output, spline.order), range(x.ndim)
    source = coefficients(x, axes, spline, real)
    result = _views.allocate(x, coordinates.shape[1:], spline.output)
    fetched = real if fits_single(coordinates.dtype) else _dtypes.float64
    is_large = result.size >= _FEWEST_FOR_OWN_KERNEL
    has_few_taps = (spline.order + 1) ** x.ndim <= _MOST_TAPS_FOR_SEVERAL_POINTS
    points = _SEVERAL_POINTS if is_large and has_few_taps else 1
    choices = {"FETCHED": fetched, "C": fetched, "POINTS": points, "IS_FUSED": int(is_large)}
    kernel = spline_kernel("resampling/mapped.comp", source, axes, result, spline, real, **choices)
    workgroups = workgroups_for(ceiling_divide(result.size, points))
    arrays = {"source": source, "result": result}
    if is_large:
        kernel.launch_fused(workgroups, coordinates, False, coordinates=None, **arrays)
    else:
        if coordinates.dtype != fetched:
            coordinates = _native.convert(coordinates, fetched)
        kernel.launch(workgroups, coordinates=_views.contiguous(coordinates), **arrays)
    return result


def _composed(x: Array, coordinates: Array, spline: Spline) -> Array:
    wide = _native.convert(coordinates, _dtypes.float64)
    return spline_at(x, {axis: wide[axis] for axis in range(x.ndim)}, {}, spline)


mapped = primitive("mapped", _rule, host=mapped_on_host, device=_on_device, composed=_composed)
