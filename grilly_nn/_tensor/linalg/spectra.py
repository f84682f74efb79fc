"""Singular values, and what rests on them."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from typing import Any, NamedTuple

import grilly.array as xp
from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.linalg.operands import check_matrices, holds_vectors
from grilly_nn._tensor.sampling import randn
from grilly_nn.autograd._primitive import ops, primitive
from grilly_nn.autograd._rules.helpers import adjoint
from grilly_nn.autograd._tensor import Tensor

_DRIVERS = ("gels", "gelsy", "gelsd", "gelss")
_mirrored = primitive("mirrored", lambda x: xp.tril(x) + xp.conj(xp.tril(x, k=-1).mT), lambda g: g)


class Singular(NamedTuple):
    U: Tensor
    S: Tensor
    V: Tensor


class LeastSquares(NamedTuple):
    solution: Tensor
    residuals: Tensor
    rank: Tensor
    singular_values: Tensor


@with_out
def svd(A: Tensor, full_matrices: bool = True, *, driver: str | None = None) -> Any:
    """`U`, `S` and `Vh`. There is one algorithm, whatever the `driver`."""
    return ops.linalg.svd(A, full_matrices=full_matrices)


@with_out
def svdvals(A: Tensor, *, driver: str | None = None) -> Tensor:
    """The singular values, from the largest."""
    return ops.linalg.svdvals(A)


def _relative_tolerance(A: Tensor, atol: Any, rtol: Any) -> Any:
    """By default it is the rounding error, unless there is an absolute tolerance."""
    if rtol is not None:
        return rtol
    rounding = float(xp.finfo(A.dtype).eps) * max(A.shape[-2:])
    return rounding if atol is None else (atol <= 0) * rounding


def _count_above(values: Tensor, atol: Any, rtol: Any) -> Tensor:
    atol, rtol = (x[..., None] if isinstance(x, Tensor) else x for x in (atol, rtol))
    return (values > (values[..., :1] * rtol).clamp(min=0 if atol is None else atol)).sum(-1)


@with_out
def matrix_rank(
    A: Tensor, tol: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None
) -> Tensor:
    """How many singular values exceed both `atol`, or `tol`, and `rtol` times the largest."""
    check_matrices("matrix_rank", A, hermitian)
    atol, rtol = (atol, _relative_tolerance(A, atol, rtol)) if tol is None else (tol, 0)
    return _count_above(svdvals((_mirrored(A) if hermitian else A).detach()), atol, rtol)


@with_out
def pinv(
    A: Tensor, rcond: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None
) -> Tensor:
    """The pseudoinverse, from the singular values that `matrix_rank` counts. `rcond` is `rtol`."""
    check_matrices("pinv", A, hermitian)
    A = _mirrored(A) if hermitian else A
    rtol = _relative_tolerance(A, atol, rtol if rcond is None else rcond)
    if atol is not None and A.numel():
        largest = svdvals(A.detach())[..., 0]
        rtol = (atol / largest.where(largest > 0, 1)).clamp(min=rtol)
    return ops.linalg.pinv(A, rtol=rtol)


@with_out
def cond(A: Tensor, p: Any = None) -> Tensor:
    """The norm of each matrix times that of its inverse, by default of order 2."""
    check_matrices("cond", A, is_square=p not in (None, 2, -2))
    return ops.linalg.cond(A, p) if A.numel() else A.real.sum((-2, -1))


@with_out
def lstsq(
    A: Tensor, B: Tensor, rcond: float | None = None, *, driver: str | None = None
) -> LeastSquares:
    """The least `solution` that minimises `|A @ X - B|`, through the pseudoinverse.

    The `driver` says only which other results are not empty, as with LAPACK's of that name.
    """
    check_matrices("lstsq", A)
    driver = "gelsy" if driver is None else driver
    if driver not in _DRIVERS:
        raise RuntimeError(f"lstsq: driver must be one of {_DRIVERS}, not {driver!r}")
    sides = B[..., None] if (is_vector := holds_vectors(A, B)) else B
    if sides.ndim != A.ndim or sides.shape[-2] != A.shape[-2]:
        raise RuntimeError(f"lstsq: the shapes {A.shape} and {B.shape} make no system")
    rtol = _relative_tolerance(A, None, rcond)
    X, residuals = pinv(A, rtol) @ sides, A.real.new_empty(0)
    rank, values = A.new_empty(0, dtype=xp.int64), A.real.new_empty(0)
    if driver != "gels":
        found = svdvals(A.detach())
        rank, values = _count_above(found, None, rtol), values if driver == "gelsy" else found
    if A.shape[-2] > A.shape[-1] and driver != "gelsy" and (rank == A.shape[-1]).all():
        residuals = (A @ X - sides).abs().square().sum(-2)
    return LeastSquares(X[..., 0] if is_vector else X, residuals, rank, values)


def svd_lowrank(A: Tensor, q: int | None = 6, niter: int | None = 2, M: Any = None) -> Singular:
    """The first `q` singular triplets of `A - M`, estimated within a random subspace."""
    check_matrices("svd_lowrank", A)
    A, q = A if M is None else A - M, 6 if q is None else q
    basis = ops.linalg.qr(A @ randn(A.shape[-1], q, dtype=A.dtype, device=A.device)).Q
    for _ in range(2 if niter is None else niter):
        basis = ops.linalg.qr(A @ ops.linalg.qr(adjoint(A) @ basis).Q).Q
    U, S, Vh = svd(adjoint(basis) @ A, full_matrices=False)
    return Singular(basis @ U, S, adjoint(Vh))


def pca_lowrank(A: Tensor, q: int | None = None, center: bool = True, niter: int = 2) -> Singular:
    """`svd_lowrank` of the rows, less their mean. The columns of `V` are the principal axes."""
    check_matrices("pca_lowrank", A)
    q = min(6, *A.shape[-2:]) if q is None else q
    if not 0 <= q <= min(A.shape[-2:]) or niter < 0:
        raise ValueError(f"pca_lowrank: no {q} components of {A.shape} in {niter} iterations")
    return svd_lowrank(A, q, niter, A.mean(-2, True) if center else None)
