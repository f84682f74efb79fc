"""The primitive for eigenproblems of real symmetric tridiagonal matrices."""

from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.linalg import spectral
from grilly._ops.linalg.stacks import flattened, unflattened
from grilly._ops.primitive import Outline, Result, primitive


def _rule(diagonal: Array, off_diagonal: Array, with_vectors: bool) -> Outline:
    """Ascending eigenvalues, and their vectors or None. A matrix that is not finite gives NaN."""
    size, dtype = diagonal.shape[-1], diagonal.dtype
    vectors = Result((*diagonal.shape, size), dtype) if with_vectors else None
    return Outline((Result(diagonal.shape, dtype), vectors), diagonal.size * (1 + size // 8))


def _on_host(diagonal: NDArray[Any], off_diagonal: NDArray[Any], with_vectors: bool) -> Any:
    finite: Any = np.isfinite(diagonal).all(-1) & np.isfinite(off_diagonal).all(-1)
    bands = [np.where(finite[..., None], band, 0) for band in (diagonal, off_diagonal)]
    found = scipy.linalg.eigh_tridiagonal(*bands, eigvals_only=not with_vectors)
    values, vectors = found if with_vectors else (found, None)
    values[~finite] = np.nan
    if vectors is not None:
        vectors[~finite] = np.nan
    return values, vectors


def _on_device(diagonal: Array, off_diagonal: Array, with_vectors: bool) -> tuple[Array, Any]:
    *batch_shape, size = diagonal.shape
    bands = _native.full(diagonal.device._context, (*batch_shape, 2, size), diagonal.dtype, 0)
    bands[..., 0, :] = diagonal
    bands[..., 1, :-1] = off_diagonal
    values, vectors = spectral.tridiagonal_eigh(flattened(bands), with_vectors)
    return unflattened(values, bands), None if vectors is None else unflattened(vectors, bands)


eigh_tridiagonal = primitive("eigh_tridiagonal", _rule, host=_on_host, device=_on_device)
