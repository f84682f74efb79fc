"""Differentiable linear algebra, as in `torch.linalg`. Most factorisations wait for the device."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from grilly_nn._tensor import products, reductions
from grilly_nn._tensor.arguments import numpy_names
from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.linalg.elimination import lu, lu_factor, lu_factor_ex, lu_solve
from grilly_nn._tensor.linalg.factorizations import cholesky, cholesky_ex, householder_product, qr
from grilly_nn._tensor.linalg.matrix_functions import matrix_exp, matrix_power, slogdet
from grilly_nn._tensor.linalg.spectra import cond, lstsq, matrix_rank, pinv, svd, svdvals
from grilly_nn._tensor.linalg.systems import (
    LinAlgError,
    inv_ex,
    solve,
    solve_ex,
    tensorinv,
    tensorsolve,
)
from grilly_nn._tensor.linalg.triangular import solve_triangular
from grilly_nn._tensor.products import matmul
from grilly_nn._tensor.reductions import matrix_norm
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace

__all__ = [
    "LinAlgError", "cholesky", "cholesky_ex", "cond", "cross", "det", "diagonal", "eig", "eigh",
    "eigvals", "eigvalsh", "householder_product", "inv", "inv_ex", "lstsq", "lu", "lu_factor",
    "lu_factor_ex", "lu_solve", "matmul", "matrix_exp", "matrix_norm", "matrix_power",
    "matrix_rank", "multi_dot", "norm", "pinv", "qr", "slogdet", "solve", "solve_ex",
    "solve_triangular", "svd", "svdvals", "tensorinv", "tensorsolve", "vander", "vecdot",
    "vector_norm",
]  # fmt: skip

_standard = namespace.linalg
det, inv = with_out(_standard.det), with_out(_standard.inv)
eig, eigvals = with_out(_standard.eig), with_out(_standard.eigvals)
eigh, eigvalsh = with_out(_standard.eigh), with_out(_standard.eigvalsh)


def diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """A view of the diagonals."""
    return A.diagonal(offset, dim1, dim2)


@with_out
def cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Tensor:
    """The cross products of the vectors of three elements along `dim`."""
    return products.cross(input, other, dim)


@with_out
def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    """The sum of `conj(x) * y` along a dimension."""
    return (x.conj() * y).sum(dim)


@with_out
def multi_dot(tensors: Sequence[Tensor]) -> Tensor:
    """The product of the matrices, in the cheapest order. The first and the last may be vectors."""
    return _standard.multi_dot(list(products.factors(*tensors)))


def vander(x: Tensor, *, N: int | None = None) -> Tensor:
    """The first `N` powers of each element, from the zeroth, along a new last dimension."""
    x = x if x.ndim else x[None]
    count = x.shape[-1] if N is None else N
    if count < 2:
        raise RuntimeError(f"vander: N must be greater than 1, not {count}")
    powers = x[..., None].expand(*x.shape, count - 1).cumprod(-1)
    return namespace.concat([namespace.ones_like(powers[..., :1]), powers], axis=-1)


@with_out
@numpy_names
def vector_norm(
    x: Tensor, ord: float = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    """The norm over these dimensions, taken as one."""
    return reductions.norm(x, ord, dim, keepdim, dtype)


@with_out
@numpy_names
def norm(
    A: Tensor, ord: Any = None, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    """A vector norm over one dimension, a matrix norm over two; with neither argument, of all."""
    if ord is None:
        return vector_norm(A, 2, dim, keepdim, dtype=dtype)
    dims = tuple(range(A.ndim)) if dim is None else (dim,) if isinstance(dim, int) else dim
    if len(dims) not in (1, 2) or (len(dims) == 1 and isinstance(ord, str)):
        raise RuntimeError(f"norm: there is no norm of order {ord!r} over {len(dims)} dimensions")
    return (vector_norm if len(dims) == 1 else matrix_norm)(A, ord, dims, keepdim, dtype=dtype)
