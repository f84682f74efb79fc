"""The Cholesky and QR factorisations."""

from typing import Any, Literal, NamedTuple, overload

import numpy as np

from grilly import _host
from grilly._native import Array
from grilly._ops.linalg import cholesky as cholesky_kernels
from grilly._ops.linalg import qr as qr_kernels
from grilly._runtime import _views
from grilly.array._common._arguments import ArrayLike
from grilly.array._common._conversion import cast
from grilly.array._common._function import function
from grilly.array._creation._matrices import eye
from grilly.array.linalg._operands import (
    as_matrices,
    as_square_matrices,
    flattened,
    floating_dtype,
    host_factors,
    refuse_zeros,
    unflattened,
    working_dtype,
)
from grilly.array.linalg._products import diagonal


class QRResult(NamedTuple):
    Q: Array
    R: Array


@function
def cholesky(x: ArrayLike, /, *, upper: bool = False) -> Array:
    """The lower triangular L with `L @ conj(L.mT) == x`, or with `upper` its conjugate transpose.

    Reads only that triangle of `x`. Waits for the device, and raises LinAlgError if a matrix is
    not positive definite.

    >>> cholesky(asarray([[4.0, 2.0], [2.0, 10.0]])).tolist()
    [[2.0, 0.0], [1.0, 3.0]]
    """
    x = as_square_matrices("cholesky", x)
    dtype, working = floating_dtype(x), working_dtype(x)
    if x.size == 0:
        return _views.allocate(x, x.shape, dtype)
    if host_factors("cholesky", x):
        return cast(_host.call(np.linalg.cholesky, cast(x, working), upper=upper), dtype)
    factor = cholesky_kernels.cholesky(flattened(x.mT if upper else x, working))
    refuse_zeros(diagonal(factor), "cholesky: a matrix is not positive definite")
    return unflattened(_views.contiguous(factor.mT) if upper else factor, x.shape[:-2], dtype)


def _qr_without_q(a: Array, is_raw: bool) -> list[Array]:
    """With one batch axis, and in the working dtype."""
    a = flattened(a, working_dtype(a))
    matrices, rows, columns = a.shape
    count = min(rows, columns)
    if a.size == 0:
        shapes = [(columns, rows), (count,)] if is_raw else [(count, columns)]
        return [_views.allocate(a, (matrices, *shape), a.dtype) for shape in shapes]
    if host_factors("qr", a):
        results = _host.call(np.linalg.qr, a, "raw" if is_raw else "r")
        return list(results) if is_raw else [results]
    if not is_raw:
        return [qr_kernels.triangle(a)]
    packed, taus = qr_kernels.packed(a)
    return [packed.mT, taus]


@overload
def qr(a: ArrayLike, mode: Literal["reduced", "complete"] = "reduced") -> QRResult: ...
@overload
def qr(a: ArrayLike, mode: Literal["r"]) -> Array: ...
@overload
def qr(a: ArrayLike, mode: Literal["raw"]) -> tuple[Array, Array]: ...
@function
def qr(a: ArrayLike, mode: str = "reduced") -> Any:
    """Q with orthonormal columns and upper triangular R, with `Q @ R == a` and NumPy's signs.

    Q is square in the mode "complete", and otherwise no wider than `a`. The mode "r" gives R
    alone, and "raw" LAPACK's packed reflectors, transposed, and their scales. Does not wait.

    >>> qr(asarray([[3.0], [4.0]])).R.tolist()
    [[-5.0]]
    """
    a = as_matrices("qr", a)
    if mode not in ("reduced", "complete", "r", "raw"):
        raise ValueError(f"qr: mode is 'reduced', 'complete', 'r' or 'raw', not {mode!r}")
    dtype, working = floating_dtype(a), working_dtype(a)
    batch_shape, (rows, columns) = a.shape[:-2], a.shape[-2:]
    if mode in ("r", "raw"):
        parts = [unflattened(part, batch_shape, dtype) for part in _qr_without_q(a, mode == "raw")]
        return tuple(parts) if mode == "raw" else parts[0]
    if a.size == 0:
        inner = rows if mode == "complete" else min(rows, columns)
        identity = eye(rows, inner, dtype=dtype, device=a.device)
        q = _views.broadcast(identity, (*batch_shape, rows, inner)).copy()
        return QRResult(q, _views.allocate(a, (*batch_shape, inner, columns), dtype))
    if host_factors("qr", a):
        q, r = _host.call(np.linalg.qr, cast(a, working), mode)
        return QRResult(cast(q, dtype), cast(r, dtype))
    q, r = qr_kernels.qr(flattened(a, working), complete=mode == "complete")
    return QRResult(unflattened(q, batch_shape, dtype), unflattened(r, batch_shape, dtype))
