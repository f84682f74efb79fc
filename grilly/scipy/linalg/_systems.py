"""Dense systems and inverses, with SciPy's structures and its warning for ill-conditioning."""

import math
from typing import Any

from scipy.linalg import LinAlgWarning

import grilly.array as xp
from grilly import _native
from grilly._native import Array
from grilly._ops.linalg import factors, systems
from grilly._ops.linalg.for_scipy import banded, substitution
from grilly._ops.linalg.for_scipy.reports import NOT_FINITE, all_finite
from grilly._ops.linalg.stacks import (
    adjoint,
    from_lower_triangles,
    identities,
    in_triangle,
    numbers,
    triangles,
)
from grilly._runtime._warnings import warn
from grilly.array._common._arguments import broadcast_shape, common_dtype
from grilly.array._common._checked import checked
from grilly.scipy._function import function
from grilly.scipy.linalg._operands import (
    aligned,
    as_columns,
    check_square,
    floating,
    lapack_dtype,
    may_read,
    operands,
)
from grilly.scipy.linalg._overwriting import in_place_of
from grilly.scipy.linalg._triangular import solve_with_factor

_STRUCTURES: dict[str | None, str] = {
    None: "general",
    **dict.fromkeys(("gen", "general", "banded"), "general"),
    **dict.fromkeys(("sym", "symmetric"), "symmetric"),
    **dict.fromkeys(("her", "hermitian"), "hermitian"),
    **dict.fromkeys(("pos", "positive definite"), "definite"),
    "diagonal": "diagonal",
    "tridiagonal": "tridiagonal",
    "upper triangular": "upper triangular",
    "lower triangular": "lower triangular",
}
_PROBES = 2
# A probe sees less than this part of an inverse's norm about one time in twenty.
_PROBE_SHARE = 1 / 16


def _assumed(a: Array, structure: str, lower: bool) -> Array:
    """The matrices that SciPy takes these for."""
    match structure:
        case "general":
            return a
        case "diagonal" | "tridiagonal":
            rows = numbers(a, a.shape[-1])
            return xp.where(abs(rows[:, None] - rows) <= int(structure == "tridiagonal"), a, 0)
        case "upper triangular" | "lower triangular":
            return triangles(a, structure == "lower triangular")
        case "symmetric":
            half = a if lower else a.mT
            return xp.where(in_triangle(a, True), half, half.mT)
    return from_lower_triangles(a if lower else adjoint(a))


def _solved(a: Array, b: Array, structure: str, transposed: bool) -> Array:
    """Waits, and raises LinAlgError."""
    if structure == "definite":
        return solve_with_factor(*aligned("solve", a.dtype, factors.cholesky(a), b))
    a = a.mT if transposed else a
    if structure.endswith("triangular"):
        is_lower = (structure == "lower triangular") != transposed
        a, b = aligned("solve", a.dtype, a, b)
        return substitution.solve_triangular(a, b, is_lower, False, False)
    if not structure.endswith("diagonal") or a.shape[-1] == 1:
        return systems.solve(a, b)
    reach, size = int(structure == "tridiagonal"), a.shape[-1]
    columns = numbers(a, size)
    rows = (columns + numbers(a, 2 * reach + 1)[:, None] - reach).clip(0, size - 1)
    bands, b = aligned("solve", a.dtype, a[..., rows, columns], b)
    return banded.solve_banded(bands, b.mT, reach, False).mT


def _norms(a: Array) -> Array:
    return abs(a).sum(-2).max(-1)


def _probes(a: Array, b: Array) -> Array:
    """Columns of irregular numbers with a variance of about one, the same in each call."""
    rows = numbers(a, a.shape[-1])[:, None] + 1
    kinds = numbers(a, _PROBES) + 1
    probes = (((rows * rows * 389 + rows * 613) * kinds) % 1021).astype(a.dtype) / 300 - 1.7
    return xp.broadcast_to(probes, (*b.shape[:-1], _PROBES))


