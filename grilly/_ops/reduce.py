"""Reductions over any axes: one pass, or more if an axis is long enough to be split."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.glsl_types import literal
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS, ROWS
from grilly._ops.on_host import unguarded
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.walks import by_sparseness, walk_for_folds, walk_over
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType, kind_of

# Lines up to this long are elementwise work on their slices, if there are this many.
_LONGEST_UNROLLED, _FEWEST_UNROLLED = 12, 256
# Up to this many components side by side, as in (n, n, 3), each is reduced by itself.
_MOST_COMPONENTS = 4
_SHORTEST_BY_COMPONENTS = 64

_Axes = tuple[int, ...]


def reduced_shape(shape: tuple[int, ...], axes: tuple[int, ...], keepdims: bool) -> tuple[int, ...]:
    if keepdims:
        return tuple([1 if axis in axes else extent for axis, extent in enumerate(shape)])
    return tuple([extent for axis, extent in enumerate(shape) if axis not in axes])


def _extreme(dtype: DType, highest: bool) -> Any:
    if kind_of(dtype) in "iu":
        return np.iinfo(dtype).max if highest else np.iinfo(dtype).min
    if dtype == _dtypes.bool_:
        return highest
    infinity = math.inf if highest else -math.inf
    return complex(infinity, infinity) if dtype.kind == "c" else infinity


def identity_of(operation: str, dtype: DType) -> Any:
    """The neutral element of an elementwise operation."""
    if operation in ("fmax", "fmin") and kind_of(dtype) in "fc":
        return math.nan
    if operation in ("maximum", "minimum", "fmax", "fmin"):
        return _extreme(dtype, highest=operation in ("minimum", "fmin"))
    if operation == "bitwise_and":
        return ~dtype.type(0)
    return getattr(np, operation).identity


def is_scaled(operation: str, dtype: DType) -> bool:
    """Whether partial results keep their exponents apart; see shaders/common/partial.glsl."""
    return operation == "multiply" and kind_of(dtype) in "fc"


def _with_extras(
    operation: str, x: Array, axes: _Axes, shape: _Axes, dtype: DType, finds_position: bool
) -> Array:
    """Launches at once, with positions or a product's exponents beside the values."""
    computing, earlier_extras = _dtypes.computing_dtype(dtype), None
    relation = "greater" if operation == "maximum" else "less"
    step = ROWS[relation if finds_position else operation].resolve((computing, computing)).glsl
    while True:
        walk = walk_over(x.shape, x._strides, axes, finds_position)
        is_last = walk.splits == 1
        written, stored = (shape, dtype) if is_last else ((walk.outputs, walk.splits), computing)
        values = result = _views.allocate(x, written, stored)
        extras = None
        if finds_position:
            extras = result = _views.allocate(x, written, _dtypes.int64)
        elif not is_last:
            extras = _views.allocate(x, written, _dtypes.int32)
        kernel = walk.kernel(
            FETCHED=computing,
            RESULT=stored,
            FINDS_POSITION=int(finds_position),
            SCALED=int(not finds_position),
            IDENTITY=literal(identity_of(operation, computing), computing),
            **{"BEATS" if finds_position else "COMBINE": step},
        )
        order = walk.kept + walk.reduced if walk.by_rows else walk.reduced + walk.kept
        kernel.launch_fused(
            walk.workgroups,
            _views.permuted(x, order),
            walk.aligned_quads,
            values=None if finds_position and is_last else values,
            extras=extras,
            mirror=result,
            earlier_extras=earlier_extras,
            **walk.arguments,
        )
        if is_last:
            return result
        x, axes, earlier_extras = values, (1,), extras


def is_unrolled(length: int, outputs: int) -> bool:
    return length <= _LONGEST_UNROLLED and outputs >= _FEWEST_UNROLLED


def _by_slices(operation: str, x: Array, axes: _Axes, dtype: DType) -> Array:
    """From left to right, as NumPy goes through so short a line."""
    x = _views.permuted(x, [*axes, *[axis for axis in range(x.ndim) if axis not in axes]])
    slices = [x[key] for key in itertools.product(*map(range, x.shape[: len(axes)]))]
    total: Any = dtype.type(identity_of(operation, dtype))
    for part in slices:
        total = OPERATIONS[operation](
            total, part if x.dtype == dtype else _native.convert(part, dtype)
        )
    return _views.contiguous(total)


