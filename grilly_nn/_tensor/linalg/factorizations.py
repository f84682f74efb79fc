"""The Cholesky and QR factorisations, and the reflectors of the second."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from typing import Any, NamedTuple

import grilly.array as xp
from grilly.array import fused
from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.linalg.operands import check_matrices, first_true, identity
from grilly_nn._tensor.linalg.triangular import solve_triangular
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._rules.helpers import adjoint
from grilly_nn.autograd._tensor import Tensor


class FactorWithInfo(NamedTuple):
    L: Tensor
    info: Tensor


class Reflectors(NamedTuple):
    a: Tensor
    tau: Tensor


@with_out
def cholesky(input: Tensor, upper: bool = False) -> Tensor:
    """The lower `L` of `input == L @ L.mH`, or with `upper` its adjoint. Waits for the device."""
    return ops.linalg.cholesky(input, upper=upper)


def _attempted(x: xp.ndarray) -> Any:
    """The lower factor, a column at a time. From a pivot that is not positive on, it is NaN."""
    columns = xp.arange(x.shape[-1], device=x.device)
    for step in range(len(columns)):
        head = x[..., step, step, None, None].real
        column = x[..., step, None] / xp.sqrt(xp.where(head > 0, head, xp.nan))
        rest = xp.where(columns > step, x - column * xp.conj(column.mT), x)
        x = xp.where(columns == step, column, rest)
        fused.evaluate(x)
    return xp.tril(x)


@with_out
def cholesky_ex(A: Tensor, *, upper: bool = False, check_errors: bool = False) -> FactorWithInfo:
    """`cholesky`, with an `info`: the order of the first minor that is not positive, or zero."""
    check_matrices("cholesky_ex", A, is_square=True)
    try:
        return FactorWithInfo(cholesky(A, upper), A.new_zeros(A.shape[:-2], dtype=xp.int32))
    except ops.linalg.LinAlgError:
        if check_errors:
            raise
    partial = Tensor(_attempted((adjoint(A) if upper else A).array))
    info = first_true(~(partial.diagonal(0, -2, -1).real > 0))
    # The sound matrices are factored again, for their gradient.
    is_sound = (info == 0)[..., None, None]
    try:
        sound = cholesky(A.where(is_sound, identity(A, A.shape[-1])), upper)
    except ops.linalg.LinAlgError:  # one that is sound only by rounding
        return FactorWithInfo(adjoint(partial) if upper else partial, info)
    return FactorWithInfo(sound.where(is_sound, adjoint(partial) if upper else partial), info)


@with_out
def qr(A: Tensor, mode: str = "reduced") -> Any:
    """`Q` and `R`. The modes are "reduced", "complete", and "r", whose `Q` is empty."""
    if mode not in ("reduced", "complete", "r"):
        raise RuntimeError(f"qr: mode must be 'reduced', 'complete' or 'r', not {mode!r}")
    if mode == "r":
        return ops.linalg.QRResult(A.new_empty(0), ops.linalg.qr(A, mode="r"))
    return ops.linalg.qr(A, mode=mode)


@with_out
def geqrf(input: Tensor) -> Reflectors:
    """`R` with the reflectors of `Q` below it, and their scales, as LAPACK packs them."""
    packed, tau = ops.linalg.qr(input, mode="raw")
    return Reflectors(packed.mT, tau)


def _compact(name: str, A: Tensor, tau: Tensor) -> tuple[Tensor, Tensor]:
    """`V` and `W`, such that the product of the reflectors is `I - V @ W`."""
    check_matrices(name, A)
    if tau.shape[:-1] != A.shape[:-2] or not tau.ndim or tau.shape[-1] > min(A.shape[-2:]):
        raise RuntimeError(f"{name}: scales of shape {tau.shape} for reflectors of {A.shape}")
    V = A[..., : tau.shape[-1]].tril(-1) + identity(A, A.shape[-2], tau.shape[-1])
    scaled = tau[..., None] * adjoint(V)
    return V, solve_triangular(scaled @ V, scaled, upper=True, unitriangular=True)


@with_out
def householder_product(input: Tensor, tau: Tensor) -> Tensor:
    """The first columns of the product of the reflectors that `geqrf` gives."""
    V, W = _compact("householder_product", input, tau)
    rows, columns = input.shape[-2:]
    if rows < columns:
        raise RuntimeError(f"householder_product: shape {input.shape} has too many columns")
    return identity(input, rows, columns) - V @ W[..., :columns]


@with_out
def ormqr(
    input: Tensor, tau: Tensor, other: Tensor, left: bool = True, transpose: bool = False
) -> Tensor:
    """`Q @ other`, or unless `left`, `other @ Q`, for the `Q` of `geqrf` or its adjoint."""
    V, W = _compact("ormqr", input, tau)
    V, W = (adjoint(W), adjoint(V)) if transpose else (V, W)
    return other - (V @ (W @ other) if left else other @ V @ W)