@_native.Function
def _solve_and_screen(
    a: Array, b: Array, structure: str, lower: bool, transposed: bool, check_finite: bool
) -> tuple[Array, Array]:
    """Also whether all is plainly well. A few more right-hand sides gauge the inverses' norms."""
    assumed = _assumed(a, structure, lower)
    x = _solved(assumed, xp.concat([b, _probes(a, b)], axis=-1), structure, transposed)
    conditions = _norms(assumed) * _norms(x[..., -_PROBES:])
    is_plain = (conditions < _PROBE_SHARE / float(xp.finfo(a.dtype).eps)).all()
    return x[..., :-_PROBES].copy(), is_plain & all_finite(a, b) if check_finite else is_plain


@_native.Function
def _invert(a: Array, structure: str, lower: bool) -> tuple[Array, Array, Array]:
    """Also the least reciprocal of a condition number, and whether all is well."""
    assumed = _assumed(a, structure, lower)
    x = _solved(assumed, identities(a, a.shape[-2:]), structure, False)
    rcond = (1 / (_norms(assumed) * _norms(x))).min()
    return x, rcond, (rcond >= float(xp.finfo(a.dtype).eps)) & all_finite(a)


def _complain(name: str, rcond: Array, check_finite: bool, *given: Array) -> None:
    if not all_finite(*given) and check_finite:
        raise ValueError(NOT_FINITE)
    # With finite input, only an overflow gives NaN.
    reciprocal = 0.0 if math.isnan(rcond) and all_finite(given[0]) else float(rcond)
    if reciprocal < float(xp.finfo(rcond.dtype).eps):
        warn(
            f"{name}: An ill-conditioned matrix detected, with rcond = {reciprocal}", LinAlgWarning
        )


@function
def solve(
    a: Any,
    b: Any,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
) -> Array:
    """The solution of `a @ x == b`. `assume_a` names a structure, and the rest of `a` is ignored.

    Waits. Raises LinAlgError if a matrix is singular, and gives a LinAlgWarning if it nearly is.
    """
    if assume_a not in _STRUCTURES:
        raise ValueError(f"solve: assume_a must be one of {list(_STRUCTURES)}, not {assume_a!r}")
    matrix, sides = operands("solve", a, b)
    dtype, structure = floating(common_dtype(matrix, sides)), _STRUCTURES[assume_a]
    matrix = xp.atleast_2d(matrix).astype(dtype, copy=False)
    sides = xp.atleast_1d(sides).astype(dtype, copy=False)
    check_square("solve", matrix)
    if transposed and dtype.kind == "c":
        raise NotImplementedError("solve: as in SciPy, a complex matrix cannot be transposed")
    if matrix.size == 1:
        # It divides right-hand sides of any length.
        shape = broadcast_shape(
            "solve", matrix.shape[: -1 if sides.ndim == 1 else None], sides.shape
        )
        columns, structure = sides.reshape(1, sides.size), "general"
    else:
        columns = as_columns("solve", sides, matrix.shape[-1])
        shape = broadcast_shape("solve", matrix.shape[:-2], columns.shape[:-2])
        shape += sides.shape[-2:]
    if 0 in shape:
        return xp.empty(shape, dtype, device=matrix.device)
    x, is_plain = _solve_and_screen(
        matrix, columns, structure, bool(lower), bool(transposed), bool(check_finite)
    )
    if not may_read():
        x = checked(x, all_finite(matrix, sides), ValueError(NOT_FINITE)) if check_finite else x
    elif not is_plain:
        _complain("solve", _invert(matrix, structure, bool(lower))[1], check_finite, matrix, sides)
    return in_place_of(b, overwrite_b, x.reshape(shape))


@function
def inv(
    a: Any,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: str | None = None,
    lower: bool = False,
) -> Array:
    """The inverse of each matrix. It takes structures, waits, raises and warns as `solve` does."""
    (matrix,) = operands("inv", a)
    check_square("inv", matrix)
    matrix = matrix.astype(lapack_dtype(matrix), copy=False)
    if matrix.size == 0:
        return xp.empty_like(matrix)
    x, rcond, is_plain = _invert(matrix, _STRUCTURES[assume_a], bool(lower))
    if not may_read():
        x = checked(x, all_finite(matrix), ValueError(NOT_FINITE)) if check_finite else x
    elif not is_plain:
        _complain("inv", rcond, check_finite, matrix)
    return in_place_of(a, overwrite_a, x)
