"""The primitives for LU factors in LAPACK's form."""

from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.shader import workgroups_for
from grilly._native import Array
from grilly._ops.indexing.gather import gather_along
from grilly._ops.linalg import lu, systems
from grilly._ops.linalg.for_scipy.substitution import substitute, substitution_outline
from grilly._ops.linalg.stacks import factoring_steps, flattened, unflattened
from grilly._ops.pieces import long_shader, work_in
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType

# The host makes them one by one, in Python.
_STEPS_PER_EXCHANGE = 64


def _factor_rule(a: Array) -> Outline:
    """L and U in one matrix, and the row that each was exchanged with. Does not wait."""
    exchanges = Result((*a.shape[:-2], min(a.shape[-2:])), _dtypes.int32)
    return Outline((Result(a.shape, a.dtype), exchanges), factoring_steps(a))


def _factor_on_host(a: NDArray[Any]) -> Any:
    getrf = scipy.linalg.get_lapack_funcs("getrf", dtype=a.dtype)
    packed = np.empty(a.shape, a.dtype)
    exchanges = np.empty((*a.shape[:-2], min(a.shape[-2:])), np.int32)
    for at in np.ndindex(a.shape[:-2]):
        packed[at], exchanges[at], _ = getrf(a[at])
    return packed, exchanges


def _factor_on_device(a: Array) -> tuple[Array, Array]:
    packed, _, exchanges = lu.factor(flattened(a), min(a.shape[-2:]))
    return unflattened(packed, a), unflattened(exchanges, a)


lu_factor = primitive("lu_factor", _factor_rule, host=_factor_on_host, device=_factor_on_device)


def _permutation_rule(exchanges: Array, rows: int, inverse: bool) -> Outline:
    """Where these exchanges, of int32 and not empty, take each row from; or with `inverse`, to."""
    result = Result((*exchanges.shape[:-1], rows), _dtypes.int32)
    return Outline(result, exchanges.size * _STEPS_PER_EXCHANGE)


def _check_exchanges(exchanges: NDArray[Any], rows: int) -> None:
    if exchanges.min() < 0 or exchanges.max() >= rows:
        raise IndexError(f"a pivot index is out of bounds for a matrix of {rows} rows")


def _permutation_on_host(exchanges: NDArray[Any], rows: int, inverse: bool) -> Any:
    _check_exchanges(exchanges, rows)
    orders = []
    for others in exchanges.reshape(-1, exchanges.shape[-1]).tolist():
        order = list(range(rows))
        for row, other in enumerate(others):
            order[row], order[other] = order[other], order[row]
        orders.append(order)
    return np.reshape(np.argsort(orders) if inverse else orders, (*exchanges.shape[:-1], rows))


def _permutation_on_device(exchanges: Array, rows: int, inverse: bool) -> Array:
    *batch_shape, turns = exchanges.shape
    result = _views.allocate(exchanges, (*batch_shape, rows), _dtypes.int32)
    long_shader("linalg/permutation.comp", work_in(result.dtype, result.size * turns)).launch(
        workgroups_for(result.size),
        exchanges=_views.contiguous(exchanges),
        result=result,
        count=result.size,
        rows=rows,
        turns=turns,
        inverse=int(inverse),
    )
    return result


permutation = primitive(
    "permutation", _permutation_rule, host=_permutation_on_host, device=_permutation_on_device
)


def rows_in_order(x: Array, order: Array) -> Array:
    return gather_along(x, _views.broadcast(order[..., None], x.shape), x.ndim - 2)


def _solve_rule(packed: Array, exchanges: Array, b: Array, transposed: bool) -> Outline:
    """The solutions for the matrices with these factors, or for their transposes."""
    return substitution_outline(b)


def _solve_on_host(
    packed: NDArray[Any], exchanges: NDArray[Any], b: NDArray[Any], transposed: bool
) -> Any:
    _check_exchanges(exchanges, b.shape[-2])
    # SciPy counts the exchanges from one in place, and back again.
    return scipy.linalg.lu_solve((packed, exchanges.copy()), b, int(transposed), False, False)


def _solve_composed(packed: Array, exchanges: Array, b: Array, transposed: bool) -> Array:
    order = permutation(exchanges, b.shape[-2], transposed)
    if transposed:
        halfway = substitute(packed.mT, b, True, False)
        return rows_in_order(substitute(packed.mT, halfway, False, True), order)
    return substitute(packed, substitute(packed, rows_in_order(b, order), True, True), False, False)


lu_solve = primitive("lu_solve", _solve_rule, host=_solve_on_host, composed=_solve_composed)


def _determinant_rule(a: Array, dtype: DType) -> Outline:
    """The determinants of matrices that are not empty, with the pivots multiplied in `dtype`."""
    return Outline(Result(a.shape[:-2], dtype), factoring_steps(a))


def _determinant_on_host(a: NDArray[Any], dtype: DType) -> Any:
    packed, exchanges = _factor_on_host(a)
    pivots = packed.diagonal(0, -2, -1)
    return np.where(exchanges == np.arange(a.shape[-1]), pivots, -pivots).prod(-1, dtype)


def _determinant_on_device(a: Array, dtype: DType) -> Array:
    matrices = flattened(a)
    _, pivots = lu.solve(matrices, matrices[:, :, :0])
    return unflattened(_native.convert(pivots, dtype).prod(1), a)


def _determinant_composed(a: Array, dtype: DType) -> Array:
    return systems.det(a.astype(dtype))


determinant = primitive(
    "determinant",
    _determinant_rule,
    host=_determinant_on_host,
    device=_determinant_on_device,
    composed=_determinant_composed,
)
