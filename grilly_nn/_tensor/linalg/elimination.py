"""The LU factorisation. It takes a few launches for each column, for the whole batch at once."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from typing import Any, NamedTuple

import grilly.array as xp
from grilly.array import fused, linalg
from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.linalg.operands import (
    check_matrices,
    check_system,
    first_true,
    holds_vectors,
    identity,
)
from grilly_nn._tensor.linalg.triangular import solve_triangular
from grilly_nn.autograd._conversion import checked
from grilly_nn.autograd._primitive import ops, primitive, widened
from grilly_nn.autograd._rules.helpers import adjoint
from grilly_nn.autograd._tensor import Tensor


class Packed(NamedTuple):
    LU: Tensor
    pivots: Tensor


class PackedWithInfo(NamedTuple):
    LU: Tensor
    pivots: Tensor
    info: Tensor


class Factors(NamedTuple):
    P: Tensor
    L: Tensor
    U: Tensor


def _exchanged(rows: Any, first: Any, second: Any) -> Any:
    return xp.where(rows == first, second, xp.where(rows == second, first, rows))


def _eliminated(x: xp.ndarray, pivot: bool) -> tuple[xp.ndarray, xp.ndarray]:
    """Both factors in one matrix, and the row that each step exchanged, from zero."""
    rows, columns = (xp.arange(extent, device=x.device) for extent in x.shape[-2:])
    pivots = xp.zeros((*x.shape[:-2], min(x.shape[-2:])), xp.int64, device=x.device)
    for step in range(pivots.shape[-1] if x.size else 0):
        # LAPACK's measure of a complex number.
        sizes = abs(x[..., step].real) + abs(x[..., step].imag)
        sizes = xp.where(rows >= step if pivot else rows == step, sizes, -1)
        pivots[..., step] = chosen = xp.argmax(sizes, axis=-1)
        x = xp.take_along_axis(x, _exchanged(rows, step, chosen[..., None])[..., None], axis=-2)
        head, line = x[..., step, step, None, None], x[..., step, None, :]
        multiples = x[..., step, None] / (xp.where(head == 0, 1, head) if pivot else head)
        below = xp.where(
            columns > step, x - multiples * line, xp.where(columns == step, multiples, x)
        )
        x = xp.where(rows[:, None] > step, below, x)
        fused.evaluate(x)
    return x.copy(), pivots


def _order(pivots: Tensor, count: int) -> Tensor:
    """The rows after all exchanges, which are composed pair by pair."""
    rows = xp.arange(count, device=pivots.array.device)
    if not pivots.numel():
        return Tensor(xp.broadcast_to(rows, (*pivots.shape[:-1], count)))
    valid = (pivots >= 1) & (pivots <= count)
    error = RuntimeError(f"the pivots of an LU factorisation must be from 1 to {count}")
    chosen = checked(pivots.where(valid, 1), valid, error).array[..., None] - 1
    orders = _exchanged(rows, rows[: pivots.shape[-1], None], chosen)
    while (length := orders.shape[-2]) > 1:
        pairs = xp.take_along_axis(orders[..., :-1:2, :], orders[..., 1::2, :], axis=-1)
        orders = xp.concat([pairs, orders[..., length - length % 2 :, :]], axis=-2)
    return Tensor(orders[..., 0, :])


def _rows_at(x: Tensor, order: Tensor) -> Tensor:
    x, order = ops.broadcast_arrays(x, order[..., None])
    return x.gather(-2, order)


def _unpacked(LU: Tensor) -> tuple[Tensor, Tensor]:
    count = min(LU.shape[-2:])
    return LU[..., :count].tril(-1) + identity(LU, LU.shape[-2], count), LU[..., :count, :].triu()


def _lu_rule(g: Tensor, out: Tensor, pivots: Tensor) -> Any:
    """What lies beyond the leading square is the solution of a system with one of its factors."""
    count = min(out.shape[-2:])
    L, U = map(adjoint, _unpacked(out[..., :count, :count]))
    right = solve_triangular(L, g[..., :count, count:], upper=True)
    below = solve_triangular(U, g[..., count:, :count], upper=False, left=False)
    of_lower = (g[..., :count, :count] - right @ adjoint(out[..., :count, count:])).tril(-1)
    of_upper = (g[..., :count, :count] - adjoint(out[..., count:, :count]) @ below).triu()
    square = solve_triangular(L, (L @ of_lower).tril(-1) + (of_upper @ U).triu(), upper=True)
    square = solve_triangular(U, square, upper=False, left=False)
    axis, rest = (-1, right) if out.shape[-1] > count else (-2, below)
    return _rows_at(ops.concat([square, rest], axis=axis), _order(pivots, g.shape[-2]).argsort(-1))


_factored = primitive("lu_factor", lambda x, packed, pivots: packed, _lu_rule)


@with_out
def lu_factor_ex(A: Tensor, *, pivot: bool = True, check_errors: bool = False) -> PackedWithInfo:
    """`lu_factor`, and an `info` that counts to the first zero pivot, or is zero."""
    check_matrices("lu_factor", A)
    packed, exchanged = _eliminated(widened(A).array, pivot)
    pivots = Tensor(xp.astype(exchanged + 1, xp.int32))
    LU = _factored(widened(A), packed=packed, pivots=pivots).to(A.dtype)
    info = first_true(LU.diagonal(0, -2, -1) == 0)
    if check_errors:
        LU = checked(LU, info == 0, linalg.LinAlgError("lu_factor: a matrix is singular"))
    return PackedWithInfo(LU, pivots, info)


@with_out
def lu_factor(A: Tensor, *, pivot: bool = True) -> Packed:
    """Both factors in one matrix, and LAPACK's pivots. A singular matrix raises when it is read."""
    return Packed(*lu_factor_ex(A, pivot=pivot, check_errors=True)[:2])


