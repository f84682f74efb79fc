"""The prefilter of splines, and what every function that resamples shares."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import grilly.array as xp
from grilly import _native
from grilly._native import Array
from grilly._ops.resampling.kernels import MOST_ROWS, rows_of
from grilly._ops.resampling.prefilter import prefilter
from grilly._ops.resampling.spline import MODES, Spline, precision
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType, kind_of
from grilly.array._common._arguments import axis_of
from grilly.array._common._function import Operand
from grilly.scipy._function import LeftToSciPy, function
from grilly.scipy.ndimage._arguments import on_host
from grilly.scipy.ndimage._output import deliver, output_dtype


def checked_order(order: Any, least: int = 0) -> int:
    if not least <= (order := on_host(order)) <= 5:
        raise RuntimeError(f"spline order not supported: {order} is not from {least} to 5")
    return operator.index(order)


def _checked_mode(mode: Any) -> str:
    if mode not in (*MODES, "grid-mirror"):
        raise RuntimeError(f"boundary mode not supported: {mode!r}")
    return "reflect" if mode == "grid-mirror" else str(mode)


def check_dtypes(*dtypes: DType) -> None:
    for dtype in dtypes:
        if kind_of(dtype) == "f" and dtype.itemsize == 2:
            raise RuntimeError(f"data type not supported: {dtype}; use float32")


def result_dtype(output: Any, input: Array, shape: Sequence[int] | None = None) -> DType:
    return output_dtype(output, input, shape, is_complex=input.dtype.kind == "c")


def _by_parts(
    compute: Callable[[Array, Any, DType], Array], x: Array, cval: Any, dtype: DType
) -> Array:
    """`compute(x, cval, dtype)` for real `x`, and for each part of a complex one."""
    if x.dtype.kind != "c":
        if dtype.kind == "c":
            raise RuntimeError(f"data type not supported: {dtype} output needs complex input")
        return compute(x, cval, dtype)
    real = _dtypes.real_dtype(dtype)
    parts = compute(x.real, np.real(cval), real), compute(x.imag, np.imag(cval), real)
    result = xp.empty(parts[0].shape, dtype, device=x.device)
    result.real[...], result.imag[...] = parts
    return result


def resampled(
    evaluate: Callable[[Array, Spline], Array], x: Array, rank: int, asked: Spline
) -> Array:
    """`evaluate` for each part of `x`, over `rank` axes. Of `asked`, only the order is checked."""
    check_dtypes(x.dtype, asked.output)
    order, mode, filters = asked.order, _checked_mode(asked.mode), bool(asked.prefilter)
    if rows_of(order, rank) > MOST_ROWS:
        raise LeftToSciPy(f"of order {order} over {rank} axes")

    def compute(part: Array, cval: Any, dtype: DType) -> Array:
        if isinstance(cval, str):
            raise TypeError(f"cval must be a number, not {cval!r}")
        if part.size:
            return evaluate(part, Spline(dtype, order, mode, float(cval), filters))
        # Every point lies outside.
        shape = [max(extent, 1) for extent in part.shape]
        constant = _native.full(x.device._context, shape, _dtypes.float64, float(cval))
        return evaluate(constant, Spline(dtype, 0, "constant", float(cval), False))

    return _by_parts(compute, x, on_host(asked.cval), asked.output)


def _filtered(x: Array, order: int, axes: Sequence[int], output: Any, mode: str) -> Array:
    def compute(part: Array, cval: Any, dtype: DType) -> Array:
        for axis in axes:
            check_dtypes(part.dtype, dtype)
            real = precision(part.dtype, dtype, order)
            part = prefilter(part, axis, order, _checked_mode(mode), real)
            if dtype.kind == "b":
                part = part.astype(_dtypes.uint8)
            part = part.astype(dtype, copy=False)
        return part

    dtype = result_dtype(output, x)
    return deliver(_by_parts(compute, x, 0, dtype) if axes else x.astype(dtype), output)


@function
def spline_filter1d(
    input: Operand, order: int = 3, axis: int = -1, output: Any = np.float64, mode: str = "mirror"
) -> Array:
    """The coefficients of the B-spline through the samples along one axis. Does not wait."""
    order = checked_order(order)
    axes = [axis_of("spline_filter1d", axis, input.ndim)] if order > 1 else []
    return _filtered(input, order, axes, output, mode)


@function
def spline_filter(
    input: Operand, order: int = 3, output: Any = np.float64, mode: str = "mirror"
) -> Array:
    """The coefficients of the B-spline through the samples along all axes. Does not wait."""
    return _filtered(input, checked_order(order, 2), range(input.ndim), output, mode)
