"""Products of matrices, and those that rearrange their operands into matrices. None waits."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.product.product import product
from grilly._runtime import _views
from grilly.array._common._arguments import axes_of, axis_of, broadcast_shape, common_dtype
from grilly.array._common._conversion import cast
from grilly.array._common._function import Operand, Reduced, function, function_of, with_shortcut
from grilly.array._manipulation._shapes import moveaxis
from grilly.array._ufuncs._catalogue import conj


def multiply(name: str, a: Array, b: Array) -> Array:
    """NumPy's `matmul`, with `name` in its errors."""
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError(f"{name}: operands need at least one dimension, {a.shape} @ {b.shape}")
    if a.shape[-1] != b.shape[max(b.ndim - 2, 0)]:
        raise ValueError(f"{name}: inner sizes differ, {a.shape} @ {b.shape}")
    if a.ndim > 2 and b.ndim > 2:
        broadcast_shape(name, a.shape[:-2], b.shape[:-2])
    if a.dtype is not b.dtype:
        dtype = common_dtype(a, b)
        a, b = cast(a, dtype), cast(b, dtype)
    return product(a, b)


# Loops over rows multiply vectors of ever new lengths, for which a plan never pays.
@with_shortcut(_native.small_product)
@function_of("grilly.array.linalg")
def matmul(x1: Operand, x2: Operand, /) -> Reduced:
    """The matrix product, broadcast over leading axes. A vector is a row first, a column second.

    >>> matmul(asarray([[1, 2], [3, 4]]), asarray([1, 1])).tolist()
    [3, 7]
    """
    return multiply("matmul", x1, x2)


@function
def matrix_transpose(x: Operand, /) -> Array:
    """A view with the last two axes swapped."""
    if x.ndim < 2:
        raise ValueError(f"matrix_transpose: needs at least two dimensions, not shape {x.shape}")
    return _views.transposed(x)


@function
def tensordot(
    x1: Operand, x2: Operand, /, axes: int | tuple[Sequence[int], Sequence[int]] = 2
) -> Array:
    """The sum of products over pairs of axes: the last `axes` of `x1` with the first of `x2`, or
    those in two lists. The result has the other axes of `x1`, then those of `x2`.
    """
    pair: Any = axes
    if np.isscalar(axes) or getattr(axes, "ndim", None) == 0:
        if (count := operator.index(pair)) < 0:
            raise ValueError(f"tensordot: cannot contract {count} axes")
        pair = range(-count, 0), range(count)
    a_axes, b_axes = (
        axes_of("tensordot", own, x.ndim) for own, x in zip(pair, (x1, x2), strict=True)
    )
    summed = [x1.shape[axis] for axis in a_axes]
    if summed != [x2.shape[axis] for axis in b_axes]:
        raise ValueError(
            f"tensordot: axes {a_axes} of {x1.shape} and {b_axes} of {x2.shape} differ"
        )
    a = moveaxis(x1, a_axes, range(x1.ndim - len(summed), x1.ndim))
    b = moveaxis(x2, b_axes, range(len(summed)))
    rows, columns = a.shape[: a.ndim - len(summed)], b.shape[len(summed) :]
    a = _views.reshaped(a, (math.prod(rows), math.prod(summed)))
    b = _views.reshaped(b, (math.prod(summed), math.prod(columns)))
    return _views.reshaped(multiply("tensordot", a, b), rows + columns)


@function_of("grilly.array.linalg")
def vecdot(x1: Operand, x2: Operand, /, *, axis: int = -1) -> Reduced:
    """The dot products of the vectors along `axis`, with those of `x1` conjugated."""
    a, b = (moveaxis(x, axis_of("vecdot", axis, x.ndim), -1) for x in (x1, x2))
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"vecdot: the vectors' lengths differ, {a.shape[-1]} and {b.shape[-1]}")
    a = conj(a) if a.dtype.kind == "c" else a
    return multiply("vecdot", a[..., None, :], b[..., None])[..., 0, 0]
