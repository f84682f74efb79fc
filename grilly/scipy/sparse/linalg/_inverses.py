"""Products with the inverses that `eigsh` needs."""

import math
from typing import Any

import numpy as np
import scipy.sparse.linalg
from scipy.sparse import issparse

import grilly.array as xp
from grilly._native import Array
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType
from grilly._runtime._fallbacks import note_fallback
from grilly.scipy._on_host import lowered
from grilly.scipy.linalg._lu import lu_factor, lu_solve
from grilly.scipy.sparse.linalg._gmres import gmres
from grilly.scipy.sparse.linalg._lanczos import Product
from grilly.scipy.sparse.linalg._maps import as_operator, is_dense
from grilly.scipy.sparse.linalg._operator import LinearOperator

# A sparse matrix up to this size is factored as a dense one, on the device.
_MOST_FOR_DENSE = 2048


def _by_dense_factors(A: Any, M: Any, sigma: Any, dtype: DType, device: Device) -> Product:
    def dense(matrix: Any) -> Array:
        return xp.asarray(matrix.toarray() if issparse(matrix) else matrix, dtype, device=device)

    shifted = dense(A)
    if sigma:
        weights = xp.eye(len(shifted), dtype=dtype, device=device) if M is None else dense(M)
        shifted = shifted - sigma * weights
    factors = lu_factor(shifted)
    return lambda x: lu_solve(factors, x, check_finite=False)


def _by_sparse_factors(A: Any, M: Any, sigma: Any, dtype: DType, device: Device) -> Product:
    note_fallback("scipy.sparse.linalg.splu", device)
    shifted = lowered(A)
    if sigma:
        weights = scipy.sparse.eye_array(A.shape[0]) if M is None else lowered(M)
        shifted = shifted - sigma * weights
    factors = scipy.sparse.linalg.splu(shifted.astype(dtype).tocsc())
    # Reading a row of the basis again and again would download all of it.
    return lambda x: xp.asarray(factors.solve(xp.asnumpy(x.copy())), device=device)


def _by_iteration(A: Any, M: Any, sigma: Any, dtype: DType, device: Device, tol: float) -> Product:
    shifted = operator = as_operator(A, device)
    if sigma and M is not None:
        shifted = operator - sigma * as_operator(M, device)
    elif sigma:
        make: Any = LinearOperator
        shifted = make(A.shape, lambda x: operator.matvec(x) - sigma * x, dtype=dtype)
    rtol = max(tol, 1000 * math.sqrt(A.shape[0]) * float(np.finfo(dtype).eps))

    def solve(b: Array) -> Array:
        x, info = gmres(shifted, b, rtol=rtol)
        if info:
            raise ValueError(f"eigsh: gmres did not converge in inverting an operator ({info=})")
        # That is what SciPy asks, as more may be out of reach. Another cycle can only help.
        return xp.asarray(gmres(shifted, b, x, rtol=rtol / 100, maxiter=1)[0], dtype)

    return solve


def shifted_inverse(
    A: Any, M: Any, sigma: Any, dtype: DType, device: Device, tol: float
) -> Product:
    """That of `A - sigma M`, where None stands for the identity."""
    used = [A, M] if sigma and M is not None else [A]
    if not all(is_dense(it) or issparse(it) for it in used):
        return _by_iteration(A, M, sigma, dtype, device, tol)
    if any(map(is_dense, used)) or A.shape[0] <= _MOST_FOR_DENSE:
        return _by_dense_factors(A, M, sigma, dtype, device)
    return _by_sparse_factors(A, M, sigma, dtype, device)
