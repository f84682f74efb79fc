"""Triangular systems, and those that a Cholesky factor solves. None waits for the device."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from typing import Any, NamedTuple

import grilly.array as xp
from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.linalg.operands import check_matrices, check_system, identity
from grilly_nn.autograd._conversion import in_float32, promoted
from grilly_nn.autograd._primitive import ops, primitive
from grilly_nn.autograd._rules.helpers import adjoint
from grilly_nn.autograd._tensor import Operation, Tensor

# Diagonal blocks of at most this side are inverted, so that substitution is a few products.
_BLOCK_SIDE = 32


class Solved(NamedTuple):
    solution: Tensor
    cloned_coefficient: Tensor


def _inverse(lower: xp.ndarray) -> Any:
    """For a side that is a power of two. Both halves of the diagonal are inverted together."""
    half = lower.shape[-1] // 2
    if not half:
        return 1 / lower
    first, second = _inverse(xp.stack([lower[..., :half, :half], lower[..., half:, half:]]))
    below = -(second @ (lower[..., half:, :half] @ first))
    top = xp.concat([first, xp.zeros_like(first)], axis=-1)
    return xp.concat([top, xp.concat([below, second], axis=-1)], axis=-2)


def _block_inverses(lower: xp.ndarray, side: int) -> Any:
    """Of the diagonal blocks, along a new first axis. The last is filled up with the identity."""
    count = lower.shape[-1]
    steps = xp.reshape(xp.arange(-(-count // side) * side, device=lower.device), (-1, side))
    rows, columns = steps[:, :, None], steps[:, None, :]
    blocks = lower[..., xp.minimum(rows, count - 1), xp.minimum(columns, count - 1)]
    blocks = xp.where(rows < count, blocks, xp.astype(rows == columns, lower.dtype))
    return xp.moveaxis(_inverse(blocks), -3, 0)


def _substitute(lower: xp.ndarray, inverses: xp.ndarray, sides: xp.ndarray) -> Any:
    count = lower.shape[-1]
    if len(inverses) == 1:
        return inverses[0, ..., :count, :count] @ sides
    half = len(inverses) // 2
    cut = half * inverses.shape[-1]
    first = _substitute(lower[..., :cut, :cut], inverses[:half], sides[..., :cut, :])
    rest = sides[..., cut:, :] - lower[..., cut:, :cut] @ first
    return xp.concat([first, _substitute(lower[..., cut:, cut:], inverses[half:], rest)], axis=-2)


def _solve(x: xp.ndarray, y: xp.ndarray, upper: bool) -> Any:
    """Reads only that triangle."""
    if upper:
        return _solve(x[..., ::-1, ::-1], y[..., ::-1, :], False)[..., ::-1, :].copy()
    if not x.size or not y.size:
        return x @ y
    side = min(_BLOCK_SIDE, 1 << (x.shape[-1] - 1).bit_length())
    return _substitute(x, _block_inverses(x, side), y)


def _side_rule(g: Tensor, x: Tensor, upper: bool) -> Tensor:
    return _solved(adjoint(x), g, upper=not upper)


def _matrix_rule(g: Tensor, x: Tensor, out: Tensor, upper: bool) -> Any:
    return (ops.triu if upper else ops.tril)(-(_side_rule(g, x, upper) @ adjoint(out)))


_solved: Operation = primitive("solve_triangular", _solve, _matrix_rule, _side_rule)


@with_out
def solve_triangular(
    A: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    """The `X` of `A @ X == B`, or unless `left` of `X @ A == B`. Reads one triangle of `A`."""
    check_system("solve_triangular", A, B, left)
    if not left:
        return solve_triangular(A.mT, B.mT, upper=not upper, unitriangular=unitriangular).mT
    if unitriangular:
        A = A.masked_fill(identity(A, A.shape[-1]) != 0, 1)
    return in_float32(lambda *pair: _solved(*promoted(*pair), upper=upper), A, B)


@with_out
def triangular_solve(
    b: Tensor, A: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> Solved:
    """`linalg.solve_triangular`, with its operands in the other order, and a copy of `A`."""
    matrices = A.mT if transpose else A
    X = solve_triangular(matrices, b, upper=upper != transpose, unitriangular=unitriangular)
    return Solved(X, A.expand(*X.shape[:-2], -1, -1).clone())


def _through_factor(x: xp.ndarray, y: xp.ndarray, upper: bool) -> Any:
    lower = xp.conj(x.mT) if upper else x
    return _solve(xp.conj(lower.mT), _solve(lower, y, False), True)


def _factor_rule(g: Tensor, x: Tensor, out: Tensor, upper: bool) -> Any:
    """As in PyTorch, the gradient is that of a full matrix that happens to be triangular."""
    product = _by_cholesky(x, g, upper=upper) @ adjoint(out)
    both = product + adjoint(product)
    return -(x.triu() @ both if upper else both @ x.tril())


_by_cholesky: Operation = primitive(
    "cholesky_solve",
    _through_factor,
    _factor_rule,
    lambda g, x, upper: _by_cholesky(x, g, upper=upper),
)


@with_out
def cholesky_solve(B: Tensor, L: Tensor, upper: bool = False) -> Tensor:
    """The `X` of `A @ X == B`, where `L` is the Cholesky factor of `A`."""
    check_system("cholesky_solve", L, B)
    return in_float32(lambda *pair: _by_cholesky(*promoted(*pair), upper=upper), L, B)


@with_out
def cholesky_inverse(L: Tensor, upper: bool = False) -> Tensor:
    """The inverse of the matrix whose Cholesky factor is `L`."""
    check_matrices("cholesky_inverse", L, is_square=True)
    return cholesky_solve(identity(L, L.shape[-1]), L, upper)
