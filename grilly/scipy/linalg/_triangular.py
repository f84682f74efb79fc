"""Triangular systems, and Cholesky's factors."""

from typing import Any

import numpy as np

import grilly.array as xp
from grilly import _native
from grilly._native import Array
from grilly._ops.linalg import factors
from grilly._ops.linalg.for_scipy import substitution
from grilly._ops.linalg.stacks import adjoint, in_triangle
from grilly.scipy._conjugating import conjugated
from grilly.scipy._function import function
from grilly.scipy.linalg._operands import (
    aligned,
    as_columns,
    check_square,
    if_finite,
    lapack_dtype,
    operands,
    shaped_like,
)
from grilly.scipy.linalg._overwriting import in_place_of

_TRANSPOSITIONS = {0: 0, 1: 1, 2: 2, "N": 0, "T": 1, "C": 2}


def transposition(name: str, trans: Any) -> int:
    """0 for the matrix, 1 for its transpose, and 2 for its conjugate transpose."""
    if trans not in _TRANSPOSITIONS:
        raise ValueError(f"{name}: trans must be one of {list(_TRANSPOSITIONS)}, not {trans!r}")
    return _TRANSPOSITIONS[trans]


@function
def solve_triangular(
    a: Any,
    b: Any,
    trans: Any = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """The solution of `a @ x == b`, from one triangle of `a`.

    Waits for its checks, but not for the solution. Raises LinAlgError if the diagonal holds a zero.
    """
    name = "solve_triangular"
    matrix, sides = operands(name, a, b)
    check_square(name, matrix)
    mode, dtype = transposition(name, trans), lapack_dtype(matrix, sides)
    matrix, columns = aligned(name, dtype, matrix, as_columns(name, sides, matrix.shape[-1]))
    x = substitution.solve_triangular(
        matrix.mT if mode else matrix,
        conjugated(columns, mode == 2),
        bool(lower) != bool(mode),
        bool(unit_diagonal),
        bool(check_finite),
    )
    return in_place_of(b, overwrite_b, shaped_like(conjugated(x, mode == 2), sides))


def _factored(name: str, a: Any, lower: bool, check_finite: bool) -> tuple[Array, Array]:
    """The matrices, and their factors."""
    matrix = xp.atleast_2d(*operands(name, a))
    check_square(name, matrix)
    matrix = if_finite(check_finite, matrix.astype(lapack_dtype(matrix), copy=False))
    return matrix, factors.cholesky(matrix) if lower else factors.cholesky(matrix.mT).mT


@function
def cholesky(
    a: Any, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> Array:
    """The upper triangular U with `conj(U.mT) @ U == a`, or with `lower` its conjugate transpose.

    Reads only that triangle. Waits, and raises LinAlgError if `a` is not positive definite.
    """
    return in_place_of(a, overwrite_a, _factored("cholesky", a, lower, check_finite)[1], "CF")


@function
def cho_factor(
    a: Any, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, Any]:
    """What `cho_solve` takes: `cholesky`, beside the other triangle of `a`, and `lower`. Waits."""
    matrix, factor = _factored("cho_factor", a, lower, check_finite)
    factor = in_place_of(a, overwrite_a, xp.where(in_triangle(matrix, lower), factor, matrix), "CF")
    if matrix.ndim == 2:
        return factor, lower
    _native.note_escape()  # or a plan would give the same array of NumPy's each time
    return factor, np.full(matrix.shape[:-2], lower)


def solve_with_factor(lower_factor: Array, b: Array) -> Array:
    """For `lower_factor @ adjoint(lower_factor)`. Conjugates `b`, since that is usually smaller."""
    halfway = conjugated(substitution.substitute(lower_factor, b, True, False))
    return conjugated(substitution.substitute(lower_factor.mT, halfway, False, False))


@function
def cho_solve(
    c_and_lower: tuple[Any, Any], b: Any, overwrite_b: bool = False, check_finite: bool = True
) -> Array:
    """The solution of `a @ x == b`, from `cho_factor(a)`. Does not wait."""
    c, lower = c_and_lower
    factor, sides = operands("cho_solve", c, b)
    check_square("cho_solve", factor)
    columns = if_finite(check_finite, as_columns("cho_solve", sides, factor.shape[-1]), factor)
    factor, columns = aligned("cho_solve", lapack_dtype(factor, sides), factor, columns)
    is_lower = lower.any() if hasattr(lower, "any") else lower
    x = solve_with_factor(factor if is_lower else adjoint(factor), columns)
    return in_place_of(b, overwrite_b, shaped_like(x, sides))
