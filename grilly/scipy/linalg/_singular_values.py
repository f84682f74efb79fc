"""The singular value decomposition, and what derives from it."""

import math
from typing import Any

import grilly.array as xp
from grilly import _native
from grilly._native import Array
from grilly._ops.linalg import spectra
from grilly._ops.linalg.stacks import adjoint
from grilly.array._common._arguments import common_dtype
from grilly.scipy._function import function
from grilly.scipy.linalg._operands import (
    SINCE_1_18,
    aligned,
    as_columns,
    check_matrices,
    floating,
    if_finite,
    lapack_dtype,
    matrices,
    operands,
    shaped_like,
)
from grilly.scipy.linalg._overwriting import in_place_of


def epsilon(x: Array) -> float:
    return float(xp.finfo(x.dtype).eps)


def common_count(name: str, chosen: Array) -> int:
    """How many are chosen along the last axis, which must be the same throughout. Waits."""
    counts = set(chosen.sum(-1).reshape(-1).tolist())
    if len(counts) > 1:
        raise ValueError(f"{name}: the results for a stack differ in size, {sorted(counts)}")
    return int(counts.pop()) if counts else 0


def _check_driver(name: str, lapack_driver: Any) -> None:
    if not isinstance(lapack_driver, str):
        raise TypeError(f"{name}: lapack_driver must be a string, not {lapack_driver!r}")
    if lapack_driver not in ("gesdd", "gesvd"):
        raise ValueError(f"{name}: lapack_driver is 'gesdd' or 'gesvd', not {lapack_driver!r}")


@function
def svd(
    a: Any,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
) -> Any:
    """U, the singular values and Vh, or the values alone, as `grilly.array.linalg.svd`. Waits."""
    _check_driver("svd", lapack_driver)
    matrix = matrices("svd", a, check_finite)
    u, values, vh = spectra.svd(matrix, bool(compute_uv), bool(full_matrices))
    return (u, values, vh) if compute_uv else values


