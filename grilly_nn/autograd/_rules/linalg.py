"""The functions of `linalg` whose views, subgradients or symmetry must be PyTorch's."""

import math
from typing import Any

import grilly.array as xp
from grilly_nn.autograd._composition import composed, defines
from grilly_nn.autograd._graph import is_recorded
from grilly_nn.autograd._primitive import ops, primitive
from grilly_nn.autograd._rules import manipulation
from grilly_nn.autograd._rules.elementwise import over
from grilly_nn.autograd._rules.helpers import adjoint, zeros_beside
from grilly_nn.autograd._rules.indexing import assigned, read_key
from grilly_nn.autograd._rules.products import matmul
from grilly_nn.autograd._rules.reductions import extreme_rule, kept
from grilly_nn.autograd._tensor import Operation, Tensor

linalg = ops.linalg
linalg.matmul = matmul
linalg.matrix_transpose = manipulation.matrix_transpose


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


_diagonal = primitive("diagonal", _writable_diagonal, _diagonal_rule, view=True)
_vector_norm = primitive("vector_norm", xp.linalg.vector_norm, _norm_rule, wide=True)
_as_hermitian: Operation = primitive("hermitian", lambda x: x, lambda g: (g + adjoint(g)) * 0.5)
_cholesky = composed(xp.linalg.cholesky)
_eigh = composed(xp.linalg.eigh)
_eigvalsh = composed(xp.linalg.eigvalsh)
_power = composed(lambda x, n: xp.linalg.matrix_power(x, n).copy(), "matrix_power")


def _hermitian(x: Tensor) -> Tensor:
    """The same matrices with a Hermitian gradient, though only one triangle of them is read."""
    return _as_hermitian(x) if is_recorded(x) else x


@defines(linalg)
def cholesky(x: Tensor, /, *, upper: bool = False) -> Any:
    """The lower factor `L` of `x = L @ L.mH`, or with `upper` its adjoint."""
    return _cholesky(_hermitian(x), upper=upper)


@defines(linalg)
def eigh(x: Tensor, /, UPLO: str = "L") -> Any:
    """The ascending `eigenvalues` of Hermitian matrices, and their `eigenvectors` as columns."""
    return _eigh(_hermitian(x), UPLO)


@defines(linalg)
def eigvalsh(x: Tensor, /, UPLO: str = "L") -> Any:
    """The ascending eigenvalues of Hermitian matrices."""
    return _eigvalsh(_hermitian(x), UPLO)


@defines(linalg)
def matrix_power(x: Tensor, n: int, /) -> Any:
    """Each square matrix to an integer power, in new memory."""
    return _power(x, n)


@defines(linalg)
def diagonal(x: Tensor, /, *, offset: int = 0) -> Tensor:
    return _diagonal(x, offset=offset)


@defines(linalg)
def vector_norm(
    x: Tensor, /, *, axis: Any = None, keepdims: bool = False, ord: float = 2
) -> Tensor:
    return _vector_norm(x, axis=axis, keepdims=keepdims, ord=ord)
