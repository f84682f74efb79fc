"""Sums of exponentials, shifted by their largest term so that nothing overflows.

The exponentials are never stored: each reduction absorbs them, so the input is read twice for
`logsumexp` and three times for the others. 16-bit floats are summed in float32.
"""

import math
from typing import Literal, overload

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType, computing_dtype, default_float, kind_of
from grilly.array._common._arguments import (
    ArrayLike,
    Axes,
    axes_of,
    broadcast_shape,
    common_dtype,
)
from grilly.array._common._conversion import as_array, as_arrays, cast
from grilly.array._common._function import planned
from grilly.array._math import _extrema, _sums
from grilly.array.special._calling import evaluate
from grilly.array.special._masked import filled, is_masked, keeping_masks

_exp, _log, _sign = OPERATIONS["exp"], OPERATIONS["log"], OPERATIONS["sign"]
_where, _isfinite = OPERATIONS["where"], OPERATIONS["isfinite"]


def _floating(dtype: DType, beside: Array) -> DType:
    return dtype if kind_of(dtype) in "fc" else default_float()


def _real(x: Array) -> Array:
    return _views.complex_part(x, imaginary=False) if x.dtype.kind == "c" else x


def _peak(x: Array, axes: tuple[int, ...], dtype: DType) -> Array:
    """The largest real parts, in a dtype that takes `x - peak` to the one used for computing."""
    largest = _extrema.max(_real(x), axes, keepdims=True)
    return cast(largest, _dtypes.real_dtype(computing_dtype(dtype)))


def _finite_peak(x: Array, axes: tuple[int, ...], dtype: DType) -> Array:
    peak = _peak(x, axes, dtype)
    return _where(_isfinite(peak), peak, 0)


def _operands(name: str, x: ArrayLike, axis: Axes) -> tuple[Array, tuple[int, ...], DType]:
    x = as_array(x)
    return x, axes_of(name, axis, x.ndim), _floating(x.dtype, x)


@planned
def softmax(x: ArrayLike, axis: Axes = None) -> Array:
    """`exp(x) / sum(exp(x))` over these axes; by default, all. Waits for nothing.

    >>> softmax([[1.0, 1.0], [0.0, 1000.0]], axis=1).tolist()
    [[0.5, 0.5], [0.0, 1.0]]
    """
    if is_masked(x):
        return keeping_masks(lambda plain: softmax(plain, axis), x)
    x, axes, dtype = _operands("softmax", x, axis)
    if x.size == 0:
        return _views.allocate(x, x.shape, dtype)
    peak = _peak(x, axes, dtype)
    total = _sums.sum(_exp(x - peak), axes, keepdims=True)
    return cast(_exp(x - peak) / total, dtype)


@planned
def log_softmax(x: ArrayLike, axis: Axes = None) -> Array:
    """`x - logsumexp(x)` over these axes; by default, all. Waits for nothing."""
    if is_masked(x):
        return keeping_masks(lambda plain: log_softmax(plain, axis), x)
    x, axes, dtype = _operands("log_softmax", x, axis)
    if x.size == 0:
        return _views.allocate(x, x.shape, dtype)
    peak = _finite_peak(x, axes, dtype)
    total = _sums.sum(_exp(x - peak), axes, keepdims=True)
    return cast((x - peak) - _log(total), dtype)


def _in_shape(x: Array, shape: list[int], dtype: DType) -> Array:
    return _native.as_scalar(_views.reshaped(cast(x, dtype), shape))


def _log_of_sum(
    a: Array, weights: Array | None, axes: tuple[int, ...], dtype: DType, signed: bool
) -> tuple[Array, Array]:
    """The logarithm, of the sum's magnitude if `signed`, and the sum over a positive number."""
    peak = _finite_peak(a, axes, dtype)
    if dtype.kind == "c":
        terms = _exp(a - peak) if weights is None else _exp(a - peak) * weights
        total = _sums.sum(terms, axes, keepdims=True)
        return _log(abs(total) if signed else total) + peak, total
    terms = evaluate("split_exp", a - peak, 1 if weights is None else weights)
    sums = _sums.sum(terms, axes, keepdims=True)
    logarithm = evaluate("log_of_split", sums) + peak
    total = _real(sums) + _views.complex_part(sums, imaginary=True)
    if weights is not None and not signed:
        logarithm = _where(total < 0, math.nan, logarithm)
    return logarithm, total


@overload
def logsumexp(
    a: ArrayLike,
    axis: Axes = None,
    b: ArrayLike | None = None,
    keepdims: bool = False,
    return_sign: Literal[False] = False,
) -> Array: ...
@overload
def logsumexp(
    a: ArrayLike,
    axis: Axes = None,
    b: ArrayLike | None = None,
    keepdims: bool = False,
    return_sign: bool = False,
) -> Array | tuple[Array, Array]: ...
@planned
def logsumexp(
    a: ArrayLike,
    axis: Axes = None,
    b: ArrayLike | None = None,
    keepdims: bool = False,
    return_sign: bool = False,
) -> Array | tuple[Array, Array]:
    """`log(sum(b * exp(a)))` over these axes; by default, all. Waits for nothing.

    A negative sum gives NaN, unless `return_sign` asks for the logarithm of its magnitude and
    its sign. A term that is masked or has no weight is left out, even if it is infinite or NaN.

    >>> float(logsumexp([0.0, -40.0]))
    4.248354255291589e-18
    """
    a, b, weights = filled(a), filled(b, 0), None
    if b is None:
        a = as_array(a)
        dtype = _floating(a.dtype, a)
    else:
        a, weights = as_arrays("logsumexp", a, b)
        broadcast_shape("logsumexp", a.shape, weights.shape)
        is_weak = type(b) in (bool, int, float)
        dtype = _floating(a.dtype if is_weak else common_dtype(a, weights), a)
        weights = cast(weights, computing_dtype(dtype))
        a = _where(weights == 0, -math.inf, cast(a, weights.dtype))
    if a.ndim == 0:
        a = _views.reshaped(a, (1,))
    axes = axes_of("logsumexp", axis, a.ndim)
    kept = [1 if at in axes else extent for at, extent in enumerate(a.shape)]
    shape = kept if keepdims else [extent for at, extent in enumerate(kept) if at not in axes]
    if a.size == 0:
        logarithm = total = _native.full(a.device._context, tuple(kept), dtype, -math.inf)
    else:
        logarithm, total = _log_of_sum(a, weights, axes, dtype, return_sign)
    if not return_sign:
        return _in_shape(logarithm, shape, dtype)
    magnitude = _in_shape(_real(logarithm), shape, _dtypes.real_dtype(dtype))
    return magnitude, _in_shape(_sign(total), shape, dtype)
