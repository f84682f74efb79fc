"""What the functions of linear algebra share in reading their operands."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from grilly_nn._runtime._dtypes import INEXACT
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._tensor import Tensor


def check_matrices(name: str, A: Tensor, is_square: bool = False) -> None:
    if A.ndim < 2 or (is_square and A.shape[-1] != A.shape[-2]):
        raise RuntimeError(f"{name}: expected {'square ' * is_square}matrices, not shape {A.shape}")
    if A.dtype.kind not in INEXACT:
        raise RuntimeError(f"{name}: the matrices must be floating or complex, not {A.dtype}")


def check_system(name: str, A: Tensor, B: Tensor, left: bool = True) -> None:
    """Of `A @ X == B`, or unless `left` of `X @ A == B`."""
    check_matrices(name, A, is_square=True)
    if B.ndim < 2 or B.shape[-2 if left else -1] != A.shape[-1]:
        raise RuntimeError(f"{name}: the shapes {A.shape} and {B.shape} make no system")


def holds_vectors(A: Tensor, B: Tensor) -> bool:
    return B.ndim == 1 or B.shape == A.shape[:-1]


def identity(like: Tensor, rows: int, columns: int | None = None) -> Tensor:
    return ops.eye(rows, columns, dtype=like.dtype, device=like.array.device)


def first_true(flags: Tensor) -> Tensor:
    """LAPACK's `info`: the first true index along the last dimension, from one; or zero."""
    passed = (flags.cumsum(-1) == 0).sum(-1)
    return (passed + 1).where(passed < flags.shape[-1], 0).int()
