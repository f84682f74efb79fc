"""`svds`, from the eigenvectors of the smaller of the two Gram matrices."""

import math
from typing import Any

import numpy as np

import grilly.array as xp
from grilly._runtime._warnings import warn
from grilly.scipy._conjugating import conjugated
from grilly.scipy._function import function
from grilly.scipy.sparse.linalg._eigenpairs import Pairs, basis_size, eigenpairs
from grilly.scipy.sparse.linalg._lanczos import Pencil
from grilly.scipy.sparse.linalg._maps import (
    Map,
    belongs_to_scipy,
    device_of,
    inexact,
    numpys_generator,
    with_scipys,
)
from grilly.scipy.sparse.linalg._operator import aslinearoperator

_SOLVERS = ("arpack", "lobpcg", "propack")
# SciPy's LOBPCG needs so many dimensions for each vector.
_BLOCK_ROOM = 5


def _require(holds: Any, message: str) -> None:
    if not holds:
        raise ValueError(f"svds: {message}")


def _check(A: Any, k: Any, ncv: Any, tol: Any, v0: Any, maxiter: Any, solver: str) -> None:
    _require(np.issubdtype(A.dtype, np.number), "`A` must be of numeric data type.")
    _require(math.prod(A.shape), "`A` must not be empty.")
    _require(len(A.shape) == 2, f"Only 2-D input is supported, and not {A.shape}")
    least, is_propack = min(A.shape), solver == "propack"
    is_fit = int(k) == k and 0 < k < least + is_propack
    _require(is_fit, f"`k` must be an integer satisfying `0 < k < min(A.shape)`, unlike {k}")
    is_fit = solver != "arpack" or ncv is None or (int(ncv) == ncv and k < ncv < least)
    _require(is_fit, f"`ncv` must be an integer satisfying `k < ncv < min(A.shape)`, unlike {ncv}")
    _require(
        not tol < 0 and math.isfinite(tol), "`tol` must be a non-negative floating point value."
    )
    if v0 is not None:
        _require(v0.dtype.kind in "fc", "`v0` must be of floating or complex floating data type.")
        shape = (A.shape[0] if is_propack else least,)
        _require(v0.shape == shape, f"`v0` must have shape {shape}, and not {v0.shape}")
    is_fit = maxiter is None or (int(maxiter) == maxiter and maxiter > 0)
    _require(is_fit, "`maxiter` must be a positive integer.")


def _report_failure(pairs: Pairs, solver: str) -> None:
    """As SciPy's solver of that name does."""
    found = np.flatnonzero(pairs.has_converged)
    if solver == "arpack":
        raise pairs.failure(xp.asarray(pairs.values[found]), pairs.rows[found].T)
    if solver == "propack":
        wanted = f"k={len(pairs.values)} singular triplets"
        raise np.linalg.LinAlgError(f"{wanted} did not converge within {pairs.cycles} iterations")
    warn(f"Exited at iteration {pairs.cycles}, with {len(found)} vectors converged", UserWarning)


@function
def svds(
    A: Any,
    k: int = 6,
    ncv: int | None = None,
    tol: float = 0,
    which: str = "LM",
    v0: Any = None,
    maxiter: int | None = None,
    return_singular_vectors: bool | str = True,
    solver: str = "arpack",
    rng: Any = None,
    options: Any = None,
    *,
    random_state: Any = None,
) -> Any:
    """`u, s, vh` for the `k` largest or smallest singular values, which ascend. Waits as `eigsh`.

    On a device every `solver` is the same method.
    """
    if rng is not None and random_state is not None:
        raise TypeError("svds: got multiple values for `rng`, whose old name is `random_state`")
    device, wanted = device_of(A, v0), return_singular_vectors
    if belongs_to_scipy(device, A):
        seed = numpys_generator(random_state if rng is None else rng)
        seeded = {} if seed is None else {"random_state" if rng is None else "rng": seed}
        return with_scipys(
            "svds", device, A, k, ncv, tol, which, v0, maxiter, wanted, solver, **seeded
        )
    solver, which = str(solver).lower(), str(which).upper()
    _require(solver in _SOLVERS, f"solver must be one of {_SOLVERS}")
    A, v0 = (
        aslinearoperator(A),
        None if v0 is None else xp.atleast_1d(xp.asarray(v0, device=device)),
    )
    _check(A, k, ncv, tol, v0, maxiter, solver)
    _require(which in ("LM", "SM"), "`which` must be in ('LM', 'SM')")
    choices = (True, False, "u", "vh")
    _require(wanted in choices, f"`return_singular_vectors` must be in {choices}")

    k, extent, dtype, is_wide = int(k), min(A.shape), inexact(A.dtype), A.shape[0] < A.shape[1]
    there, back = Map(A, dtype, adjoint=is_wide), Map(A, dtype, adjoint=not is_wide)
    size = basis_size(k, extent, ncv if solver == "arpack" else None)
    if solver == "lobpcg" and extent < _BLOCK_ROOM * k:
        warn(f"The problem size {extent} is small for k={k}, so it is solved whole", UserWarning)
        size = extent
    if rng is None:
        rng = int(xp.random.randint(2**31)) if random_state is None else random_state
    rng = xp.random.default_rng(rng, device)
    start = xp.asarray(rng.uniform(-1, 1, extent) if v0 is None else v0, dtype, "C", device=device)
    start = start if start.size == extent else back(start)
    limit = 10 * extent if maxiter is None else int(maxiter)
    gram = Pencil(lambda x: back(there(x)))
    pairs = eigenpairs(gram, start, k, size, which, float(tol) ** 2, limit, rng)
    if not pairs.has_converged.all():
        _report_failure(pairs, solver)

    # The images give the singular values without the loss that squaring them brings.
    near = pairs.rows.T
    images = xp.stack([there(row).copy() for row in pairs.rows], axis=1)
    if not wanted:
        return xp.linalg.svd(images, compute_uv=False)[::-1]
    far, values, turn = xp.linalg.svd(images, full_matrices=False)
    far, near = far[:, ::-1], near @ conjugated(turn[::-1].T)
    u, v = (near, far) if is_wide else (far, near)
    return None if wanted == "vh" else u, values[::-1], None if wanted == "u" else conjugated(v.T)