@function
def svdvals(a: Any, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    """The singular values in descending order. Waits."""
    return spectra.svd(matrices("svdvals", a, check_finite), False, False)[1]


@function
def diagsvd(s: Any, M: int, N: int) -> Array:
    """The matrix of `M` rows and `N` columns with `s` on its diagonal."""
    (values,) = operands("diagsvd", s)
    if values.shape[-1:] != (min(M, N),):
        raise ValueError(f"diagsvd: needs {min(M, N)} values, not shape {values.shape}")
    is_diagonal = xp.eye(M, N, dtype=bool, device=values.device)
    spread = values[..., None] if M < N else values[..., None, :]
    zero = xp.zeros((), values.dtype, device=values.device)
    matrix: Array = xp.where(is_diagonal, spread, zero)
    return matrix


def _rank(name: str, a: Array, values: Array, rcond: float | None) -> int:
    ratio = epsilon(a) * max(a.shape[-2:]) if rcond is None else rcond
    return common_count(name, values > values[..., :1] * ratio)


@function
def orth(A: Any, rcond: float | None = None) -> Array:
    """Orthonormal columns that span those of `A`. Waits."""
    matrix = matrices("orth", A, True)
    u, values, _ = spectra.svd(matrix, True, False)
    basis: Array = u[..., : _rank("orth", matrix, values, rcond)]
    return basis


@function
def null_space(
    A: Any,
    rcond: float | None = None,
    *,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
) -> Array:
    """Orthonormal columns that span the solutions of `A @ x == 0`. Waits."""
    _check_driver("null_space", lapack_driver)
    matrix = matrices("null_space", A, check_finite)
    _, values, vh = spectra.svd(matrix, True, matrix.shape[-2] < matrix.shape[-1])
    return adjoint(vh[..., _rank("null_space", matrix, values, rcond) :, :])


def inverted(
    name: str, a: Array, factors: tuple[Array, ...], atol: Any, rtol: Any, return_rank: bool
) -> Any:
    """The pseudo-inverse of `a`, which is `(u * values) @ vh` for unitary factors."""
    u, values, vh = factors
    absolute = 0.0 if atol is None else float(atol)
    relative = max(a.shape[-2:]) * epsilon(a) if rtol is None else float(rtol)
    if absolute < 0 or relative < 0:
        raise ValueError(f"{name}: atol and rtol must not be negative, got {atol} and {rtol}")
    kept = abs(values) > absolute + relative * abs(values).max(-1, keepdims=True, initial=0)
    result = adjoint(vh * xp.where(kept, 1 / xp.where(kept, values, 1), 0)[..., None]) @ adjoint(u)
    return (result, kept.sum(-1)) if return_rank else result


@function
def pinv(
    a: Any,
    *,
    atol: float | None = None,
    rtol: float | None = None,
    return_rank: bool = False,
    check_finite: bool = True,
) -> Any:
    """The pseudo-inverse. Singular values up to `atol + rtol * largest` count as zero. Waits."""
    matrix = matrices("pinv", a, check_finite)
    return inverted("pinv", matrix, spectra.svd(matrix, True, False), atol, rtol, return_rank)


def _residuals(a: Array, b: Array, x: Array, rank: Array) -> Array | None:
    """The sums of squares for tall matrices, or None where SciPy gives an empty array."""
    rows, columns = a.shape[-2:]
    if rows <= columns or not (SINCE_1_18 or (rank == columns).all()):
        return None
    sums = xp.where((rank == columns)[..., None], (abs(b - a @ x) ** 2).sum(-2), math.nan)
    return sums.astype(a.dtype) if SINCE_1_18 else sums


@function
def lstsq(
    a: Any,
    b: Any,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: str | None = None,
) -> tuple[Array, Array, Array, Array | None]:
    """The least `x` that minimises `|a @ x - b|`, the residuals, the rank and the singular values.

    Those up to `cond` times the largest count as zero, whichever driver is named. Waits.
    """
    if lapack_driver not in (None, "gelsd", "gelss", "gelsy"):
        raise ValueError(f"lstsq: there is no LAPACK driver {lapack_driver!r}")
    matrix, sides = operands("lstsq", a, b)
    check_matrices("lstsq", matrix)
    sides = xp.atleast_1d(sides)
    dtype = floating(common_dtype(matrix, sides)) if SINCE_1_18 else lapack_dtype(matrix, sides)
    columns = as_columns("lstsq", sides, matrix.shape[-2])
    matrix, columns = aligned("lstsq", dtype, if_finite(check_finite, matrix, sides), columns)
    cutoff = float(cond) if cond is not None and 0 <= cond < 1 else epsilon(matrix)
    solver = spectra.least_squares if matrix.ndim == 2 else spectra.least_squares_of_stacks
    x, rank, values = solver(matrix, columns, cutoff)
    has_values = lapack_driver != "gelsy"
    sums = _residuals(matrix, columns, x, rank) if has_values else None
    if sums is None:
        residuals = xp.empty((*matrix.shape[:-2], 0), dtype, device=matrix.device)
    else:
        residuals = _native.as_scalar(shaped_like(sums, sides))
    x = in_place_of(b, overwrite_b and SINCE_1_18, shaped_like(x, sides))
    return x, residuals, _native.as_scalar(rank.astype("int64")), values if has_values else None


vars(lstsq)["default_lapack_driver"] = "gelsd"


@function
def polar(a: Any, side: str = "right") -> tuple[Array, Array]:
    """A unitary U and a semidefinite P with `U @ P == a`, or on the left `P @ U == a`. Waits."""
    if side not in ("right", "left"):
        raise ValueError(f"polar: side is 'right' or 'left', not {side!r}")
    u, values, vh = spectra.svd(matrices("polar", a, True), True, False)
    basis = adjoint(vh) if side == "right" else u
    return u @ vh, (basis * values[..., None, :]) @ adjoint(basis)


@function
def orthogonal_procrustes(A: Any, B: Any, check_finite: bool = True) -> tuple[Array, Array]:
    """The unitary R that brings `A @ R` nearest to `B`, and the sum of singular values. Waits."""
    name = "orthogonal_procrustes"
    source, target = operands(name, A, B)
    check_matrices(name, source)
    if source.shape[-2:] != target.shape[-2:]:
        raise ValueError(f"{name}: the shapes differ, {source.shape} and {target.shape}")
    overlap = adjoint(if_finite(check_finite, source, target)) @ target
    u, values, vh = spectra.svd(overlap.astype(lapack_dtype(overlap), copy=False), True, False)
    return u @ vh, values.sum(-1)
