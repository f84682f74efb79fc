"""The primitives for eigenvalues and singular values."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.linalg import spectral
from grilly._ops.linalg.stacks import (
    adjoint,
    factoring_steps,
    flattened,
    identities,
    is_any,
    raising,
    unflattened,
)
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.product.product import batch_shape_of, product
from grilly._ops.reduce import reduce
from grilly._runtime import _dtypes, _statistics, _views
from grilly._runtime._dtypes import real_dtype

_NOT_FINITE = "SVD did not converge, since a matrix holds NaN or infinity"


def _steps(a: Array) -> int:
    return a.size * min(a.shape[-2:])


def _eigh_rule(a: Array, with_vectors: bool) -> Outline:
    """Ascending eigenvalues, and their vectors or None, from the lower triangles.

    A matrix that is not finite gives NaN throughout.
    """
    vectors = Result(a.shape, a.dtype) if with_vectors else None
    return Outline((Result(a.shape[:-1], real_dtype(a.dtype)), vectors), _steps(a))


def _eigh_on_host(a: NDArray[Any], with_vectors: bool) -> Any:
    if np.isfinite(a).all():
        return np.linalg.eigh(a) if with_vectors else (np.linalg.eigvalsh(a), None)
    # Given what is not finite, LAPACK may fail, or return NaN, or return numbers.
    read = np.where(np.eye(a.shape[-1], dtype=bool), a.real, np.tril(a))
    finite: Any = np.isfinite(read).all((-2, -1), keepdims=True)
    values, vectors = _eigh_on_host(np.where(finite, read, 0), with_vectors)
    values = np.where(finite[..., 0], values, np.nan)
    return values, np.where(finite, vectors, np.nan) if with_vectors else None


def _eigh_on_device(a: Array, with_vectors: bool) -> tuple[Array, Any]:
    values, vectors = spectral.eigh(flattened(a), with_vectors)
    return unflattened(values, a), None if vectors is None else unflattened(vectors, a)


eigh = primitive("eigh", _eigh_rule, host=_eigh_on_host, device=_eigh_on_device)


def _svd_shapes(a: Array, full: bool) -> list[tuple[int, ...]]:
    *batch_shape, rows, columns = a.shape
    count = min(rows, columns)
    ends = (rows, rows if full else count), (count,), (columns if full else count, columns)
    return [(*batch_shape, *end) for end in ends]


def _svd_rule(a: Array, with_vectors: bool, full: bool) -> Outline:
    """U, S and Vh, or None for U and Vh. Waits, and raises if a matrix is not finite."""
    u_shape, shape, vh_shape = _svd_shapes(a, full)
    u, vh = (Result(it, a.dtype) if with_vectors else None for it in (u_shape, vh_shape))
    return Outline((u, Result(shape, real_dtype(a.dtype)), vh), _steps(a))


def _check_finite(a: NDArray[Any]) -> None:
    if not np.isfinite(a).all():
        raise LinAlgError(_NOT_FINITE)


def _svd_on_host(a: NDArray[Any], with_vectors: bool, full: bool) -> Any:
    _check_finite(a)
    return np.linalg.svd(a, full) if with_vectors else (None, np.linalg.svdvals(a), None)


def _launch_svd(
    a: Array, with_vectors: bool, full: bool
) -> tuple[tuple[Any, Array, Any], Array | bool]:
    if a.size == 0:
        u_shape, shape, vh_shape = _svd_shapes(a, full)
        values = _views.allocate(a, shape, real_dtype(a.dtype))
        return (identities(a, u_shape), values, identities(a, vh_shape)), False
    is_wide = a.shape[-2] < a.shape[-1]
    tall = flattened(_views.transposed(a) if is_wide else a)
    values, vectors = spectral.svd(tall, tall.shape[1 if full else 2] if with_vectors else 0)
    u = vh = None
    if vectors is not None:
        in_order = map(_views.transposed, vectors[::-1]) if is_wide else vectors
        u, vh = (_views.contiguous(unflattened(basis, a)) for basis in in_order)
    return (u, unflattened(values, a), vh), is_any(OPERATIONS["isnan"](values))


svd = primitive("svd", _svd_rule, host=_svd_on_host, device=raising(_NOT_FINITE, _launch_svd))


def _pseudoinverse_rule(a: Array, tolerance: Array | float) -> Outline:
    """Singular values up to `tolerance` times the largest count as zero. Waits, as `svd` does.

    An array of tolerances ends with an axis of one, and its others broadcast with the batch.
    """
    batch_shape = batch_shape_of(a, tolerance[..., None] if type(tolerance) is Array else a)
    return Outline(Result((*batch_shape, a.shape[-1], a.shape[-2]), a.dtype), _steps(a))


def _pseudoinverse_on_host(a: NDArray[Any], tolerance: Any) -> Any:
    u, values, vh = _svd_on_host(a, True, False)
    inverses = np.where(values > values[..., :1] * tolerance, 1 / values, 0)
    return (vh * inverses[..., None]).conj().mT @ u.conj().mT


def _pseudoinverse_composed(a: Array, tolerance: Array | float) -> Array:
    where = OPERATIONS["where"]
    u, values, vh = svd(a, True, False)
    kept = values > values[..., :1] * tolerance
    # A value that is dropped must not be divided by, or its gradient would be NaN.
    inverses = where(kept, 1.0 / where(kept, values, 1.0), 0.0)
    return product(adjoint(vh * inverses[..., None]), adjoint(u))


pseudoinverse = primitive(
    "pseudoinverse",
    _pseudoinverse_rule,
    host=_pseudoinverse_on_host,
    composed=_pseudoinverse_composed,
)


def _least_squares_rule(a: Array, b: Array, cutoff: float) -> Outline:
    """The least X that minimises |A X - B|, and the rank and singular values of A.

    Both are matrices of one dtype. Values up to `cutoff` times the largest count as zero.
    """
    solution = Result((a.shape[1], b.shape[1]), a.dtype)
    values = Result((min(a.shape),), real_dtype(a.dtype))
    return Outline((solution, Result((), _dtypes.int32), values), factoring_steps(a, b.size))


def _least_squares_on_host(a: NDArray[Any], b: NDArray[Any], cutoff: float) -> Any:
    _check_finite(a)
    solution, _, rank, values = np.linalg.lstsq(a, b, cutoff)
    return solution, rank, values


def least_squares_of_stacks(a: Array, b: Array, cutoff: float) -> tuple[Array, Array, Array]:
    """`least_squares`, for stacks too."""
    where = OPERATIONS["where"]
    u, values, vh = svd(a, True, False)
    kept = values > values[..., :1] * cutoff
    weights = product(adjoint(u), b) / where(kept, values, 1)[..., None]
    if kept.size:
        rank = reduce("add", kept, (kept.ndim - 1,), False, _dtypes.int32)
    else:
        rank = _native.full(a.device._context, a.shape[:-2], _dtypes.int32, 0)
    return product(adjoint(vh), where(kept[..., None], weights, 0)), rank, values


least_squares = primitive(
    "least_squares",
    _least_squares_rule,
    host=_least_squares_on_host,
    composed=least_squares_of_stacks,
)


def _eig_rule(a: Array, with_vectors: bool) -> Outline:
    """Complex eigenvalues, and their vectors or None. There is no kernel: LAPACK always runs."""
    dtype = _dtypes.complex_dtype(a.dtype)
    vectors = Result(a.shape, dtype) if with_vectors else None
    return Outline((Result(a.shape[:-1], dtype), vectors), _steps(a))


def _eig_on_host(a: NDArray[Any], with_vectors: bool) -> Any:
    _statistics.counted["host_eigenproblems"] += 1
    return np.linalg.eig(a) if with_vectors else (np.linalg.eigvals(a), None)


@np.errstate(all="ignore")
def _eig_through_host(a: Array, with_vectors: bool) -> tuple[Array, Any]:
    def uploaded(result: NDArray[Any]) -> Array:
        data = result.astype(_dtypes.complex_dtype(a.dtype), order="C")
        return _native.adopt_host(a.device._context, data)

    values, vectors = _eig_on_host(_native.read_host(a), with_vectors)
    return uploaded(values), uploaded(vectors) if with_vectors else None


eig = primitive("eig", _eig_rule, host=_eig_on_host, device=_eig_through_host)
