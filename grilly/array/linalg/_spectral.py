"""Eigenvalues, singular values, and what derives from them."""

from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import NDArray

from grilly import _host, _native
from grilly._native import Array
from grilly._ops.linalg import spectral as kernels
from grilly._runtime import _dtypes, _statistics, _views
from grilly._runtime._dtypes import DType, real_dtype
from grilly.array._common._arguments import ArrayLike, broadcast_shape
from grilly.array._common._conversion import as_array, as_arrays, cast
from grilly.array._common._function import function
from grilly.array._creation._matrices import eye, tri
from grilly.array._math._elementwise import isnan
from grilly.array._products._matmul import matmul
from grilly.array._sorting._searching import count_nonzero, where
from grilly.array._types._data_types import finfo
from grilly.array.linalg._operands import (
    as_matrices,
    as_square_matrices,
    flattened,
    floating_dtype,
    unflattened,
    working_dtype,
)


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def _takes_host(name: str, a: Array) -> bool:
    return _host.takes(name, a, elements=a.size * min(a.shape[1:]))


def _finished(x: Array, results: list[Array]) -> list[Array]:
    """C-ordered results with the batch shape and the precision of `x`. The first is real."""
    dtype = floating_dtype(x)
    return [
        _views.contiguous(unflattened(result, x.shape[:-2], dtype if at else real_dtype(dtype)))
        for at, result in enumerate(results)
    ]


def _host_eigh(a: NDArray[Any], with_vectors: bool) -> tuple[NDArray[Any], ...]:
    # Given what is not finite, LAPACK may fail, or return NaN, or return numbers.
    diagonals = np.diagonal(a, axis1=1, axis2=2).real
    finite = np.isfinite(np.tril(a, -1)).all(axis=(1, 2)) & np.isfinite(diagonals).all(axis=1)
    a = np.where(finite[:, None, None], a, 0)
    results = tuple(np.linalg.eigh(a)) if with_vectors else (np.linalg.eigvalsh(a),)
    for result in results:
        result[~finite] = np.nan
    return results


def _eigh(name: str, x: ArrayLike, triangle: str, with_vectors: bool) -> list[Array]:
    x = as_square_matrices(name, x)
    if triangle not in ("L", "U", "l", "u"):
        raise ValueError(f"{name}: UPLO must be 'L' or 'U', not {triangle!r}")
    a = flattened(x, working_dtype(x))
    if triangle in "Uu":
        a = kernels.adjoint(a)
    vectors: Array | None
    if a.size == 0:
        values = _views.allocate(a, a.shape[:2], real_dtype(a.dtype))
        vectors = _views.allocate(a, a.shape, a.dtype)
    elif _takes_host(name, a):
        return _finished(x, list(_host.call(_host_eigh, a, with_vectors)))
    else:
        values, vectors = kernels.eigh(a, with_vectors)
    return _finished(x, [values] if vectors is None else [values, vectors])


@function
def eigh(a: ArrayLike, UPLO: str = "L") -> EighResult:
    """The ascending eigenvalues of Hermitian matrices, and orthonormal eigenvectors as columns.

    Reads only the lower triangle, or the upper with `UPLO="U"`. Does not wait for the device: a
    matrix that is not finite gives NaN throughout, where NumPy sometimes raises.

    >>> eigh(asarray([[2.0, 0.0], [0.0, 1.0]])).eigenvalues.tolist()
    [1.0, 2.0]
    """
    return EighResult(*_eigh("eigh", a, UPLO, with_vectors=True))


@function
def eigvalsh(a: ArrayLike, UPLO: str = "L") -> Array:
    """The eigenvalues of `eigh` alone. Does not wait for the device."""
    return _eigh("eigvalsh", a, UPLO, with_vectors=False)[0]


def not_finite(name: str) -> LinAlgError:
    return LinAlgError(f"{name}: SVD did not converge, since a matrix holds NaN or infinity")


def _host_svd(
    name: str, a: NDArray[Any], with_vectors: bool, full: bool
) -> tuple[NDArray[Any], ...]:
    if not np.isfinite(a).all():
        raise not_finite(name)
    if not with_vectors:
        return (np.linalg.svdvals(a),)
    u, values, vh = np.linalg.svd(a, full_matrices=full)
    return values, u, vh


def _empty_svd(a: Array, full: bool) -> list[Array]:
    batch, rows, columns = a.shape
    count = min(rows, columns)
    shapes = ((rows, rows), (columns, columns)) if full else ((rows, count), (count, columns))
    bases = [
        _views.broadcast(eye(*shape, dtype=a.dtype, device=a.device), (batch, *shape))
        for shape in shapes
    ]
    values = _views.allocate(a, (batch, count), real_dtype(a.dtype))
    return [values, *(_native.convert(basis, a.dtype) for basis in bases)]


def _svd(
    name: str, x: Array, *, with_vectors: bool, full: bool = False, hermitian: bool = False
) -> list[Array]:
    """S, then perhaps U and Vh, with one batch axis and in the working precision."""
    a = flattened(as_square_matrices(name, x) if hermitian else x, working_dtype(x))
    if a.size == 0:
        return _empty_svd(a, full and with_vectors)
    if hermitian:
        a = kernels.from_lower_triangles(a, tri(a.shape[1], k=-1, dtype=bool, like=a))
    if _takes_host(name, a):
        return list(_host.call(_host_svd, name, a, with_vectors, full))
    is_wide = a.shape[1] < a.shape[2]
    tall = _views.transposed(a) if is_wide else a
    values, vectors = kernels.svd(tall, tall.shape[1 if full else 2] if with_vectors else 0)
    if isnan(values).any():
        raise not_finite(name)
    if vectors is None:
        return [values]
    u, vh = vectors
    return [values, _views.transposed(vh), _views.transposed(u)] if is_wide else [values, u, vh]


