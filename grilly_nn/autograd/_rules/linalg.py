"""Gradient rules of linear systems, determinants, norms and the small products."""

import math
from typing import Any

import grilly.array as xp
from grilly_nn.autograd._graph import is_recorded
from grilly_nn.autograd._primitive import defines, on_one_device, ops, primitive
from grilly_nn.autograd._rules import manipulation
from grilly_nn.autograd._rules.elementwise import over
from grilly_nn.autograd._rules.factorizations import factored
from grilly_nn.autograd._rules.helpers import adjoint, conjugate, zeros_beside
from grilly_nn.autograd._rules.indexing import assigned, read_key
from grilly_nn.autograd._rules.products import matmul, tensordot, vecdot
from grilly_nn.autograd._rules.reductions import extreme_rule, kept, products_of_others
from grilly_nn.autograd._tensor import Operation, Tensor, unwrapped

linalg = ops.linalg
linalg.LinAlgError = xp.linalg.LinAlgError
linalg.matmul, linalg.tensordot, linalg.vecdot = matmul, tensordot, vecdot
linalg.matrix_transpose = manipulation.matrix_transpose


def _determinant_rule(g: Tensor, x: Tensor, out: Tensor) -> Any:
    try:
        return (g * conjugate(out))[..., None, None] * adjoint(linalg.inv(x))
    except xp.linalg.LinAlgError:
        # A singular matrix has cofactors too.
        u, s, vh = linalg.svd(x)
        phase = conjugate(linalg.det(u) * linalg.det(vh))
        return (g * phase)[..., None, None] * ((u * products_of_others(s)[..., None, :]) @ vh)


def _slogdet_rule(g_sign: Any, g_log: Any, sign: Tensor, logarithm: Tensor, x: Tensor) -> Any:
    scale = ops.zeros_like(logarithm) if g_log is None else g_log
    if g_sign is not None and x.is_complex():
        scale = scale + ops.imag(g_sign * conjugate(sign)) * 1j
    return scale[..., None, None] * adjoint(linalg.inv(x))


def _pseudoinverse_rule(g: Tensor, x: Tensor, out: Tensor) -> Any:
    back, g_back = adjoint(out), adjoint(g)
    left, right = g_back @ out @ back, back @ out @ g_back
    return left - x @ (out @ left) + right - (right @ out) @ x - back @ g @ back


def _writable_diagonal(x: xp.ndarray, offset: int) -> xp.ndarray:
    found = xp.linalg.diagonal(x, offset=offset)
    corner = x[..., max(-offset, 0) :, max(offset, 0) :]
    return xp.lib.stride_tricks.as_strided(corner, found.shape, found.strides)


def _diagonal_rule(g: Tensor, shape: tuple[int, ...], offset: int) -> Tensor:
    steps = ops.arange(g.shape[-1], device=g.device)
    key = read_key((..., steps + max(-offset, 0), steps + max(offset, 0)))
    return assigned(zeros_beside(g, shape), g, key=key)


def _norm_rule(g: Tensor, x: Tensor, out: Tensor, axis: Any, ord: float) -> Any:
    if ord == 0:
        return ops.zeros_like(x)
    if math.isinf(ord):
        sizes = ops.abs(x)
        largest = (ops.max if ord > 0 else ops.min)(sizes, axis=axis, keepdims=True)
        return extreme_rule(g, sizes, largest, axis) * ops.sign(x)
    g, out = kept(g, x.shape, axis), kept(out, x.shape, axis)
    if ord in (1, 2):
        return g * (ops.sign(x) if ord == 1 else over(x, out))
    shares = over(ops.abs(x), out)
    return ops.where(
        shares == 0, 0, g * ops.sign(x) * ops.where(shares == 0, 1, shares) ** (ord - 1)
    )


_inv = primitive("inv", xp.linalg.inv, lambda g, out: -(adjoint(out) @ g @ adjoint(out)))
_det = primitive("det", xp.linalg.det, _determinant_rule)
_solve: Operation = primitive(
    "solve",
    xp.linalg.solve,
    lambda g, x, out: -(_solve(adjoint(x), g) @ adjoint(out)),
    lambda g, x: _solve(adjoint(x), g),
)
_pinv = primitive("pinv", xp.linalg.pinv, _pseudoinverse_rule)
_diagonal = primitive("diagonal", _writable_diagonal, _diagonal_rule, view=True)
_vector_norm = primitive("vector_norm", xp.linalg.vector_norm, _norm_rule, wide=True)
_cross = primitive(
    "cross",
    xp.linalg.cross,
    lambda g, y, axis: linalg.cross(conjugate(y), g, axis=axis),
    lambda g, x, axis: linalg.cross(g, conjugate(x), axis=axis),
)


