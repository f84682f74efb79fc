"""Which folds may be regrouped, and how to run one of either kind on the device."""

import math
from typing import NamedTuple

import numpy as np

from grilly import _native
from grilly._compiler.loops import Loop
from grilly._native import Array
from grilly._ops.elementwise.operations import ROWS
from grilly._ops.indexing import runs as kernels
from grilly._ops.indexing.runs import Runs
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType, kind_of
from grilly.array._common._conversion import cast

# These give the same low bits whether integers wrap at each step or only at the end.
_WRAPPING = frozenset({"add", "multiply", "bitwise_and", "bitwise_or", "bitwise_xor"})
ASSOCIATIVE = _WRAPPING | {
    *("maximum", "minimum", "fmax", "fmin", "logical_and", "logical_or", "logical_xor"),
    *("gcd", "hypot", "logaddexp", "logaddexp2"),
}


class Method(NamedTuple):
    """A call of one of a ufunc's methods."""

    name: str  # such as "add.reduce"
    ufunc: np.ufunc
    operation: str  # in the elementwise table


def loop_for(operation: str, beside: Array, *dtypes: DType) -> Loop:
    return ROWS[operation].resolve(dtypes, beside.device._has_float64)


def _regrouped(operation: str, loop: Loop, target: Array) -> Loop | None:
    """The loop for a tree that stands for `loop` applied in order, if there is one."""
    if operation not in ASSOCIATIVE:
        return None
    dtype, kinds = loop.output, kind_of(loop.output) + kind_of(target.dtype)
    if operation in _WRAPPING and set(kinds) <= set("iu"):
        dtype = target.dtype
    elif dtype != target.dtype and kinds not in ("ff", "cc"):
        return None
    return loop_for(operation, target, *[_dtypes.computing_dtype(dtype)] * 2)


def fold(operation: str, loop: Loop, target: Array, runs: Runs, values: Array) -> None:
    """Folds rows of `values` into rows of the matrix `target`, as `runs` pairs them."""
    if operation == "subtract":
        operation, values = "add", -cast(values, loop.output)
        loop = loop_for(operation, target, *loop.inputs)
    if (regrouped := _regrouped(operation, loop, target)) is not None:
        kernels.fold_in_chunks(operation, regrouped, target, runs, values)
    else:
        kernels.fold_in_order(loop, target, runs, values)


def with_axes_first(x: Array, axes: range) -> Array:
    return _views.permuted(x, [*axes, *(axis for axis in range(x.ndim) if axis not in axes)])


def with_first_axis_at(x: Array, axis: int) -> Array:
    """Undoes `with_axes_first` for one axis, in C order."""
    return _views.contiguous(_views.permuted(x, [*range(1, axis + 1), 0, *range(axis + 1, x.ndim)]))


def fold_first_axis(operation: str, start: Array, rest: Array, **options: Array | None) -> Array:
    """A new array: `start` with each of `rest` along its first axis applied in order.

    The options are those of `fold_in_order`.
    """
    result = _native.convert(start, start.dtype)
    if rest.size:
        target = _views.reshaped(result, (1, math.prod(result.shape)))
        keys = _native.full(rest.device._context, rest.shape[:1], _dtypes.uint8, 0)
        loop = loop_for(operation, rest, start.dtype, rest.dtype)
        kernels.fold_in_order(loop, target, Runs(keys, None), rest, **options)
    return result
