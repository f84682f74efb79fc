"""The primitives that sum products."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.product.matmul import matmul, pending_products
from grilly._ops.reduce import reduce, reduce_on_device
from grilly._runtime import _dtypes, _views

# BLAS does this many multiplications in the time of one elementwise addition, roughly.
_PRODUCTS_PER_STEP = 8


def batch_shape_of(a: Array, b: Array) -> tuple[int, ...]:
    """The leading axes of two stacks of matrices, which are known to broadcast."""
    left, right = a.shape[:-2], b.shape[:-2]
    ndim = max(len(left), len(right))
    pairs = zip(*[(1,) * (ndim - len(shape)) + shape for shape in (left, right)], strict=True)
    return tuple([second if first == 1 else first for first, second in pairs])


def _product_shape(a: Array, b: Array) -> tuple[int, ...]:
    batch_shape = batch_shape_of(a, b) if a.ndim > 2 or b.ndim > 2 else ()
    return batch_shape + a.shape[-2:-1] + (b.shape[-1:] if b.ndim > 1 else ())


def _product_rule(a: Array, b: Array) -> Outline:
    """NumPy's `matmul`, for operands of one dtype whose shapes fit."""
    shape = _product_shape(a, b)
    return Outline(Result(shape, a.dtype), math.prod(shape) * a.shape[-1] // _PRODUCTS_PER_STEP)


def _product_on_host(a: NDArray[Any], b: NDArray[Any]) -> Any:
    return np.matmul(a, b, dtype=_dtypes.computing_dtype(a.dtype))


def _product_on_device(a: Array, b: Array) -> Array:
    shape = _product_shape(a, b)
    if a.shape[-1] == 0:
        return _native.full(a.device._context, shape, a.dtype, 0)
    if not shape:
        return reduce_on_device("add", pending_products(a, b), (0,), (), a.dtype)
    a, b = a if a.ndim > 1 else a[None], b if b.ndim > 1 else b[:, None]
    if batch_shape := batch_shape_of(a, b):
        a, b = (_views.broadcast(x, batch_shape + x.shape[-2:]) for x in (a, b))
    return _views.reshaped(matmul(a, b), shape)


product = primitive("product", _product_rule, host=_product_on_host, device=_product_on_device)


def _sum_rule(a: Array, b: Array, kept: int) -> Outline:
    """The sums of `a * b`, of one shape and dtype, over all but the first `kept` axes.

    Unlike `product`, it copies no operand on a device to merge those axes.
    """
    return Outline(Result(a.shape[:kept], _dtypes.computing_dtype(a.dtype)))


def _sum_on_host(a: NDArray[Any], b: NDArray[Any], kept: int) -> Any:
    shape, depth = a.shape[:kept], math.prod(a.shape[kept:])
    count = math.prod(shape)
    return _product_on_host(a.reshape(count, 1, depth), b.reshape(count, depth, 1)).reshape(shape)


def _sum_composed(a: Array, b: Array, kept: int) -> Array:
    terms = pending_products(a, b)
    if terms.size == 0:
        return _native.full(a.device._context, a.shape[:kept], terms.dtype, 0)
    operation = "logical_or" if a.dtype == _dtypes.bool_ else "add"
    return reduce(operation, terms, tuple(range(kept, a.ndim)), False, terms.dtype)


sum_of_products = primitive("sum_of_products", _sum_rule, host=_sum_on_host, composed=_sum_composed)
