"""The primitives that come of LU factors: solutions, inverses and determinants."""

import math

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.indexing.offsets import diagonal_numbers
from grilly._ops.linalg import lu
from grilly._ops.linalg.stacks import (
    factoring_steps,
    flattened,
    identities,
    is_any,
    raising,
    unflattened,
)
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.product.product import batch_shape_of
from grilly._runtime import _dtypes, _views

# Programs look for NumPy's words in the message.
_SINGULAR = "Singular matrix"


def _solve_rule(a: Array, b: Array) -> Outline:
    """The solutions of A X = B for stacks of one dtype, which broadcast. Waits, and may raise."""
    shape = batch_shape_of(a, b) + b.shape[-2:]
    return Outline(Result(shape, a.dtype), factoring_steps(a, math.prod(shape)))


def _launch_solve(a: Array, b: Array) -> tuple[Array, Array]:
    batch_shape, size = batch_shape_of(a, b), a.shape[-1]
    b = _views.broadcast(b, batch_shape + b.shape[-2:])
    if batch_shape and a.size == size * size:
        # One matrix is factored once, for the columns of the whole stack.
        axes = range(len(batch_shape))
        lines = _views.permuted(b, (b.ndim - 2, *axes, b.ndim - 1))
        solution, pivots = lu.solve(flattened(a), _views.reshaped(lines, (1, size, b.size // size)))
        back = (*[axis + 1 for axis in axes], 0, b.ndim - 1)
        return _views.permuted(_views.reshaped(solution, lines.shape), back), is_any(pivots == 0)
    a = _views.broadcast(a, (*batch_shape, size, size))
    solution, pivots = lu.solve(flattened(a), flattened(b))
    return unflattened(solution, b), is_any(pivots == 0)


solve = primitive(
    "solve", _solve_rule, host=np.linalg.solve, device=raising(_SINGULAR, _launch_solve)
)


def _inverse_rule(a: Array) -> Outline:
    """The inverse of each matrix. Waits, and may raise."""
    return Outline(Result(a.shape, a.dtype), factoring_steps(a))


def _launch_inverse(a: Array) -> tuple[Array, Array]:
    identity = _native.convert(diagonal_numbers(a, a.shape[-2:]) == 0, a.dtype)
    return _launch_solve(a, identity)


def _inverse_composed(a: Array) -> Array:
    return solve(a, identities(a, a.shape))


inverse = primitive(
    "inverse",
    _inverse_rule,
    host=np.linalg.inv,
    device=raising(_SINGULAR, _launch_inverse),
    composed=_inverse_composed,
)


def _det_rule(a: Array) -> Outline:
    """The determinant of each matrix."""
    return Outline(Result(a.shape[:-2], a.dtype), factoring_steps(a))


def _det_on_device(a: Array) -> Array:
    if a.size == 0:
        return _native.full(a.device._context, a.shape[:-2], a.dtype, 1)
    return unflattened(lu.det(flattened(a)), a)


det = primitive("det", _det_rule, host=np.linalg.det, device=_det_on_device)


def _slogdet_rule(a: Array) -> Outline:
    """The sign of each determinant, and the logarithm of its modulus."""
    shape, real = a.shape[:-2], _dtypes.real_dtype(a.dtype)
    return Outline((Result(shape, a.dtype), Result(shape, real)), factoring_steps(a))


def _slogdet_on_device(a: Array) -> tuple[Array, Array]:
    if a.size == 0:
        real = _dtypes.real_dtype(a.dtype)
        return _det_on_device(a), _native.full(a.device._context, a.shape[:-2], real, 0)
    signs, logarithms = lu.slogdet(flattened(a))
    return unflattened(signs, a), unflattened(logarithms, a)


slogdet = primitive("slogdet", _slogdet_rule, host=np.linalg.slogdet, device=_slogdet_on_device)
