"""LU factors with LAPACK's pivots, and determinants."""

from typing import Any

from scipy.linalg import LinAlgWarning

import grilly.array as xp
from grilly._native import Array
from grilly._ops.linalg.for_scipy import elimination
from grilly._ops.linalg.stacks import diagonals, numbers, triangles
from grilly._runtime import _dtypes, _views
from grilly._runtime._warnings import warn
from grilly.array._common._arguments import broadcast_shape
from grilly.array._common._conversion import as_arrays
from grilly.array._common._function import Reduced
from grilly.scipy._conjugating import conjugated
from grilly.scipy._function import function
from grilly.scipy.linalg._operands import (
    aligned,
    as_columns,
    check_square,
    if_finite,
    lapack_dtype,
    matrices,
    may_read,
    operands,
    shaped_like,
)
from grilly.scipy.linalg._overwriting import in_place_of
from grilly.scipy.linalg._triangular import transposition


@function
def lu_factor(a: Any, overwrite_a: bool = False, check_finite: bool = True) -> tuple[Array, Array]:
    """What `lu_solve` takes: L and U in one matrix, and the row that each was exchanged with.

    Waits, to give a LinAlgWarning if a matrix is exactly singular.
    """
    packed, exchanges = elimination.lu_factor(matrices("lu_factor", a, check_finite))
    zeros = diagonals(packed) == 0
    if may_read() and zeros.any():
        number = int(zeros.argmax()) % zeros.shape[-1] + 1
        warn(f"Diagonal number {number} is exactly zero. Singular matrix.", LinAlgWarning)
    return in_place_of(a, overwrite_a, packed), exchanges


@function
def lu_solve(
    lu_and_piv: tuple[Any, Any],
    b: Any,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """The solution of `a @ x == b`, from `lu_factor(a)`. Does not wait."""
    name, (factors, piv) = "lu_solve", lu_and_piv
    packed, sides = operands(name, factors, b)
    _, exchanges = as_arrays(name, packed, piv)
    check_square(name, packed)
    size, mode = packed.shape[-1], transposition(name, trans)
    if exchanges.shape[-1:] != (size,):
        raise ValueError(f"{name}: pivots of shape {exchanges.shape} do not fit {size} rows")
    batch_shape = broadcast_shape(name, packed.shape[:-2], exchanges.shape[:-1], sides.shape[:-2])
    columns = if_finite(check_finite, as_columns(name, sides, size))
    packed = _views.broadcast(packed, (*batch_shape, size, size))
    packed, columns = aligned(name, lapack_dtype(packed, sides), packed, columns)
    exchanges = _views.broadcast(exchanges.astype(_dtypes.int32, copy=False), (*batch_shape, size))
    x = elimination.lu_solve(packed, exchanges, conjugated(columns, mode == 2), mode > 0)
    return in_place_of(b, overwrite_b, shaped_like(conjugated(x, mode == 2), sides))


@function
def lu(
    a: Any,
    permute_l: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    p_indices: bool = False,
) -> tuple[Array, ...]:
    """P, L and U with `P @ L @ U == a`, or with `permute_l`, `P @ L` and U. Does not wait.

    With `p_indices`, P is the indices for which `L[P] @ U == a`.
    """
    packed, exchanges = elimination.lu_factor(matrices("lu", a, check_finite))
    rows, inner = packed.shape[-2], exchanges.shape[-1]
    lower, upper = (
        triangles(packed[..., :inner], True, True),
        triangles(packed[..., :inner, :], False),
    )
    order = elimination.permutation(exchanges, rows, True) if packed.size else exchanges[..., :0]
    if permute_l:
        return elimination.rows_in_order(lower, order) if packed.size else lower, upper
    if p_indices:
        return order, lower, upper
    ones = order[..., None] == numbers(packed, order.shape[-1])
    return ones.astype(_dtypes.real_dtype(packed.dtype)), lower, upper


@function
def det(a: Any, overwrite_a: bool = False, check_finite: bool = True) -> Reduced:
    """The determinant of each matrix, in at least the default precision. Does not wait."""
    matrix = matrices("det", a, False)
    check_square("det", matrix)
    dtype = _dtypes.promote([matrix.dtype, _dtypes.default_float()])
    if matrix.size == 0:
        return xp.ones(matrix.shape[:-2], dtype, device=matrix.device)
    return elimination.determinant(if_finite(check_finite, matrix), dtype)
