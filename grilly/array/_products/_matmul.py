"""The linear algebra functions of the main namespace. None waits for the device."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from grilly import _host, _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.product import matmul as kernels
from grilly._ops.reduce import reduce_on_device
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import (
    ArrayLike,
    axes_of,
    axis_of,
    broadcast_shape,
    common_dtype,
)
from grilly.array._common._conversion import as_array, as_arrays, cast
from grilly.array._common._function import function, function_of
from grilly.array._manipulation._shapes import moveaxis
from grilly.array._math._elementwise import conj

# BLAS does this many multiplications in the time of one elementwise addition, roughly.
_PRODUCTS_PER_ELEMENT = 8


@function
def matrix_transpose(x: ArrayLike, /) -> Array:
    """A view with the last two axes swapped."""
    x = as_array(x)
    if x.ndim < 2:
        raise ValueError(f"matrix_transpose: needs at least two dimensions, not shape {x.shape}")
    return _views.transposed(x)


def _multiply_stacks(name: str, a: Array, b: Array) -> Array:
    is_plain = a.ndim == 2 == b.ndim and a.dtype is b.dtype
    batch_shape = () if is_plain else broadcast_shape(name, a.shape[:-2], b.shape[:-2])
    shape, depth = (*batch_shape, a.shape[-2], b.shape[-1]), a.shape[-1]
    dtype = a.dtype if is_plain else common_dtype(a, b)
    products = math.prod(shape) * depth
    if products == 0:
        return _native.full(a.device._context, shape, dtype, 0)
    if _host.takes(name, a, b, elements=products // _PRODUCTS_PER_ELEMENT, dtype=dtype):
        return cast(_host.call(np.matmul, a, b, dtype=_dtypes.computing_dtype(dtype)), dtype)
    if not is_plain:
        a, b = (_views.broadcast(cast(x, dtype), (*batch_shape, *x.shape[-2:])) for x in (a, b))
    return kernels.matmul(a, b)


def _multiply_vectors(a: Array, b: Array) -> Array:
    """Loops over the rows of a matrix call this often, so it takes the fewest steps."""
    if _host.takes("matmul", a, b, elements=a.size // _PRODUCTS_PER_ELEMENT):
        product: Array = _host.call(np.matmul, a, b)
        return product
    return reduce_on_device("add", OPERATIONS["multiply"](a, b), (0,), (), a.dtype)


@function_of("grilly.array.linalg")
def matmul(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The matrix product, broadcast over leading axes. A vector is a row first, a column second.

    >>> matmul(asarray([[1, 2], [3, 4]]), asarray([1, 1])).tolist()
    [3, 7]
    """
    if (product := _native.small_product(x1, x2)) is not None:
        return product
    a, b = as_arrays("matmul", x1, x2)
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError(f"matmul: operands need at least one dimension, {a.shape} @ {b.shape}")
    if a.shape[-1] != b.shape[max(b.ndim - 2, 0)]:
        raise ValueError(f"matmul: inner sizes differ, {a.shape} @ {b.shape}")
    if a.ndim == 1 == b.ndim and a.dtype is b.dtype and a.itemsize >= 4 and a.size:
        return _native.as_scalar(_multiply_vectors(a, b))
    product = _multiply_stacks(
        "matmul", a if a.ndim > 1 else a[None], b if b.ndim > 1 else b[:, None]
    )
    if a.ndim > 1 and b.ndim > 1:
        return product
    kept = (..., slice(None) if a.ndim > 1 else 0, slice(None) if b.ndim > 1 else 0)
    return _native.as_scalar(product[kept])


@function
def tensordot(
    x1: ArrayLike, x2: ArrayLike, /, axes: int | tuple[Sequence[int], Sequence[int]] = 2
) -> Array:
    """The sum of products over pairs of axes: the last `axes` of `x1` with the first of `x2`, or
    those in two lists. The result has the other axes of `x1`, then those of `x2`.
    """
    a, b = as_arrays("tensordot", x1, x2)
    pair: Any = axes
    if not isinstance(axes, Sequence):
        if axes < 0:
            raise ValueError(f"tensordot: cannot contract {axes} axes")
        pair = range(-axes, 0), range(axes)
    a_axes, b_axes = (
        axes_of("tensordot", own, x.ndim) for own, x in zip(pair, (a, b), strict=True)
    )
    summed = [a.shape[axis] for axis in a_axes]
    if summed != [b.shape[axis] for axis in b_axes]:
        raise ValueError(f"tensordot: axes {a_axes} of {a.shape} and {b_axes} of {b.shape} differ")
    a = moveaxis(a, a_axes, range(a.ndim - len(summed), a.ndim))
    b = moveaxis(b, b_axes, range(len(summed)))
    rows, columns = a.shape[: a.ndim - len(summed)], b.shape[len(summed) :]
    a = _views.reshaped(a, (math.prod(rows), math.prod(summed)))
    b = _views.reshaped(b, (math.prod(summed), math.prod(columns)))
    return _views.reshaped(_multiply_stacks("tensordot", a, b), rows + columns)


@function_of("grilly.array.linalg")
def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The dot products of the vectors along `axis`, with those of `x1` conjugated."""
    a, b = (moveaxis(x, axis_of("vecdot", axis, x.ndim), -1) for x in as_arrays("vecdot", x1, x2))
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"vecdot: the vectors' lengths differ, {a.shape[-1]} and {b.shape[-1]}")
    a = conj(a) if a.dtype.kind == "c" else a
    return _native.as_scalar(_multiply_stacks("vecdot", a[..., None, :], b[..., None])[..., 0, 0])
