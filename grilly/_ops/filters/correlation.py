"""Sums of products of weights with each window of an array, in any number of dimensions."""

import functools
import math
import operator
from collections.abc import Callable

from grilly._native import Array
from grilly._ops.filters.edges import Edges, in_dtype, padded, places, shifts, windows
from grilly._ops.filters.taps import Join, join_taps
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.reduce import reduce
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType

_MOST_SHIFTS = 32
# With fewer results and more weights, an invocation for each result leaves the device idle.
_FEW_RESULTS, _MANY_WEIGHTS = 4096, 1024


def weighted_sums(
    x: Array, weights: Array, multiply: Callable[[Array, Array], Array] = operator.mul
) -> Array:
    """Of `multiply(element, weight)` for each place in `x`. On a device they are pending."""
    # The host would hold all the products at once.
    is_too_many = (
        x.device.kind == "host" and math.prod(places(x.shape, weights.shape)) > _MOST_SHIFTS
    )
    if weights.size <= _MOST_SHIFTS or is_too_many:
        terms = (multiply(part, weights[tap]) for tap, part in shifts(x, weights.shape))
        return functools.reduce(operator.add, terms)
    products = multiply(windows(x, weights.shape), weights)
    return reduce("add", products, tuple(range(x.ndim, 2 * x.ndim)), False, products.dtype)


def is_better_reduced(results: int, weights: int) -> bool:
    return results < _FEW_RESULTS and weights > _MANY_WEIGHTS


def _rule(x: Array, weights: Array, edges: Edges, dtype: DType) -> Outline:
    """`sum(weights * window)` for each window that fits into `x` with its margins.

    Both have the same number of axes, are not empty, and are cast to `dtype`. Integers wrap.
    Nothing is conjugated, and nothing skipped: zero times NaN is NaN.
    """
    shape = places(edges.around(x.shape), weights.shape)
    return Outline(Result(shape, dtype), math.prod(shape) * weights.size)


def _composed(x: Array, weights: Array, edges: Edges, dtype: DType) -> Array:
    computing = _dtypes.computing_dtype(dtype)
    x = in_dtype(padded(in_dtype(x, dtype), edges), computing)
    return in_dtype(weighted_sums(x, in_dtype(weights, computing)), dtype)


def _on_device(x: Array, weights: Array, edges: Edges, dtype: DType) -> Array:
    if is_better_reduced(math.prod(places(edges.around(x.shape), weights.shape)), weights.size):
        return _composed(x, weights, edges, dtype)
    whole = padded(in_dtype(x, dtype), edges)
    return join_taps(Join.SUM, whole, weights, _dtypes.computing_dtype(dtype), dtype)


correlation = primitive("correlation", _rule, device=_on_device, composed=_composed)