def _check_pivots(name: str, LU: Tensor, pivots: Tensor) -> None:
    check_matrices(name, LU)
    if pivots.dtype.kind != "i" or pivots.shape != (*LU.shape[:-2], min(LU.shape[-2:])):
        raise RuntimeError(f"{name}: {pivots.dtype} {pivots.shape} are no pivots of {LU.shape}")


@with_out
def lu_unpack(
    LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True
) -> Factors:
    """`P`, `L` and `U` from what `lu_factor` gave. What is not asked for is empty."""
    check_matrices("lu_unpack", LU_data)
    P, L, U = (LU_data.new_empty(0) for _ in range(3))
    if unpack_pivots:
        _check_pivots("lu_unpack", LU_data, LU_pivots)
        count = LU_data.shape[-2]
        P = _rows_at(identity(LU_data, count), _order(LU_pivots, count)).mT
    return Factors(P, *(_unpacked(LU_data) if unpack_data else (L, U)))


@with_out
def lu(A: Tensor, *, pivot: bool = True) -> Factors:
    """`P`, `L` and `U`, whose product is `A`. Without `pivot`, `P` is empty."""
    return lu_unpack(*lu_factor_ex(A, pivot=pivot)[:2], unpack_pivots=pivot)


@with_out
def lu_solve(
    LU: Tensor, pivots: Tensor, B: Tensor, *, left: bool = True, adjoint: bool = False
) -> Tensor:
    """`solve` with what `lu_factor` gave, for the matrix or for its adjoint."""
    if left and holds_vectors(LU, B):
        return lu_solve(LU, pivots, B[..., None], adjoint=adjoint)[..., 0]
    check_system("lu_solve", LU, B, left)
    _check_pivots("lu_solve", LU, pivots)
    if not left:
        return lu_solve(LU, pivots, B.mH, adjoint=not adjoint).mT.conj_physical()
    order = _order(pivots, LU.shape[-1])
    if adjoint:
        halfway = solve_triangular(LU.mH, B, upper=False)
        X = solve_triangular(LU.mH, halfway, upper=True, unitriangular=True)
        return _rows_at(X, order.argsort(-1))
    halfway = solve_triangular(LU, _rows_at(B, order), upper=False, unitriangular=True)
    return solve_triangular(LU, halfway, upper=True)
