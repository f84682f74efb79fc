"""What comes of LU factors: solutions, inverses, powers and determinants."""

import math
import operator
from typing import NamedTuple

import numpy as np

from grilly import _host, _native
from grilly._native import Array
from grilly._ops.linalg import lu as kernels
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType
from grilly.array._common._arguments import ArrayLike, broadcast_shape
from grilly.array._common._conversion import as_arrays, cast
from grilly.array._common._function import function
from grilly.array._creation._matrices import eye
from grilly.array._manipulation._shapes import moveaxis
from grilly.array.linalg._operands import (
    as_square_matrices,
    flattened,
    floating_dtype,
    host_factors,
    refuse_zeros,
    unflattened,
    working_dtype,
)


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


def _identities(x: Array, dtype: DType) -> Array:
    return _views.broadcast(eye(x.shape[-1], dtype=dtype, device=x.device), x.shape)


def _solve_on_device(name: str, a: Array, b: Array) -> Array:
    """`b` has the shape and the dtype of the result."""
    size = a.shape[-1]
    if b.ndim > 2 and math.prod(a.shape[:-2]) == 1:
        # One matrix is factored once, for the columns of the whole stack.
        lines = moveaxis(b, -2, 0)
        columns = _views.reshaped(lines, (size, b.size // size))
        solution = _solve_on_device(name, _views.reshaped(a, (size, size)), columns)
        return _views.contiguous(moveaxis(_views.reshaped(solution, lines.shape), 0, -2))
    a = _views.broadcast(cast(a, b.dtype), (*b.shape[:-1], size))
    solution, pivots = kernels.solve(flattened(a, b.dtype), flattened(b, b.dtype))
    refuse_zeros(pivots, f"{name}: singular matrix")
    return unflattened(solution, b.shape[:-2], b.dtype)


@function
def solve(a: ArrayLike, b: ArrayLike) -> Array:
    """The solution of `a @ solution == b`, broadcast over leading axes.

    `b` is one vector if it has one dimension, else a stack of matrices. Waits for the device, and
    raises LinAlgError if a matrix is exactly singular.

    >>> solve(asarray([[0.0, 2.0], [4.0, 0.0]]), asarray([1.0, 1.0])).tolist()
    [0.25, 0.5]
    """
    a, b = as_arrays("solve", a, b)
    a = as_square_matrices("solve", a)
    if b.ndim == 0 or b.shape[max(b.ndim - 2, 0)] != a.shape[-1]:
        raise ValueError(f"solve: matrices of shape {a.shape} do not fit right sides of {b.shape}")
    if b.ndim == 1:
        return solve(a, b[:, None])[..., 0]
    dtype, working = floating_dtype(a, b), working_dtype(a, b)
    shape = (*broadcast_shape("solve", a.shape[:-2], b.shape[:-2]), *b.shape[-2:])
    if 0 in shape:
        return _views.allocate(a, shape, dtype)
    if host_factors("solve", a, _views.broadcast(b, shape)):
        return cast(_host.call(np.linalg.solve, cast(a, working), cast(b, working)), dtype)
    return cast(_solve_on_device("solve", a, _views.broadcast(cast(b, working), shape)), dtype)


def _invert(name: str, x: Array) -> Array:
    """The inverses, in the working dtype."""
    working = working_dtype(x)
    if x.size == 0:
        return _views.allocate(x, x.shape, working)
    if host_factors(name, x):
        inverse: Array = _host.call(np.linalg.inv, cast(x, working))
        return inverse
    return _solve_on_device(name, x, _identities(x, working))


@function
def inv(a: ArrayLike) -> Array:
    """The inverse of each matrix. Waits, and raises LinAlgError if one is exactly singular."""
    a = as_square_matrices("inv", a)
    return cast(_invert("inv", a), floating_dtype(a))


@function
def matrix_power(a: ArrayLike, n: int) -> Array:
    """Each matrix to an integer power, by repeated squaring.

    Integers stay integers unless `n` is negative. Then the matrices are inverted, as by `inv`.

    >>> matrix_power(asarray([[1, 1], [1, 0]]), 10).tolist()
    [[89, 55], [55, 34]]
    """
    a = as_square_matrices("matrix_power", a)
    try:
        n = operator.index(n)
    except TypeError:
        raise TypeError(f"matrix_power: the exponent must be an integer, not {n!r}") from None
    if n in (0, 1):
        return (a if n else _identities(a, a.dtype)).copy()
    if n < 0:
        dtype, base = floating_dtype(a), _invert("matrix_power", a)
    else:
        dtype, base = a.dtype, cast(a, _dtypes.computing_dtype(a.dtype))
    power = base
    for digit in f"{abs(n):b}"[1:]:
        power = power @ power
        if digit == "1":
            power = power @ base
    return cast(power, dtype)


@function
def det(a: ArrayLike) -> Array:
    """The determinant of each matrix; zero for a singular one. Does not wait.

    >>> f"{float(det(asarray([[0.0, 2.0], [4.0, 0.0]]))):.3f}"
    '-8.000'
    """
    a = as_square_matrices("det", a)
    dtype, working = floating_dtype(a), working_dtype(a)
    if a.size == 0:
        return _native.full(a.device._context, a.shape[:-2], dtype, 1)
    if host_factors("det", a):
        return _native.as_scalar(cast(_host.call(np.linalg.det, cast(a, working)), dtype))
    return unflattened(kernels.det(flattened(a, working)), a.shape[:-2], dtype)


@function
def slogdet(a: ArrayLike) -> SlogdetResult:
    """The sign of each determinant and the logarithm of its modulus, which do not overflow.

    A singular matrix gives 0 and -inf. Does not wait.
    """
    a = as_square_matrices("slogdet", a)
    dtype, working, shape = floating_dtype(a), working_dtype(a), a.shape[:-2]
    real = _dtypes.real_dtype(dtype)
    if a.size == 0:
        context = a.device._context
        return SlogdetResult(
            _native.full(context, shape, dtype, 1), _native.full(context, shape, real, 0)
        )
    if host_factors("slogdet", a):
        sign, logarithm = _host.call(np.linalg.slogdet, cast(a, working))
        return SlogdetResult(*map(_native.as_scalar, (cast(sign, dtype), cast(logarithm, real))))
    sign, logarithm = kernels.slogdet(flattened(a, working))
    return SlogdetResult(unflattened(sign, shape, dtype), unflattened(logarithm, shape, real))
