"""Banded systems."""

import operator
from typing import Any

import numpy as np

import grilly.array as xp
from grilly._native import Array
from grilly._ops.linalg.for_scipy import banded
from grilly._runtime import _dtypes
from grilly.array._common._arguments import broadcast_shape
from grilly.scipy._function import function
from grilly.scipy.linalg._operands import (
    aligned,
    as_columns,
    check_matrices,
    floating,
    lapack_dtype,
    operands,
    shaped_like,
)
from grilly.scipy.linalg._overwriting import in_place_of


def _solve(lower: int, upper: int, bands: Array, columns: Array, check_finite: bool) -> Array:
    height, size = bands.shape[-2:]
    if min(lower, upper) < 0 or lower + upper + 1 != height:
        raise ValueError(
            f"solve_banded: ab has {height} rows, which does not fit {lower} lower and {upper} "
            "upper diagonals"
        )
    # Diagonals that lie outside the matrix are dropped.
    lower, above = (min(count, max(size - 1, 0)) for count in (lower, upper))
    bands = bands[..., upper - above : upper + lower + 1, :]
    return banded.solve_banded(bands, columns.mT, lower, check_finite).mT


def _solve_each(widths: Any, bands: Array, columns: Array, check_finite: bool) -> Array:
    """For arrays of widths, which broadcast with the batch."""
    shape = broadcast_shape("solve_banded", bands.shape[:-2], *map(np.shape, widths))
    lower, upper = (np.broadcast_to(xp.asnumpy(counts), shape) for counts in widths)
    bands, columns = (xp.broadcast_to(x, shape + x.shape[-2:]) for x in (bands, columns))
    x = xp.empty(columns.shape, columns.dtype, device=columns.device)
    for at in np.ndindex(shape):
        x[at] = _solve(int(lower[at]), int(upper[at]), bands[at], columns[at], check_finite)
    return x


@function
def solve_banded(
    l_and_u: tuple[Any, Any],
    ab: Any,
    b: Any,
    overwrite_ab: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """The solution of `a @ x == b`, where `ab[u + i - j, j] == a[i, j]`, with pivoting.

    `l_and_u` counts the lower and the upper diagonals. Waits, and raises LinAlgError if a matrix is
    singular.
    """
    name, (lower, upper) = "solve_banded", l_and_u
    bands, sides = operands(name, ab, b)
    check_matrices(name, bands)
    dtype = _dtypes.promote([floating(bands.dtype), floating(sides.dtype)])
    bands, columns = aligned(name, dtype, bands, as_columns(name, sides, bands.shape[-1]))
    if type(lower) is type(upper) is int or np.ndim(lower) == np.ndim(upper) == 0:
        x = _solve(operator.index(lower), operator.index(upper), bands, columns, bool(check_finite))
    else:
        x = _solve_each((lower, upper), bands, columns, bool(check_finite))
    return in_place_of(b, overwrite_b, shaped_like(x, sides))


@function
def solveh_banded(
    ab: Any,
    b: Any,
    overwrite_ab: bool = False,
    overwrite_b: bool = False,
    lower: bool = False,
    check_finite: bool = True,
) -> Array:
    """As `solve_banded`, for Hermitian matrices, from the diagonals of one triangle.

    Waits, and raises LinAlgError if a matrix is not positive definite.
    """
    name = "solveh_banded"
    bands, sides = operands(name, ab, b)
    check_matrices(name, bands)
    height, size = bands.shape[-2:]
    if height == 0 and size:
        raise ValueError(f"{name}: ab has no row for the main diagonal")
    dtype = lapack_dtype(bands, sides)
    bands, columns = aligned(name, dtype, bands, as_columns(name, sides, size))
    bands = bands[..., :size, :] if lower else bands[..., max(height - size, 0) :, :]
    x = banded.solve_definite_banded(bands, columns.mT, bool(lower), bool(check_finite)).mT
    return in_place_of(b, overwrite_b, shaped_like(x, sides))