def _by_components(operation: str, x: Array, axes: _Axes, component: int, dtype: DType) -> Array:
    """The components' reductions share a kernel, which computes what they share only once."""
    result = _views.allocate(x, reduced_shape(x.shape, axes, keepdims=True), dtype)
    for at in range(x.shape[component]):
        key = (*(slice(None),) * component, slice(at, at + 1))
        result[key] = _fold(operation, x[key], axes, result[key].shape, dtype)
    return result


def _fold(operation: str, x: Array, axes: _Axes, shape: _Axes, dtype: DType) -> Array:
    while True:
        walk = walk_over(x.shape, x._strides, axes)
        result = _views.allocate(
            x, shape if walk.splits == 1 else (walk.outputs, walk.splits), dtype
        )
        _native.define_fold(
            result,
            _views.permuted(x, walk.kept + walk.reduced),
            len(walk.kept),
            OPERATIONS[operation],
            identity_of(operation, dtype),
            walk_for_folds(x.shape, x._strides, axes),
        )
        if walk.splits == 1:
            return result
        x, axes = result, (1,)


def _pending_reduction(operation: str, x: Array, axes: _Axes, shape: _Axes, dtype: DType) -> Array:
    """Which way it takes depends only on the layout of `x`, and never on what is pending."""
    length = math.prod([x.shape[axis] for axis in axes])
    outputs = x.size // length
    if is_unrolled(length, outputs):
        return _views.reshaped(_by_slices(operation, x, axes, dtype), shape)
    if x.ndim > 2 and min(length, outputs) >= _SHORTEST_BY_COMPONENTS:
        inner, next_inner, *_ = by_sparseness(x.shape, x._strides)
        if inner not in axes and next_inner in axes and x.shape[inner] <= _MOST_COMPONENTS:
            return _views.reshaped(_by_components(operation, x, axes, inner, dtype), shape)
    return _fold(operation, x, axes, shape, dtype)


def reduce_on_device(
    operation: str, x: Array, axes: _Axes, shape: _Axes, dtype: DType, finds_position: bool = False
) -> Array:
    """The work of `reduce` or `position`, for other device plans. The result has `shape`."""
    if finds_position or is_scaled(operation, dtype):
        return _with_extras(operation, x, axes, shape, dtype, finds_position)
    result = _pending_reduction(operation, x, axes, shape, _dtypes.computing_dtype(dtype))
    return result if result.dtype == dtype else _native.convert(result, dtype)


def _reduce_rule(
    operation: str, x: Array, axes: tuple[int, ...], keepdims: bool, dtype: DType
) -> Outline:
    """Joins the elements along `axes` with an elementwise operation, after a cast to `dtype`.

    `x` must not be empty.
    """
    return Outline(Result(reduced_shape(x.shape, axes, keepdims), dtype))


def _reduce_on_host(
    operation: str, data: NDArray[Any], axes: tuple[int, ...], keepdims: bool, dtype: DType
) -> Any:
    computing = _dtypes.computing_dtype(dtype)
    return getattr(np, operation).reduce(data, axes, computing, None, keepdims)


def _reduce_on_device(
    operation: str, x: Array, axes: tuple[int, ...], keepdims: bool, dtype: DType
) -> Array:
    return reduce_on_device(operation, x, axes, reduced_shape(x.shape, axes, keepdims), dtype)


reduce = primitive("reduce", _reduce_rule, host=_reduce_on_host, device=_reduce_on_device)


def _position_rule(operation: str, x: Array, axis: int | None, keepdims: bool) -> Outline:
    """The position of the first "maximum" or "minimum" along an axis, or in C order."""
    axes = tuple(range(x.ndim)) if axis is None else (axis,)
    return Outline(Result(reduced_shape(x.shape, axes, keepdims), _dtypes.int64))


def _position_on_host(operation: str, data: NDArray[Any], axis: int | None, keepdims: bool) -> Any:
    values: Any = unguarded(data.astype(_dtypes.computing_dtype(data.dtype), copy=False))
    return (values.argmax if operation == "maximum" else values.argmin)(axis, keepdims=keepdims)


def _position_on_device(operation: str, x: Array, axis: int | None, keepdims: bool) -> Array:
    axes = tuple(range(x.ndim)) if axis is None else (axis,)
    shape = reduced_shape(x.shape, axes, keepdims)
    return reduce_on_device(operation, x, axes, shape, x.dtype, finds_position=True)


position = primitive("position", _position_rule, host=_position_on_host, device=_position_on_device)