@defines(linalg)
def inv(x: Tensor, /) -> Tensor:
    """The inverse of each matrix."""
    return _inv(x)


@defines(linalg)
def det(x: Tensor, /) -> Tensor:
    """The determinant of each matrix."""
    return _det(x)


@defines(linalg)
def solve(x1: Tensor, x2: Tensor, /) -> Tensor:
    x2 = ops.asarray(x2)
    return _solve(x1, x2[:, None])[..., 0] if x2.ndim == 1 else _solve(x1, x2)


@defines(linalg)
def slogdet(x: Tensor, /) -> Any:
    """The `sign` of each determinant, and the logarithm of its size, `logabsdet`."""
    return factored("slogdet", _slogdet_rule, x, keeps_input=True)


@defines(linalg)
def pinv(x: Tensor, /, *, rtol: Any = None) -> Tensor:
    """The pseudoinverse. Singular values below `rtol` times the largest count as zero."""
    x, rtol = on_one_device(x, rtol)
    return _pinv(x, rtol=unwrapped(rtol))


@defines(linalg)
def matrix_power(x: Tensor, n: int, /) -> Any:
    """Each square matrix to an integer power."""
    if not is_recorded(x):
        return Tensor(xp.linalg.matrix_power(unwrapped(x), n).copy())
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise xp.linalg.LinAlgError(f"matrix_power: expected square matrices, not shape {x.shape}")
    if n == 0:
        return ops.where(
            ops.eye(x.shape[-1], dtype=xp.bool, device=x.device), 1, ops.where(False, x, 0)
        )
    base = linalg.inv(x) if n < 0 else ops.asarray(x, copy=True)
    result = base
    for bit in f"{abs(n):b}"[1:]:
        result = result @ result @ base if bit == "1" else result @ result
    return result


@defines(linalg)
def diagonal(x: Tensor, /, *, offset: int = 0) -> Tensor:
    return _diagonal(x, offset=offset)


@defines(linalg)
def trace(x: Tensor, /, *, offset: int = 0, dtype: Any = None) -> Any:
    return ops.sum(diagonal(x, offset=offset), axis=-1, dtype=dtype)


@defines(linalg)
def cross(x1: Tensor, x2: Tensor, /, *, axis: int = -1) -> Tensor:
    return _cross(x1, x2, axis=axis)


@defines(linalg)
def outer(x1: Tensor, x2: Tensor, /) -> Any:
    x1, x2 = ops.asarray(x1), ops.asarray(x2)
    if (x1.ndim, x2.ndim) != (1, 1):
        raise ValueError(f"outer: expected two vectors, not shapes {x1.shape} and {x2.shape}")
    return ops.multiply(x1[:, None], x2)


@defines(linalg)
def vector_norm(
    x: Tensor, /, *, axis: Any = None, keepdims: bool = False, ord: float = 2
) -> Tensor:
    return _vector_norm(x, axis=axis, keepdims=keepdims, ord=ord)


@defines(linalg)
def matrix_norm(x: Tensor, /, *, keepdims: bool = False, ord: Any = "fro") -> Any:
    if (
        not is_recorded(x)
        or x.ndim < 2
        or ord not in ("fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf)
    ):
        return Tensor(xp.linalg.matrix_norm(unwrapped(x), keepdims=keepdims, ord=ord))
    if ord == "fro":
        result = vector_norm(x, axis=(-2, -1))
    elif ord == "nuc":
        result = ops.sum(linalg.svdvals(x), axis=-1)
    else:
        sizes = (
            linalg.svdvals(x)
            if abs(ord) == 2
            else ops.sum(ops.abs(x), axis=-2 if abs(ord) == 1 else -1)
        )
        result = (ops.max if ord > 0 else ops.min)(sizes, axis=-1)
    return result[..., None, None] if keepdims else result
