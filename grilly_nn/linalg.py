"""Differentiable linear algebra, as in `torch.linalg`. Most factorisations wait for the device."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from typing import Any

from grilly_nn._tensor import products, reductions
from grilly_nn._tensor.products import matmul
from grilly_nn._tensor.reductions import matrix_norm
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace

__all__ = [
    "LinAlgError", "cholesky", "cross", "det", "diagonal", "eig", "eigh", "eigvals", "eigvalsh",
    "inv", "matmul", "matrix_norm", "matrix_power", "matrix_rank", "norm", "pinv", "qr", "slogdet",
    "solve", "svd", "svdvals", "vecdot", "vector_norm",
]  # fmt: skip

_standard = namespace.linalg
LinAlgError = _standard.LinAlgError
cholesky, det, slogdet, inv, pinv = (
    _standard.cholesky,
    _standard.det,
    _standard.slogdet,
    _standard.inv,
    _standard.pinv,
)
eig, eigvals, eigh, eigvalsh = _standard.eig, _standard.eigvals, _standard.eigh, _standard.eigvalsh
matrix_power, matrix_rank, svdvals = (
    _standard.matrix_power,
    _standard.matrix_rank,
    _standard.svdvals,
)


def qr(A: Tensor, mode: str = "reduced") -> Any:
    """`Q` and `R`. The modes are "reduced" and "complete"."""
    return _standard.qr(A, mode=mode)


def svd(A: Tensor, full_matrices: bool = True) -> Any:
    """`U`, `S` and `Vh`."""
    return _standard.svd(A, full_matrices=full_matrices)


def solve(A: Tensor, B: Tensor) -> Tensor:
    """The solution of `A @ X == B`. `B` holds vectors if its shape is `A.shape[:-1]`."""
    if B.shape == A.shape[:-1]:
        return _standard.solve(A, B[..., None])[..., 0]
    return _standard.solve(A, B)


def diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """A view of the diagonals."""
    return A.diagonal(offset, dim1, dim2)


def cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Tensor:
    """The cross products of the vectors of three elements along `dim`."""
    return products.cross(input, other, dim)


def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    """The sum of `conj(x) * y` along a dimension."""
    return (x.conj() * y).sum(dim)


def vector_norm(
    x: Tensor, ord: float = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    """The norm over these dimensions, taken as one."""
    return reductions.norm(x, ord, dim, keepdim, dtype)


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
