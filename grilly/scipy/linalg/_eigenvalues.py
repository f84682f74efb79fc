"""Hermitian eigenproblems. A subset is cut from the whole spectrum."""

from typing import Any

import numpy as np

import grilly.array as xp
from grilly._native import Array
from grilly._ops.linalg import factors, spectra
from grilly._ops.linalg.for_scipy import tridiagonal_spectra
from grilly._ops.linalg.for_scipy.substitution import substitute
from grilly._ops.linalg.stacks import adjoint, from_lower_triangles, numbers
from grilly.array._common._arguments import broadcast_shape
from grilly.scipy._function import LeftToSciPy, function
from grilly.scipy.linalg._operands import (
    aligned,
    check_square,
    if_finite,
    lapack_dtype,
    matrices,
    operands,
)
from grilly.scipy.linalg._singular_values import common_count, inverted

_DRIVERS = {False: ("ev", "evd", "evr", "evx"), True: ("gv", "gvd", "gvx")}
_SUBSET_DRIVERS = (None, "evr", "evx", "gvx")
_SELECTIONS: dict[Any, str] = {
    **dict.fromkeys((0, "a", "all"), "all"),
    **dict.fromkeys((1, "v", "value"), "value"),
    **dict.fromkeys((2, "i", "index"), "index"),
}
_TRIDIAGONAL_DRIVERS = ("auto", "stemr", "stebz", "sterf", "stev", "stevd")
# Divide and conquer takes memory for all the vectors, even if few are wanted.
_LONGEST_CUT = 8192


def _subset(
    name: str, values: Array, vectors: Array | None, by_index: Any, by_value: Any
) -> tuple[Array, Array | None]:
    if by_index is not None:
        chosen = slice(by_index[0], by_index[1] + 1)
        return values[..., chosen], None if vectors is None else vectors[..., chosen]
    if by_value is None:
        return values, vectors
    low, high = by_value
    count = common_count(name, (values > low) & (values <= high))
    places = (values <= low).sum(-1, keepdims=True) + numbers(values, count)
    if vectors is not None:
        vectors = xp.take_along_axis(vectors, places[..., None, :], -1)
    return xp.take_along_axis(values, places, -1), vectors


def _index_range(name: str, given: Any, size: int) -> tuple[int, int]:
    low, high = map(int, given)
    if not 0 <= low <= high < size:
        raise ValueError(f"{name}: the indices {low} to {high} are no range within 0 to {size - 1}")
    return low, high


def _generalised(a: Array, b: Array, kind: int, with_vectors: bool) -> tuple[Array, Any]:
    """From lower triangles. With `b == L @ adjoint(L)`, the problem becomes an ordinary one."""
    a, factor = from_lower_triangles(a), factors.cholesky(b)
    if kind == 1:
        reduced = substitute(factor, adjoint(substitute(factor, a, True, False)), True, False)
    else:
        reduced = adjoint(factor) @ a @ factor
    values, vectors = spectra.eigh(reduced, with_vectors)
    if not with_vectors:
        return values, None
    return values, factor @ vectors if kind == 3 else substitute(
        adjoint(factor), vectors, False, False
    )


def _eigh(
    name: str,
    given: tuple[Any, Any],
    with_vectors: bool,
    lower: bool,
    kind: int,
    check_finite: bool,
    subsets: tuple[Any, Any],
    driver: str | None,
) -> Any:
    stacks = operands(name, *[x for x in given if x is not None])
    for x in stacks:
        check_square(name, x)
    size, is_generalised = stacks[0].shape[-1], len(stacks) == 2
    by_index, by_value = subsets
    if stacks[-1].shape[-1] != size:
        raise ValueError(
            f"{name}: a and b differ in shape, {stacks[0].shape} and {stacks[1].shape}"
        )
    if is_generalised and kind not in (1, 2, 3):
        raise ValueError(f"{name}: type must be 1, 2 or 3, not {kind!r}")
    if driver is not None and driver not in _DRIVERS[is_generalised]:
        raise ValueError(
            f"{name}: this problem's drivers are {_DRIVERS[is_generalised]}, not {driver!r}"
        )
    if by_index is not None and by_value is not None:
        raise ValueError(f"{name}: give either subset_by_index or subset_by_value, not both")
    if (by_index is not None or by_value is not None) and driver not in _SUBSET_DRIVERS:
        raise ValueError(f"{name}: the driver {driver!r} cannot compute a subset")
    if by_value is not None and not by_value[0] < by_value[1]:
        raise ValueError(f"{name}: subset_by_value must ascend, unlike {by_value}")
    by_index = _index_range(name, by_index, size) if by_index is not None and size else None
    # The check goes with `b`, whose factorisation waits.
    stacks[-1] = if_finite(check_finite, *stacks[::-1])
    stacks = [x if lower else adjoint(x) for x in aligned(name, lapack_dtype(*stacks), *stacks)]
    if is_generalised:
        found = _generalised(stacks[0], stacks[1], kind, with_vectors)
    else:
        found = spectra.eigh(stacks[0], with_vectors)
    values, vectors = _subset(name, *found, by_index, by_value)
    return (values, vectors) if with_vectors else values


