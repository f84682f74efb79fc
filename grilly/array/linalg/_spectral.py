"""Eigenvalues, singular values, and what derives from them."""

from typing import Literal, overload

from grilly._native import Array
from grilly._ops.linalg import spectra
from grilly._ops.linalg.stacks import adjoint, from_lower_triangles
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import real_dtype
from grilly.array._common._arguments import ArrayLike, broadcast_shape
from grilly.array._common._conversion import as_arrays, cast
from grilly.array._common._function import Operand, function
from grilly.array._sorting._searching import count_nonzero
from grilly.array._types._limits import finfo
from grilly.array.linalg._operands import (
    check_matrices,
    check_square,
    finished,
    floating_dtype,
    working,
    working_dtype,
)
from grilly.array.linalg._results import EighResult, EigResult, SVDResult


def _eigh(name: str, x: Array, triangle: str, with_vectors: bool) -> list[Array]:
    check_square(name, x)
    if triangle not in ("L", "U", "l", "u"):
        raise ValueError(f"{name}: UPLO must be 'L' or 'U', not {triangle!r}")
    a = adjoint(working(x)) if triangle in "Uu" else working(x)
    return [finished(result, x) for result in spectra.eigh(a, with_vectors) if result is not None]


@function
def eigh(a: Operand, UPLO: str = "L") -> EighResult:
    """The ascending eigenvalues of Hermitian matrices, and orthonormal eigenvectors as columns.

    Reads only the lower triangle, or the upper with `UPLO="U"`. Does not wait for the device: a
    matrix that is not finite gives NaN throughout, where NumPy sometimes raises.

    >>> eigh(asarray([[2.0, 0.0], [0.0, 1.0]])).eigenvalues.tolist()
    [1.0, 2.0]
    """
    return EighResult(*_eigh("eigh", a, UPLO, with_vectors=True))


@function
def eigvalsh(a: Operand, UPLO: str = "L") -> Array:
    """The eigenvalues of `eigh` alone. Does not wait for the device."""
    return _eigh("eigvalsh", a, UPLO, with_vectors=False)[0]


def _operand(name: str, x: Array, hermitian: bool) -> Array:
    """The matrices whose singular values are wanted, in the working precision."""
    (check_square if hermitian else check_matrices)(name, x)
    return from_lower_triangles(working(x)) if hermitian else working(x)


@overload
def svd(
    a: Operand,
    full_matrices: bool = True,
    compute_uv: Literal[True] = True,
    hermitian: bool = False,
) -> SVDResult: ...
@overload
def svd(
    a: Operand, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> SVDResult | Array: ...
@function
def svd(
    a: Operand, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> SVDResult | Array:
    """U, S and Vh with `a = (U * S) @ Vh`, S descending, and U and Vh orthonormal at any rank.

    With `full_matrices` both are square. Without `compute_uv`, S alone comes back. `hermitian`
    reads only the lower triangle. Waits for the device, to raise LinAlgError if `a` is not finite.

    >>> svd(asarray([[0.0, 2.0], [1.0, 0.0]])).S.tolist()
    [2.0, 1.0]
    """
    u, values, vh = spectra.svd(
        _operand("svd", a, hermitian), bool(compute_uv), bool(full_matrices)
    )
    if not compute_uv:
        return finished(values, a)
    return SVDResult(finished(u, a), finished(values, a), finished(vh, a))


@function
def svdvals(x: Operand, /) -> Array:
    """The singular values in descending order. Waits for the device, as `svd` does."""
    return finished(spectra.svd(_operand("svdvals", x, False), False, False)[1], x)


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
    a: Operand,
    rcond: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> Array:
    """The pseudo-inverse. Waits for the device, as `svd` does.

    Singular values up to `rtol`, or `rcond`, times the largest count as zero. The default is the
    standard's, `max(rows, columns) * eps`, not NumPy's 1e-15.
    """
    check_matrices("pinv", a)
    if rcond is not None and rtol is not None:
        raise ValueError("pinv: give either rcond or rtol, not both")
    tolerance = _tolerance("pinv", a, rcond if rtol is None else rtol)
    return finished(spectra.pseudoinverse(_operand("pinv", a, hermitian), tolerance), a)


@function
def matrix_rank(
    A: Operand,
    tol: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> Array:
    """How many singular values exceed `tol`, or else `rtol` times the largest.

    `rtol` defaults to `max(rows, columns) * eps`. A vector has rank one unless it is zero. Waits
    for the device, as `svd` does.
    """
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank: give either tol or rtol, not both")
    if A.ndim < 2:
        return cast(A.any(), _dtypes.int64)
    tolerance = _tolerance("matrix_rank", A, rtol if tol is None else tol)
    values = spectra.svd(_operand("matrix_rank", A, hermitian), False, False)[1]
    threshold = values[..., :1] * tolerance if tol is None else tolerance
    return count_nonzero(values > threshold, axis=-1)


@function
def eig(a: Operand) -> EigResult:
    """The eigenvalues of square matrices, in no set order, and unit eigenvectors as columns.

    Both are complex, as the standard says, even where NumPy's are real. Waits for the device and
    calls LAPACK on the host, in strict mode too. Raises LinAlgError if `a` is not finite.
    """
    check_square("eig", a)
    return EigResult(*spectra.eig(working(a), True))


@function
def eigvals(a: Operand) -> Array:
    """The eigenvalues of `eig` alone. Waits for the device and calls LAPACK on the host."""
    check_square("eigvals", a)
    return spectra.eig(working(a), False)[0]
