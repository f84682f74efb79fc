"""Square systems and inverses. Each waits for the device, to find a singular matrix."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import grilly.array as xp
from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.linalg.elimination import lu_factor_ex, lu_solve
from grilly_nn._tensor.linalg.operands import check_matrices, holds_vectors, identity
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._tensor import Tensor

LinAlgError = ops.linalg.LinAlgError


class SolutionWithInfo(NamedTuple):
    result: Tensor
    info: Tensor


class InverseWithInfo(NamedTuple):
    inverse: Tensor
    info: Tensor


@with_out
def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    """The `X` of `A @ X == B`, or unless `left` of `X @ A == B`.

    `B` holds vectors if its shape is `A.shape[:-1]`.
    """
    if not left:
        return ops.linalg.solve(A.mT, B.mT).mT
    if holds_vectors(A, B):
        return ops.linalg.solve(A, B[..., None])[..., 0]
    return ops.linalg.solve(A, B)


@with_out
def solve_ex(
    A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False
) -> SolutionWithInfo:
    """`solve`, which for a singular matrix does not raise, but has an `info` that is not zero."""
    check_matrices("solve_ex", A, is_square=True)
    try:
        return SolutionWithInfo(solve(A, B, left=left), A.new_zeros(A.shape[:-2], dtype=xp.int32))
    except LinAlgError:
        if check_errors:
            raise
    LU, pivots, info = lu_factor_ex(A)
    return SolutionWithInfo(lu_solve(LU, pivots, B, left=left), info)


@with_out
def inv_ex(A: Tensor, *, check_errors: bool = False) -> InverseWithInfo:
    """`inv`, which for a singular matrix does not raise, but has an `info` that is not zero."""
    check_matrices("inv_ex", A, is_square=True)
    sides = identity(A, A.shape[-1]).expand(A.shape)
    return InverseWithInfo(*solve_ex(A, sides, check_errors=check_errors))


@with_out
def tensorinv(A: Tensor, ind: int = 2) -> Tensor:
    """The inverse of `A` under `tensordot` over `ind` dimensions."""
    return ops.linalg.tensorinv(A, ind)


@with_out
def tensorsolve(A: Tensor, B: Tensor, dims: Sequence[int] | None = None) -> Tensor:
    """The `X` of `tensordot(A, X, X.ndim) == B`, once `dims` of `A` are moved to its end."""
    return ops.linalg.tensorsolve(A, B, dims)
