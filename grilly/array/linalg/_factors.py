"""The Cholesky and QR factorisations."""

from typing import Literal, NamedTuple

import numpy as np

from grilly import _host, _views
from grilly._kernels.linalg import cholesky as cholesky_kernels
from grilly._kernels.linalg import qr as qr_kernels
from grilly._native import Array
from grilly.array._arguments import ArrayLike
from grilly.array._conversion import cast
from grilly.array._creation import eye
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

__all__ = ["cholesky", "qr"]


class QRResult(NamedTuple):
    Q: Array
    R: Array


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


def qr(x: ArrayLike, /, mode: Literal["reduced", "complete"] = "reduced") -> QRResult:
    """Q with orthonormal columns and upper triangular R, with `Q @ R == x` and NumPy's signs.

    Q is square in the mode "complete", and otherwise no wider than `x`. Does not wait.

    >>> qr(asarray([[3.0], [4.0]])).R.tolist()
    [[-5.0]]
    """
    x = as_matrices("qr", x)
    if mode not in ("reduced", "complete"):
        raise ValueError(f"qr: mode is 'reduced' or 'complete', not {mode!r}")
    dtype, working = floating_dtype(x), working_dtype(x)
    batch_shape, (rows, columns) = x.shape[:-2], x.shape[-2:]
    if x.size == 0:
        inner = rows if mode == "complete" else min(rows, columns)
        identity = eye(rows, inner, dtype=dtype, device=x.device)
        q = _views.broadcast(identity, (*batch_shape, rows, inner)).copy()
        return QRResult(q, _views.allocate(x, (*batch_shape, inner, columns), dtype))
    if host_factors("qr", x):
        q, r = _host.call(np.linalg.qr, cast(x, working), mode)
        return QRResult(cast(q, dtype), cast(r, dtype))
    q, r = qr_kernels.qr(flattened(x, working), complete=mode == "complete")
    return QRResult(unflattened(q, batch_shape, dtype), unflattened(r, batch_shape, dtype))
