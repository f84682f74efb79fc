"""`eigsh`: its arguments, its transformations of the spectrum, and the order of its results."""

import inspect
from typing import Any

import numpy as np
import scipy.sparse.linalg
from numpy.typing import NDArray
from scipy.sparse import issparse

import grilly.array as xp
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType, real_dtype
from grilly._runtime._warnings import warn
from grilly.scipy._function import function
from grilly.scipy.linalg._eigenvalues import eigh
from grilly.scipy.sparse.linalg._eigenpairs import basis_size, columns_of, eigenpairs
from grilly.scipy.sparse.linalg._inverses import shifted_inverse
from grilly.scipy.sparse.linalg._lanczos import Pencil, Product
from grilly.scipy.sparse.linalg._maps import (
    Map,
    as_operator,
    belongs_to_scipy,
    device_of,
    inexact,
    is_dense,
    numpys_generator,
    with_scipys,
)

_SCIPY_TAKES_RNG = "rng" in inspect.signature(scipy.sparse.linalg.eigsh).parameters


def _check_shapes(A: Any, M: Any, k: int) -> None:
    if len(A.shape) != 2:
        raise ValueError(f"eigsh: A has the shape {A.shape}; expected 2-D")
    if A.shape[0] != A.shape[1]:
        raise ValueError(f"eigsh: expected square matrix (shape={A.shape})")
    if M is not None and tuple(M.shape) != tuple(A.shape):
        raise ValueError(f"eigsh: wrong M dimensions {M.shape}, should be {A.shape}")
    if M is not None and np.dtype(M.dtype).char.lower() != np.dtype(A.dtype).char.lower():
        warn("M does not have the same type precision as A, which may slow eigsh", UserWarning)
    if k <= 0:
        raise ValueError(f"eigsh: k must be greater than 0, and not {k}")


def _check_modes(is_complex: bool, which: str, mode: str, **given: Any) -> None:
    ends = ["LM", "SM", "LA", "SA", *(() if is_complex else ["BE"])]
    modes = ["normal", *(() if is_complex else ["buckling", "cayley"])]
    if which not in ends:
        raise ValueError(f"eigsh: which must be one of {' '.join(ends)} here, and not {which!r}")
    if mode not in modes and (is_complex or given["sigma"] is not None):
        raise ValueError(f"eigsh: mode must be one of {' '.join(modes)} here, and not {mode!r}")
    if given["OPinv"] is not None and given["sigma"] is None:
        raise ValueError("eigsh: OPinv should not be specified without sigma")
    if given["Minv"] is not None and (given["M"] is None or given["sigma"] is not None):
        raise ValueError("eigsh: Minv should not be specified without M, or with sigma")


def _all_pairs(A: Any, M: Any, with_vectors: bool) -> Any:
    warn("k >= N for an N * N matrix, so eigsh calls scipy.linalg.eigh", RuntimeWarning)
    if not is_dense(A) or not (M is None or is_dense(M)):
        kind = "a sparse matrix" if issparse(A) else "an operator"
        raise TypeError(f"eigsh: k >= N needs dense matrices, and not {kind}; reduce k")
    return eigh(A, M, eigvals_only=not with_vectors)


def _pencil(
    A: Any, M: Any, inverse: Any, sigma: Any, mode: str, dtype: DType, device: Device, tol: float
) -> Pencil:
    def product(operand: Any) -> Product:
        return Map(as_operator(operand, device), dtype)

    weigh = None if M is None else product(M)
    if sigma is None and M is None:
        return Pencil(product(A))
    inverted: tuple[Any, Any, Any] = (M, None, 0) if sigma is None else (A, M, sigma)
    solve = shifted_inverse(*inverted, dtype, device, tol) if inverse is None else product(inverse)
    if sigma is not None and mode == "normal":
        return Pencil(lambda x: solve(weigh(x) if weigh else x), weigh, is_inverted=True)
    multiply = product(A)
    if sigma is None:
        return Pencil(lambda x: solve(multiply(x)), weigh)
    if mode == "buckling":
        return Pencil(lambda x: solve(multiply(x)), multiply, is_inverted=True)
    return Pencil(
        lambda x: solve(multiply(x) + sigma * (weigh(x) if weigh else x)), weigh, M is not None
    )


def _eigenvalues(found: NDArray[Any], sigma: Any, mode: str) -> Any:
    """From those of the transformed problem."""
    if sigma is None:
        return found
    with np.errstate(divide="ignore", invalid="ignore"):
        if mode == "normal":
            return sigma + 1 / found
        return sigma * (found + (mode == "cayley")) / (found - 1)


@function
def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: Any = None,
    which: str = "LM",
    v0: Any = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Any = None,
    OPinv: Any = None,
    mode: str = "normal",
    rng: Any = None,
) -> Any:
    """`k` eigenvalues of a Hermitian operator, and their vectors as columns. Waits at each restart.

    >>> eigsh(xp.diag(xp.arange(9.0)), 2)[0].round(6).tolist()
    [7.0, 8.0]
    """
    device = device_of(A, M, v0)
    if belongs_to_scipy(device, A, M):
        given = k, M, sigma, which, v0, ncv, maxiter, tol, return_eigenvectors, Minv, OPinv, mode
        seeded = {"rng": numpys_generator(rng)} if _SCIPY_TAKES_RNG else {}
        return with_scipys("eigsh", device, A, *given, **seeded)
    _check_shapes(A, M, k)
    extent, dtype, k, tol = A.shape[0], inexact(A.dtype), int(k), float(tol)
    if k >= extent:
        return _all_pairs(A, M, return_eigenvectors)
    _check_modes(dtype.kind == "c", which, mode, sigma=sigma, M=M, Minv=Minv, OPinv=OPinv)
    if (size := basis_size(k, extent, ncv)) <= k:
        raise ValueError(f"eigsh: ncv must be k<ncv<=n, and not {ncv}")
    if (limit := 10 * extent if maxiter is None else int(maxiter)) <= 0:
        raise ValueError(f"eigsh: maxiter must be positive, and not {maxiter}")
    if v0 is not None and xp.size(v0) != extent:
        raise ValueError(f"eigsh: v0 has the shape {xp.shape(v0)}, and A has {A.shape}")

    sigma = None if sigma is None else float(sigma)
    pencil = _pencil(A, M, Minv if sigma is None else OPinv, sigma, mode, dtype, device, tol)
    rng = xp.random.default_rng(rng, device)
    start = xp.asarray(rng.uniform(-1, 1, extent) if v0 is None else v0, dtype, device=device)
    pairs = eigenpairs(pencil, start.reshape(-1), k, size, which, tol, limit, rng)

    values, order = _eigenvalues(pairs.values, sigma, mode), np.flatnonzero(pairs.has_converged)
    has_failed = len(order) < k
    with_vectors = return_eigenvectors or has_failed
    if dtype.kind != "c" and (with_vectors or sigma is not None or which == "BE"):
        order = order[np.argsort(values[order], kind="stable")]
    elif not with_vectors:
        order = order[::-1]
    ours = xp.asarray(values[order], real_dtype(dtype), device=device)
    if has_failed:
        raise pairs.failure(ours, columns_of(pairs.rows, order))
    return (ours, columns_of(pairs.rows, order)) if with_vectors else ours
