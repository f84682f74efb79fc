"""Reductions over any axes: one pass, or more if an axis is long enough to be split."""

import functools
import math
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.glsl_types import literal
from grilly._compiler.shader import WORKGROUP_SIZE, ceiling_divide, next_power_of_two, shader
from grilly._native import Array
from grilly._ops.elementwise.operations import ROWS
from grilly._ops.on_host import unguarded
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType, kind_of

# Splitting aims at this many workgroups (H100, the sum benchmarks) while it leaves each invocation
# at least the fewest steps. The most steps bound its running time and its rounding error.
_WANTED_WORKGROUPS = 4096
_FEWEST_STEPS = 16
_MOST_STEPS = 256
_QUADS_IN_FLIGHT = 4
# Lanes that share a column read this many quads side by side, where there are as many.
_QUADS_ACROSS = 32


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


class Walk(NamedTuple):
    """How one launch goes through its operand; see shaders/reduce/parameters.glsl."""

    by_rows: bool
    order: tuple[int, ...]  # of the operand's axes
    aligned_quads: bool
    in_flight: int
    workgroups: int
    outputs: int
    splits: int
    arguments: dict[str, int]


@functools.lru_cache(maxsize=1024)
def walk_over(
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    axes: tuple[int, ...],
    in_c_order: bool = False,
) -> Walk:
    """Depends only on the operand's own layout, so that fusion never changes a sum's order."""

    def sparseness(axis: int) -> float:
        return abs(strides[axis]) if shape[axis] > 1 and strides[axis] else math.inf

    kept = [axis for axis in range(len(shape)) if axis not in axes]
    reduced = sorted(axes) if in_c_order else sorted(axes, key=sparseness, reverse=True)
    outputs = math.prod(shape[axis] for axis in kept)
    length = math.prod(shape[axis] for axis in reduced)
    by_rows = outputs == 1 or min(range(len(shape)), key=sparseness) in axes
    if by_rows:
        order, aligned_quads = (*kept, *reduced), length % 4 == 0 or outputs == 1
        lanes = min(next_power_of_two(length // (2 * _FEWEST_STEPS)), WORKGROUP_SIZE)
        step_length, outputs_per_workgroup = 4 * lanes, WORKGROUP_SIZE // lanes
    else:
        order, aligned_quads = (*reduced, *kept), outputs % 4 == 0
        widest = _QUADS_ACROSS if length > _FEWEST_STEPS else WORKGROUP_SIZE
        across = min(next_power_of_two(ceiling_divide(outputs, 4)), widest)
        step_length = lanes = WORKGROUP_SIZE // across
        outputs_per_workgroup = 4 * across
    groups = ceiling_divide(outputs, outputs_per_workgroup)
    steps = ceiling_divide(length, step_length)
    if steps > 2 * _FEWEST_STEPS:
        wanted = ceiling_divide(steps, ceiling_divide(_WANTED_WORKGROUPS, groups))
        steps = min(max(wanted, _FEWEST_STEPS), _MOST_STEPS)
    splits = ceiling_divide(length, steps * step_length)
    arguments = {
        "outputs": outputs,
        "extent": length,
        "split_length": steps * step_length,
        "splits": splits,
        "groups": groups,
        "lane_bits": lanes.bit_length() - 1,
    }
    in_flight = _QUADS_IN_FLIGHT if steps >= 2 * _QUADS_IN_FLIGHT else 1
    return Walk(
        by_rows, order, aligned_quads, in_flight, groups * splits, outputs, splits, arguments
    )


@functools.cache
def reduction_kernel(
    by_rows: bool,
    in_flight: int,
    operation: str,
    fetched: DType,
    stored: DType,
    outcome: Literal["value", "position", "variance", "deviation"],
) -> _native.Kernel:
    if outcome == "position":
        relation = "greater" if operation == "maximum" else "less"
        step = {"BEATS": ROWS[relation].resolve((fetched, fetched)).glsl}
    else:
        step = {"COMBINE": ROWS[operation].resolve((fetched, fetched)).glsl}
    return shader(
        "reduce/rows.comp" if by_rows else "reduce/columns.comp",
        FETCHED=fetched,
        RESULT=stored,
        WANTED_IN_FLIGHT=in_flight,
        FINDS_POSITION=int(outcome == "position"),
        SPREAD=int(outcome in ("variance", "deviation")),
        ROOT=int(outcome == "deviation"),
        SCALED=int(is_scaled(operation, fetched)),
        IDENTITY=literal(identity_of(operation, fetched), fetched),
        **step,
    )


def reduce_on_device(
    operation: str,
    x: Array,
    axes: tuple[int, ...],
    shape: tuple[int, ...],
    dtype: DType,
    finds_position: bool = False,
) -> Array:
    """The launches of `reduce` or `position`, for other device plans. The result has `shape`."""
    computing, earlier_extras = _dtypes.computing_dtype(dtype), None
    while True:
        walk = walk_over(x.shape, x._strides, axes, finds_position)
        is_last = walk.splits == 1
        written, stored = (shape, dtype) if is_last else ((walk.outputs, walk.splits), computing)
        values = result = _views.allocate(x, written, stored)
        extras = None
        if finds_position:
            extras = result = _views.allocate(x, written, _dtypes.int64)
        elif not is_last and is_scaled(operation, dtype):
            extras = _views.allocate(x, written, _dtypes.int32)
        outcome = "position" if finds_position else "value"
        kernel = reduction_kernel(
            walk.by_rows, walk.in_flight, operation, computing, stored, outcome
        )
        kernel.launch_fused(
            walk.workgroups,
            _views.permuted(x, walk.order),
            walk.aligned_quads,
            values=None if finds_position and is_last else values,
            extras=extras,
            mirror=result,
            earlier_extras=earlier_extras,
            freedom=0,
            **walk.arguments,
        )
        if is_last:
            return result
        x, axes, earlier_extras = values, (1,), extras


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