@function
def eigh(
    a: Any,
    b: Any = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: Any = None,
    subset_by_value: Any = None,
    driver: str | None = None,
) -> Any:
    """The ascending eigenvalues of Hermitian matrices, and their vectors as columns.

    With a positive definite `b`, `type` 1 solves `a @ v == w * b @ v`, 2 `a @ b @ v == w * v`, and
    3 `b @ a @ v == w * v`. Waits only with `b` or `subset_by_value`.
    """
    subsets = subset_by_index, subset_by_value
    return _eigh("eigh", (a, b), not eigvals_only, lower, type, check_finite, subsets, driver)


@function
def eigvalsh(
    a: Any,
    b: Any = None,
    *,
    lower: bool = True,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: Any = None,
    subset_by_value: Any = None,
    driver: str | None = None,
) -> Any:
    """The eigenvalues of `eigh` alone."""
    subsets = subset_by_index, subset_by_value
    return _eigh("eigvalsh", (a, b), False, lower, type, check_finite, subsets, driver)


@function
def pinvh(
    a: Any,
    atol: float | None = None,
    rtol: float | None = None,
    lower: bool = True,
    return_rank: bool = False,
    check_finite: bool = True,
) -> Any:
    """As `pinv`, for Hermitian matrices, from one triangle. Does not wait."""
    matrix = matrices("pinvh", a, check_finite)
    check_square("pinvh", matrix)
    values, vectors = spectra.eigh(matrix if lower else adjoint(matrix), True)
    return inverted("pinvh", matrix, (vectors, values, adjoint(vectors)), atol, rtol, return_rank)


def _selected(name: str, given: tuple[Any, Any], size: int) -> tuple[Any, Any]:
    """The range of indices or that of values, or neither."""
    select, select_range = given
    selection = _SELECTIONS.get(select.lower() if isinstance(select, str) else select)
    if selection is None:
        raise ValueError(f"{name}: select is 'a', 'v' or 'i', not {select!r}")
    if selection == "all":
        return None, None
    ends = xp.asnumpy(select_range)
    if ends.shape != (2,) or ends[1] < ends[0]:
        raise ValueError(f"{name}: select_range must be two ascending numbers, not {select_range}")
    if selection == "value":
        return None, ends.tolist()
    if not np.issubdtype(ends.dtype, np.integer):
        raise ValueError(f"{name}: a range of indices must hold integers, not {select_range}")
    return _index_range(name, ends, size), None


def _tridiagonal(
    name: str, d: Any, e: Any, with_vectors: bool, selection: Any, check_finite: bool, driver: Any
) -> Any:
    diagonal, beside = operands(name, d, e)
    dtype = lapack_dtype(diagonal, beside)
    if dtype.kind == "c":
        raise TypeError(f"{name}: the matrix must be real, not {dtype}")
    if not (diagonal.ndim and beside.shape[-1:] == (diagonal.shape[-1] - 1,)):
        raise ValueError(
            f"{name}: d must be one longer than e, unlike {diagonal.shape} and {beside.shape}"
        )
    size = diagonal.shape[-1]
    subsets = _selected(name, selection, size)
    is_whole = subsets == (None, None)
    if not isinstance(driver, str):
        raise TypeError(f"{name}: lapack_driver must be a string, not {driver!r}")
    if driver not in _TRIDIAGONAL_DRIVERS[: None if is_whole else 3] or (
        driver == "sterf" and with_vectors
    ):
        raise ValueError(f"{name}: LAPACK has no driver {driver!r} for these options")
    if size > _LONGEST_CUT and not (is_whole and with_vectors):
        raise LeftToSciPy(f"for a part of the spectrum of over {_LONGEST_CUT} rows")
    batch_shape = broadcast_shape(name, diagonal.shape[:-1], beside.shape[:-1])
    diagonal, beside = (
        xp.broadcast_to(x.astype(dtype, copy=False), batch_shape + x.shape[-1:])
        for x in (if_finite(check_finite, diagonal, beside), beside)
    )
    found = tridiagonal_spectra.eigh_tridiagonal(diagonal, beside, with_vectors)
    values, vectors = _subset(name, *found, *subsets)
    return (values, vectors) if with_vectors else values


@function
def eigh_tridiagonal(
    d: Any,
    e: Any,
    eigvals_only: bool = False,
    select: Any = "a",
    select_range: Any = None,
    check_finite: bool = True,
    tol: float = 0.0,
    lapack_driver: str = "auto",
) -> Any:
    """As `eigh`, for real matrices with the diagonal `d` and `e` on either side of it."""
    name, selection = "eigh_tridiagonal", (select, select_range)
    return _tridiagonal(name, d, e, not eigvals_only, selection, check_finite, lapack_driver)


@function
def eigvalsh_tridiagonal(
    d: Any,
    e: Any,
    select: Any = "a",
    select_range: Any = None,
    check_finite: bool = True,
    tol: float = 0.0,
    lapack_driver: str = "auto",
) -> Any:
    """The eigenvalues of `eigh_tridiagonal` alone."""
    name, selection = "eigvalsh_tridiagonal", (select, select_range)
    return _tridiagonal(name, d, e, False, selection, check_finite, lapack_driver)
