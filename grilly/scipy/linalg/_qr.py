"""The QR factorisation."""

from typing import Any

import grilly.array as xp
from grilly._native import Array
from grilly._ops.linalg import factors
from grilly._ops.linalg.for_scipy.column_pivots import column_pivots
from grilly._ops.linalg.stacks import triangles
from grilly._runtime._warnings import warn
from grilly.scipy._function import function
from grilly.scipy.linalg._operands import SINCE_1_18, matrices
from grilly.scipy.linalg._overwriting import in_place_of

_MODES = ("full", "qr", "r", "economic", "raw")
_NOT_GIVEN: Any = ...


def _check_workspace(lwork: Any, rows: int, columns: int) -> None:
    """Nothing uses it, but SciPy refuses one that is too small."""
    if lwork not in (_NOT_GIVEN, None, -1) and lwork < (rows + 1 if SINCE_1_18 else columns):
        raise ValueError(f"qr: lwork is too small, at {lwork}")
    if lwork is not _NOT_GIVEN and SINCE_1_18:
        warn("qr: SciPy has deprecated lwork", DeprecationWarning)


def _pivoted(a: Array) -> tuple[Array, Array]:
    """The columns in their new order, and that order."""
    if a.size == 0:
        order = xp.arange(a.shape[-1], dtype="int32", device=a.device)
        return a, xp.broadcast_to(order, (*a.shape[:-2], a.shape[-1])).copy()
    order = column_pivots(a)
    return xp.take_along_axis(a, order[..., None, :], -1), order


def _factored(matrix: Array, mode: str, a: Any, overwrite_a: bool) -> tuple[Any, ...]:
    rows, columns = matrix.shape[-2:]
    if mode == "raw":
        packed, scales = factors.reflectors(matrix)
        r = triangles(packed[..., :columns, :], False)
        return (in_place_of(a, overwrite_a, packed.mT.copy().mT), scales), r  # in LAPACK's order
    if mode == "economic":
        q, r = factors.qr(matrix, "reduced")
        return in_place_of(a, overwrite_a, q), r
    if mode != "r":
        q, r = factors.qr(matrix, "complete")
        return q, in_place_of(a, overwrite_a, r)
    r = xp.zeros(matrix.shape, matrix.dtype, device=matrix.device)
    r[..., : min(rows, columns), :] = factors.qr(matrix, "r")[1]
    return (in_place_of(a, overwrite_a, r),)


@function
def qr(
    a: Any,
    overwrite_a: bool = False,
    lwork: Any = _NOT_GIVEN,
    mode: str = "full",
    pivoting: bool = False,
    check_finite: bool = True,
) -> tuple[Any, ...]:
    """Q and R with `Q @ R == a`, and with `pivoting` the P for `Q @ R == a[:, P]`. Does not wait.

    Q is square in the mode "full", and no wider than `a` in "economic". The mode "r" leaves it out,
    and "raw" gives LAPACK's reflectors and their scales in its place.
    """
    if mode not in _MODES:
        raise ValueError(f"qr: mode must be one of {_MODES}, not {mode!r}")
    matrix = matrices("qr", a, check_finite)
    _check_workspace(lwork, *matrix.shape[-2:])
    if not pivoting:
        return _factored(matrix, mode, a, overwrite_a)
    matrix, order = _pivoted(matrix)
    return *_factored(matrix, mode, a, overwrite_a), order
