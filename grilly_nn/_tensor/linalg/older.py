"""The functions of `torch` that `torch.linalg` has under the same name with other arguments."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from typing import Any

from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.linalg import elimination, factorizations, spectra
from grilly_nn.autograd._tensor import Operation, Tensor


@with_out
def svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> spectra.Singular:
    """`U`, `S` and `V`, the adjoint of `Vh`. Unless `compute_uv`, the vectors are zero."""
    if compute_uv:
        U, S, Vh = spectra.svd(input, full_matrices=not some)
        return spectra.Singular(U, S, Vh.mT.conj_physical())
    S = spectra.svdvals(input)
    U, V = (input.new_zeros((*S.shape[:-1], side, side)) for side in input.shape[-2:])
    return spectra.Singular(U, S, V)


@with_out
def qr(input: Tensor, some: bool = True) -> Any:
    """`linalg.qr`, which is complete unless `some`."""
    return factorizations.qr(input, "reduced" if some else "complete")


@with_out
def lu(A: Tensor, pivot: bool = True, get_infos: bool = False) -> tuple[Tensor, ...]:
    """`linalg.lu_factor`, and with `get_infos` the `info` of `linalg.lu_factor_ex`."""
    return elimination.lu_factor_ex(A, pivot=pivot)[: 2 + get_infos]


@with_out
def lu_solve(b: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    """`linalg.lu_solve`, with the right sides first."""
    return elimination.lu_solve(LU_data, LU_pivots, b)


def pinverse(input: Tensor, rcond: float = 1e-15) -> Tensor:
    """`linalg.pinv`, with another default tolerance."""
    return spectra.pinv(input, rcond)


orgqr: Operation = factorizations.householder_product
