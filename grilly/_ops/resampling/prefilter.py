"""The prefilter, which turns samples into the coefficients of the spline through them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.ndimage
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.shader import WORKGROUP_SIZE, shader, workgroups_for
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.extend import extend
from grilly._ops.pieces import long_shader, work_in
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.reduce import reduce
from grilly._ops.resampling.spline import Spline, bits_of, edge_of, period_of
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide
from grilly._runtime._dtypes import DType

# The roots inside the unit circle of each B-spline's values at the integers, as a polynomial.
_POLES = {
    2: (-0.1715728752538099,),
    3: (-0.2679491924311227,),
    4: (-0.36134122590022016, -0.013725429297339121),
    5: (-0.4305753470999738, -0.04309628820326465),
}
_HORIZON_STEP = 4
_LONGEST_HORIZON = 44
# Samples to an invocation. The staged ones and their horizons fill 16 KiB as doubles.
_STAGED_SEGMENT, _LONG_SEGMENT, _SHORT_SEGMENT, _SPOILED_SEGMENT = 15, 32, 4, 128
_FEWEST_FOR_LONG_SEGMENTS = 1 << 16


def _horizon(pole: float, real: DType) -> int:
    """After so many steps a sample's weight is below the rounding error."""
    steps = math.log(np.finfo(real).eps / 2) / math.log(-pole)
    return math.ceil(steps / _HORIZON_STEP) * _HORIZON_STEP


def _apply_pole(x: Array, pole: float, edge: str, real: DType, is_last: bool) -> Array:
    outer, extent, inner = x.shape
    is_long = x.size >= _FEWEST_FOR_LONG_SEGMENTS and extent >= _LONG_SEGMENT
    is_staged = is_long and inner == 1
    segment = _STAGED_SEGMENT if is_staged else _LONG_SEGMENT if is_long else _SHORT_SEGMENT
    # The gains suit the pole as it is rounded, so that a constant keeps its value.
    pole = float(real.type(pole))
    horizon, period = _horizon(pole, real), period_of(extent, edge)
    segments = ceiling_divide(extent, segment) + is_staged * ceiling_divide(2 * horizon, segment)
    invocations, bias = outer * segments * inner, ceiling_divide(horizon, period) * period
    result = _views.allocate(x, x.shape, real)
    spoiled = None
    if extent > segment:
        # Zeros. A small fill would be made on the host, and uploaded.
        spoiled = _native.positions(x.device._context, (outer, inner), (0, 0))
    lines = {"result": result, "spoiled": spoiled, "outer": outer, "extent": extent, "inner": inner}
    long_shader(
        "resampling/prefilter.comp",
        work_in(real, invocations * (3 * segment + 2 * horizon)),
        T=x.dtype,
        R=real,
        STAGED=int(is_staged),
        SEGMENT=segment,
        HORIZON_STEP=_HORIZON_STEP,
        LONGEST_HORIZON=_LONGEST_HORIZON,
    ).launch(
        workgroups_for(invocations),
        source=x,
        pole=bits_of(pole, real),
        gain=bits_of((1 - pole) ** 2, real),
        turning_gain=bits_of(1 / (1 - pole**2), real),
        horizon=horizon,
        skip=int(edge == "symmetric"),
        segments=segments,
        pitch=segments * segment,
        period=period,
        bias=bias,
        outer_stride=x._strides[0],
        stride=x._strides[1],
        inner_stride=x._strides[2],
        reach=bias + (invocations + 2 * WORKGROUP_SIZE) * segment,
        **lines,
    )
    if spoiled is not None and is_last:
        segments = ceiling_divide(extent, _SPOILED_SEGMENT)
        shader("resampling/spoil.comp", R=real, SEGMENT=_SPOILED_SEGMENT).launch(
            workgroups_for(outer * segments * inner), segments=segments, **lines
        )
    return result


def _rule(x: Array, axis: int, order: int, mode: str, real: DType) -> Outline:
    """SciPy's `spline_filter1d` of real input, for an order from 2 on, in the precision `real`."""
    return Outline(Result(x.shape, real), x.size * order)


def _on_host(data: NDArray[Any], axis: int, order: int, mode: str, real: DType) -> Any:
    return scipy.ndimage.spline_filter1d(data, order, axis, real, mode)


def _on_device(x: Array, axis: int, order: int, mode: str, real: DType) -> Array:
    shape = x.shape
    if shape[axis] == 1:
        return _native.convert(x, real)
    x = _views.reshaped(x, (math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])))
    for pole in _POLES[order]:
        x = _apply_pole(x, pole, edge_of(mode), real, pole == _POLES[order][-1])
    return _views.reshaped(x, shape)


def _widened(x: Array, widths: Sequence[int], edge: str) -> Array:
    shape = [extent + 2 * width for extent, width in zip(x.shape, widths, strict=True)]
    return extend(x, tuple(widths), tuple(shape), edge)


def _composed(x: Array, axis: int, order: int, mode: str, real: DType) -> Array:
    x = _native.convert(x, real)
    for pole in _POLES[order]:
        horizon, extent = _horizon(pole, real), x.shape[axis]
        wide = _widened(x, [horizon * (at == axis) for at in range(x.ndim)], edge_of(mode))
        moved = [
            wide[(*(slice(None),) * axis, slice(at, at + extent))] for at in range(2 * horizon + 1)
        ]
        tails: Any = 0.0
        for at in range(horizon):
            tails = (tails + moved[at] + moved[-1 - at]) * pole
        x = (tails + x) * ((1 - pole) / (1 + pole))
    is_finite = reduce("logical_and", abs(x) < math.inf, (axis,), True, _dtypes.bool_)
    return OPERATIONS["where"](is_finite, x, math.nan)


prefilter = primitive("prefilter", _rule, host=_on_host, device=_on_device, composed=_composed)


def _with_margin(x: Array, axes: Sequence[int], spline: Spline) -> Array:
    widths = [spline.margin * (axis in axes) for axis in range(x.ndim)]
    if spline.mode == "nearest":
        return _widened(x, widths, "edge")
    # SciPy's margin holds what `numpy.pad` makes of the constant in the input's dtype.
    constant = np.pad(np.zeros(1, x.dtype), 1, constant_values=spline.cval)[0]
    shape = [extent + 2 * width for extent, width in zip(x.shape, widths, strict=True)]
    result = _native.full(x.device._context, shape, x.dtype, constant)
    result[tuple([slice(width, -width or None) for width in widths])] = x
    return result


def coefficients(x: Array, axes: Sequence[int], spline: Spline, real: DType) -> Array:
    """Those of the spline over these axes, with its margin."""
    if spline.margin:
        x = _with_margin(x, axes, spline)
    for axis in axes if spline.filters else ():
        x = prefilter(x, axis, spline.order, spline.mode, real)
    return x
