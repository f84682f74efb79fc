"""Folding runs of values into the rows of a matrix, without atomics and in a fixed order."""

from typing import Any, NamedTuple

import numpy as np

from grilly import _native
from grilly._compiler.glsl_types import conversion
from grilly._compiler.loops import Loop
from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._ops.elementwise.operations import ROWS
from grilly._ops.reduce import is_scaled
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide
from grilly._runtime._dtypes import DType, kind_of

# These give the same low bits whether integers wrap at each step or only at the end.
_WRAPPING = frozenset({"add", "multiply", "bitwise_and", "bitwise_or", "bitwise_xor"})
ASSOCIATIVE = _WRAPPING | {
    *("maximum", "minimum", "fmax", "fmin", "logical_and", "logical_or", "logical_xor"),
    *("gcd", "hypot", "logaddexp", "logaddexp2"),
}
# The positions that an invocation joins. They become two in the next level.
_CHUNK = 16
# The positions of one launch in order. An operation's own loop may take a hundred turns at each,
# and lavapipe 22.3 ends an invocation's loops after 65,535.
_STEPS_IN_ORDER = 512
_KEY_DTYPES: tuple[DType, ...] = (_dtypes.uint8, _dtypes.uint16, _dtypes.uint32, _dtypes.uint64)


class Runs(NamedTuple):
    """Which rows of some values go to which rows of a target; see shaders/index/runs.glsl."""

    keys: Array  # contiguous and not empty
    order: Array | None


def key_dtype(slots: int) -> DType:
    """The narrowest dtype for the keys of that many rows, since sorting takes a pass a byte."""
    return next(dtype for dtype in _KEY_DTYPES if slots <= np.iinfo(dtype).max)


def _choices(loop: Loop, target: Array, runs: Runs) -> dict[str, Any]:
    return {
        "KEY": runs.keys.dtype,
        "TARGET": target.dtype,
        "FETCHED": loop.inputs[-1],
        "FROM_HELD": conversion("held", target.dtype, loop.inputs[0]),
        "FROM_JOINED": conversion("joined", loop.output, target.dtype),
    }


def _arguments(target: Array, runs: Runs) -> dict[str, Any]:
    return {
        "target": target,
        "keys": runs.keys,
        "order": runs.order,
        "slots": target.shape[0],
        "slot_stride": target._strides[0],
        "column_stride": target._strides[1],
        "columns": target.shape[1],
    }


def fold_in_chunks(operation: str, loop: Loop, target: Array, runs: Runs, values: Array) -> None:
    """Joins each run into its row of the matrix `target`, as a tree. `loop` is associative."""
    scaled = is_scaled(operation, loop.output)
    kernel = shader(
        "index/fold_chunks.comp",
        COMBINE=loop.glsl,
        SCALED=int(scaled),
        CHUNK=_CHUNK,
        **_choices(loop, target, runs),
    )
    exponents = None
    while True:
        chunks, columns = ceiling_divide(runs.keys.size, _CHUNK), target.shape[1]
        next_keys = next_values = next_exponents = None
        if chunks > 1:
            next_keys = _views.allocate(target, (2 * chunks,), runs.keys.dtype)
            next_values = _views.allocate(target, (2 * chunks * columns,), loop.output)
            if scaled:
                next_exponents = _views.allocate(target, next_values.shape, _dtypes.int32)
        kernel.launch_fused(
            workgroups_for(chunks * columns),
            values,
            False,
            exponents=exponents,
            next_keys=next_keys,
            next_values=next_values,
            next_exponents=next_exponents,
            count=runs.keys.size,
            chunks=chunks,
            **_arguments(target, runs),
        )
        if next_keys is None or next_values is None:
            return
        runs, values, exponents = Runs(next_keys, None), next_values, next_exponents


def fold_in_order(
    loop: Loop,
    target: Array,
    runs: Runs,
    values: Array,
    running: Array | None = None,
    mask: Array | None = None,
) -> None:
    """Applies `loop` to each row of `target` and the values of its run, one after another.

    The contiguous `running` gets a row for each position. `mask` has one too, and leaves steps out.
    """
    kernel = shader(
        "index/fold_in_order.comp",
        OPERATION=loop.glsl,
        LEFT=loop.inputs[0],
        RESULT=loop.output,
        **_choices(loop, target, runs),
    )
    mask = None if mask is None else _views.contiguous(mask)
    for begin in range(0, runs.keys.size, _STEPS_IN_ORDER):
        end = min(begin + _STEPS_IN_ORDER, runs.keys.size)
        # With one row there is one run, which can only start at the beginning.
        starts = 1 if target.shape[0] == 1 else end - begin
        kernel.launch_fused(
            workgroups_for(starts * target.shape[1]),
            values,
            False,
            running=running,
            mask=mask,
            begin=begin,
            end=end,
            starts=starts,
            **_arguments(target, runs),
        )


def loop_for(operation: str, *dtypes: DType) -> Loop:
    return ROWS[operation].resolve(dtypes)


def _regrouped(operation: str, loop: Loop, target: Array) -> Loop | None:
    """The loop for a tree that stands for `loop` applied in order, if there is one."""
    if operation not in ASSOCIATIVE:
        return None
    dtype, kinds = loop.output, kind_of(loop.output) + kind_of(target.dtype)
    if operation in _WRAPPING and set(kinds) <= set("iu"):
        dtype = target.dtype
    elif dtype != target.dtype and kinds not in ("ff", "cc"):
        return None
    return loop_for(operation, *[_dtypes.computing_dtype(dtype)] * 2)


def as_tree(
    operation: str, loop: Loop, target: Array, values: Array
) -> tuple[str, Loop | None, Array]:
    """The operation, loop and values for a tree. The loop is None if the order matters."""
    if operation == "subtract":
        added = _regrouped("add", loop_for("add", *loop.inputs), target)
        if added is not None:
            return "add", added, -_native.convert(values, loop.output)
    return operation, _regrouped(operation, loop, target), values


def fold(operation: str, loop: Loop, target: Array, runs: Runs, values: Array) -> None:
    """Folds rows of `values` into rows of the matrix `target`, as `runs` pairs them."""
    operation, regrouped, values = as_tree(operation, loop, target, values)
    if regrouped is not None:
        fold_in_chunks(operation, regrouped, target, runs, values)
    else:
        fold_in_order(loop, target, runs, values)


def with_axes_first(x: Array, axes: range) -> Array:
    return _views.permuted(x, [*axes, *(axis for axis in range(x.ndim) if axis not in axes)])