@overload
def svd(
    a: ArrayLike,
    full_matrices: bool = True,
    compute_uv: Literal[True] = True,
    hermitian: bool = False,
) -> SVDResult: ...
@overload
def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> SVDResult | Array: ...
@function
def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> SVDResult | Array:
    """U, S and Vh with `a = (U * S) @ Vh`, S descending, and U and Vh orthonormal at any rank.

    With `full_matrices` both are square. Without `compute_uv`, S alone comes back. `hermitian`
    reads only the lower triangle. Waits for the device, to raise LinAlgError if `a` is not finite.

    >>> svd(asarray([[0.0, 2.0], [1.0, 0.0]])).S.tolist()
    [2.0, 1.0]
    """
    a = as_matrices("svd", a)
    results = _svd("svd", a, with_vectors=compute_uv, full=full_matrices, hermitian=hermitian)
    values, *vectors = _finished(a, results)
    return SVDResult(vectors[0], values, vectors[1]) if compute_uv else values


@function
def svdvals(x: ArrayLike, /) -> Array:
    """The singular values in descending order. Waits for the device, as `svd` does."""
    x = as_matrices("svdvals", x)
    return _finished(x, _svd("svdvals", x, with_vectors=False))[0]


def _tolerance(name: str, x: Array, given: ArrayLike | None) -> Array | float:
    """A tolerance that broadcasts against the singular values, by default the relative one."""
    if given is None:
        return max(x.shape[-2:]) * float(finfo(floating_dtype(x)).eps)
    if isinstance(given, int | float):
        return float(given)
    _, tolerance = as_arrays(name, x, given)
    if tolerance.dtype.kind == "c":
        raise TypeError(f"{name}: the tolerance must be real, not {tolerance.dtype}")
    broadcast_shape(name, x.shape[:-2], tolerance.shape)
    return cast(tolerance, real_dtype(working_dtype(x)))[..., None]


@function
def pinv(
    a: ArrayLike,
    rcond: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> Array:
    """The pseudo-inverse. Waits for the device, as `svd` does.

    Singular values up to `rtol`, or `rcond`, times the largest count as zero. The default is the
    standard's, `max(rows, columns) * eps`, not NumPy's 1e-15.
    """
    a = as_matrices("pinv", a)
    if rcond is not None and rtol is not None:
        raise ValueError("pinv: give either rcond or rtol, not both")
    tolerance = _tolerance("pinv", a, rcond if rtol is None else rtol)
    values, u, vh = (
        unflattened(result, a.shape[:-2], result.dtype)
        for result in _svd("pinv", a, with_vectors=True, hermitian=hermitian)
    )
    inverses = where(values > values[..., :1] * tolerance, 1.0 / values, 0.0)
    return cast(
        matmul(kernels.adjoint(vh * inverses[..., None]), kernels.adjoint(u)), floating_dtype(a)
    )


@function
def matrix_rank(
    A: ArrayLike,
    tol: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> Array:
    """How many singular values exceed `tol`, or else `rtol` times the largest.

    `rtol` defaults to `max(rows, columns) * eps`. A vector has rank one unless it is zero. Waits
    for the device, as `svd` does.
    """
    A = as_array(A)
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank: give either tol or rtol, not both")
    if A.ndim < 2:
        return cast(A.any(), _dtypes.int64)
    tolerance = _tolerance("matrix_rank", A, rtol if tol is None else tol)
    values = _svd("matrix_rank", A, with_vectors=False, hermitian=hermitian)[0]
    values = unflattened(values, A.shape[:-2], values.dtype)
    threshold = values[..., :1] * tolerance if tol is None else tolerance
    return count_nonzero(values > threshold, axis=-1)


def _host_eig(a: NDArray[Any], dtype: DType, with_vectors: bool) -> tuple[NDArray[Any], ...]:
    a = a.astype(dtype, copy=False)
    results = np.linalg.eig(a) if with_vectors else (np.linalg.eigvals(a),)
    return tuple(result.astype(np.result_type(dtype, np.complex64)) for result in results)


def _eig(name: str, x: ArrayLike, with_vectors: bool) -> tuple[Array, ...]:
    x = as_square_matrices(name, x)
    _statistics.counted["host_eigenproblems"] += 1
    results: tuple[Array, ...] = _host.call(_host_eig, x, working_dtype(x), with_vectors)
    return results


@function
def eig(a: ArrayLike) -> EigResult:
    """The eigenvalues of square matrices, in no set order, and unit eigenvectors as columns.

    Both are complex, as the standard says, even where NumPy's are real. Waits for the device and
    calls LAPACK on the host, in strict mode too. Raises LinAlgError if `a` is not finite.
    """
    return EigResult(*_eig("eig", a, with_vectors=True))


@function
def eigvals(a: ArrayLike) -> Array:
    """The eigenvalues of `eig` alone. Waits for the device and calls LAPACK on the host."""
    return _eig("eigvals", a, with_vectors=False)[0]
