"""The primitives for triangular systems."""

from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.checks import require
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.linalg import systems, triangular
from grilly._ops.linalg.blocking import working_copy
from grilly._ops.linalg.for_scipy.reports import NOT_FINITE, all_finite, info_of, reporting
from grilly._ops.linalg.stacks import diagonals, flattened, is_any, triangles
from grilly._ops.primitive import Outline, Result, primitive


def substitution_outline(b: Array) -> Outline:
    return Outline(Result(b.shape, b.dtype), b.size * (1 + b.shape[-2] // 8))


def _substitute_rule(a: Array, b: Array, lower: bool, unit_diagonal: bool) -> Outline:
    """The solutions for one triangle of each matrix. A zero on its diagonal is divided by."""
    return substitution_outline(b)


def _substitute_on_host(a: NDArray[Any], b: NDArray[Any], lower: bool, unit_diagonal: bool) -> Any:
    trsm = scipy.linalg.get_blas_funcs("trsm", dtype=b.dtype)
    x = np.empty(b.shape, b.dtype)
    for at in np.ndindex(b.shape[:-2]):
        # Transposed, arrays in C order are in Fortran's.
        x[at] = trsm(1, a[at].T, b[at].T, side=1, lower=not lower, diag=unit_diagonal).T
    return x


def _substitute_on_device(a: Array, b: Array, lower: bool, unit_diagonal: bool) -> Array:
    x = working_copy(b)
    triangular.substitute(flattened(a), flattened(x), lower, unit_diagonal)
    return x


def _substitute_composed(a: Array, b: Array, lower: bool, unit_diagonal: bool) -> Array:
    return systems.solve(triangles(a, lower, unit_diagonal), b)


substitute = primitive(
    "substitute",
    _substitute_rule,
    host=_substitute_on_host,
    device=_substitute_on_device,
    composed=_substitute_composed,
)


def _solve_rule(
    a: Array, b: Array, lower: bool, unit_diagonal: bool, check_finite: bool
) -> Outline:
    """As `substitute`, but it waits, and raises for a zero on the diagonal."""
    return substitution_outline(b)


def _solve_on_host(
    a: NDArray[Any], b: NDArray[Any], lower: bool, unit_diagonal: bool, check_finite: bool
) -> Any:
    return scipy.linalg.solve_triangular(a, b, 0, lower, unit_diagonal, False, check_finite)


def _launch_solve(
    a: Array, b: Array, lower: bool, unit_diagonal: bool, check_finite: bool
) -> tuple[Array, Array]:
    # The check goes first, so that the host need not wait for the solutions.
    is_singular = is_any(diagonals(a) == 0) & (not unit_diagonal)
    info = info_of(is_singular, check_finite, a, b)
    _native.evaluate(info)
    return _substitute_on_device(a, b, lower, unit_diagonal), info


def _solve_composed(
    a: Array, b: Array, lower: bool, unit_diagonal: bool, check_finite: bool
) -> Array:
    x = _substitute_composed(a, b, lower, unit_diagonal)
    if not check_finite:
        return x
    return OPERATIONS["where"](require(all_finite(a, b), ValueError(NOT_FINITE)), x, x)


solve_triangular = primitive(
    "solve_triangular",
    _solve_rule,
    host=_solve_on_host,
    device=reporting("singular matrix: the diagonal holds a zero", _launch_solve),
    composed=_solve_composed,
)
