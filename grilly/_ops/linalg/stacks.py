"""What the primitives on stacks of matrices share."""

import math
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.linalg import LinAlgError

from grilly import _native
from grilly._native import Array
from grilly._ops.creation import counting
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing.offsets import positions
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.reduce import reduce_on_device
from grilly._runtime import _dtypes, _views

Arguments = ParamSpec("Arguments")
Results = TypeVar("Results")


def flattened(x: Array) -> Array:
    """The matrices with one batch axis. It may be a view of `x`."""
    return _views.reshaped(x, (math.prod(x.shape[:-2]), *x.shape[-2:]))


def unflattened(result: Array, x: Array) -> Array:
    """A result for `flattened(x)`, with the batch axes of `x`."""
    return _views.reshaped(result, x.shape[:-2] + result.shape[1:])


def _numbers_rule(beside: Array, count: int) -> Outline:
    """0, 1, ... as int64, made where work on `beside` runs, so that they need no upload."""
    return Outline(Result((count,), _dtypes.int64), max(beside.size, count))


numbers = primitive(
    "numbers",
    _numbers_rule,
    host=lambda beside, count: np.arange(count),
    device=lambda beside, count: positions(beside, (count,), (1,)),
    composed=lambda beside, count: counting(count, beside.device),
)


def _diagonal_numbers(like: Array, rows: int, columns: int) -> Array:
    return numbers(like, columns) - numbers(like, rows)[:, None]


def identities(like: Array, shape: Sequence[int]) -> Array:
    """A stack of matrices with ones on their diagonals, as a view of one."""
    ones = _diagonal_numbers(like, *shape[-2:]) == 0
    return _views.broadcast(_native.convert(ones, like.dtype), shape)


def diagonals(x: Array) -> Array:
    """A view of the diagonal of each matrix."""
    *strides, row_stride, column_stride = x._strides
    shape = *x.shape[:-2], min(x.shape[-2:])
    return _native.view(x, shape, (*strides, row_stride + column_stride))


def in_triangle(a: Array, lower: bool) -> Array:
    """A mask for one matrix, which includes the diagonal."""
    offsets = _diagonal_numbers(a, *a.shape[-2:])
    return offsets <= 0 if lower else offsets >= 0


def triangles(a: Array, lower: bool, unit_diagonal: bool = False) -> Array:
    """The matrices with zeros on the other side of the diagonal."""
    where = OPERATIONS["where"]
    kept = where(in_triangle(a, lower), a, 0)
    return where(_diagonal_numbers(a, *a.shape[-2:]) == 0, 1, kept) if unit_diagonal else kept


def adjoint(x: Array) -> Array:
    return _views.transposed(OPERATIONS["conj"](x) if x.dtype.kind == "c" else x)


def from_lower_triangles(a: Array) -> Array:
    """The Hermitian matrices with these lower triangles."""
    where, below = OPERATIONS["where"], _diagonal_numbers(a, *a.shape[-2:]) < 0
    real = _views.complex_part(a, imaginary=False) if a.dtype.kind == "c" else a
    return where(below, a, where(_views.transposed(below), adjoint(a), real))


def factoring_steps(a: Array, other_elements: int = 0) -> int:
    """NumPy's steps to factor `a` and to apply the factors to so many other elements."""
    return (a.size + other_elements) * (1 + min(a.shape[-2:]) // 8)


def is_any(flags: Array) -> Array:
    return reduce_on_device("logical_or", flags, tuple(range(flags.ndim)), (), _dtypes.bool_)


def raising(
    message: str, launch: Callable[Arguments, tuple[Results, Array | bool]]
) -> Callable[Arguments, Results]:
    """A device form that waits to raise LinAlgError. `launch` gives the results and whether to.

    The wait keeps the form from being planned, so the launches get a plan of their own.
    """
    planned = _native.Function(launch)

    def on_device(*arguments: Any, **_: Any) -> Any:
        results, has_failed = planned(*arguments)
        if has_failed:
            raise LinAlgError(message)
        return results

    return on_device
