"""The primitives for banded systems. Right-hand sides and solutions are rows: (..., sides, n)."""

import math
from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.linalg import bands as blocks, three_diagonals
from grilly._ops.linalg.for_scipy.reports import info_of, reporting
from grilly._ops.linalg.stacks import flattened, is_any, unflattened
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes, _views

# SciPy takes the systems of a stack one by one, in Python.
_STEPS_PER_SYSTEM = 512


def _solutions(ab: Array, b: Array) -> Outline:
    per_system = _STEPS_PER_SYSTEM * (math.prod(b.shape[:-2]) - 1)
    return Outline(Result(b.shape, b.dtype), b.size * (1 + ab.shape[-2] // 8) + per_system)


def _banded_rule(ab: Array, b: Array, lower: int, check_finite: bool) -> Outline:
    """The solutions for bands of which `lower` lie below the diagonal. Waits, and may raise."""
    return _solutions(ab, b)


def _banded_on_host(ab: NDArray[Any], b: NDArray[Any], lower: int, check_finite: bool) -> Any:
    if ab.shape[-1] == 1 and not ab.all():
        raise np.linalg.LinAlgError("singular matrix")
    widths = lower, ab.shape[-2] - lower - 1
    return scipy.linalg.solve_banded(widths, ab, b.mT, check_finite=check_finite).mT


def _launch_banded(ab: Array, b: Array, lower: int, check_finite: bool) -> tuple[Array, Array]:
    bands, lines = flattened(ab), flattened(b)
    if bands.shape[1] == 1:
        x, info = lines / bands, info_of(is_any(ab == 0), check_finite, ab, b)
    elif bands.shape[1] == 3 and lower == 1:
        three = bands[:, 2, :-1], bands[:, 1], bands[:, 0, 1:]
        x, info = three_diagonals.solve(three, lines, False, check_finite)
    else:
        x, has_failed = blocks.solve(bands, lines.mT, lower)
        x, info = x.mT, info_of(has_failed, check_finite, ab, b)
    return unflattened(x, b), info


solve_banded = primitive(
    "solve_banded",
    _banded_rule,
    host=_banded_on_host,
    device=reporting("singular matrix", _launch_banded),
)


def _definite_rule(ab: Array, b: Array, lower: bool, check_finite: bool) -> Outline:
    """The same for positive definite matrices, from the bands of one triangle."""
    return _solutions(ab, b)


def _definite_on_host(ab: NDArray[Any], b: NDArray[Any], lower: bool, check_finite: bool) -> Any:
    return scipy.linalg.solveh_banded(ab, b.mT, lower=lower, check_finite=check_finite).mT


def _launch_definite(ab: Array, b: Array, lower: bool, check_finite: bool) -> tuple[Array, Array]:
    bands, lines = flattened(ab), flattened(b)
    diagonal = bands[:, 0 if lower else -1].real
    if bands.shape[1] == 1:
        x, info = lines / diagonal[:, None], info_of(is_any(diagonal <= 0), check_finite, ab, b)
    elif bands.shape[1] == 2:
        stored = bands[:, 1, :-1] if lower else bands[:, 0, 1:]
        mirrored = OPERATIONS["conj"](stored) if b.dtype.kind == "c" else stored
        three = stored, diagonal.astype(b.dtype, copy=False), mirrored
        x, info = three_diagonals.solve(three if lower else three[::-1], lines, True, check_finite)
    else:
        x, has_failed = blocks.solve_definite(bands, lines.mT, lower)
        x, info = x.mT, info_of(has_failed, check_finite, ab, b)
    return unflattened(x, b), info


solve_definite_banded = primitive(
    "solve_definite_banded",
    _definite_rule,
    host=_definite_on_host,
    device=reporting("a leading minor is not positive definite", _launch_definite),
)


def _tridiagonal_rule(lower: Array, diagonal: Array, upper: Array, b: Array) -> Outline:
    """The solutions for one matrix of at least two rows, and LAPACK's `info`. Does not wait."""
    return Outline((Result(b.shape, b.dtype), Result((), _dtypes.int32)), b.size)


def _tridiagonal_on_host(*operands: NDArray[Any]) -> Any:
    *bands, b = operands
    *_, x, info = scipy.linalg.get_lapack_funcs("gtsv", dtype=b.dtype)(*bands, b.T)
    return x.T, info


def _tridiagonal_on_device(
    lower: Array, diagonal: Array, upper: Array, b: Array
) -> tuple[Array, Array]:
    x, info = three_diagonals.solve(
        (lower[None], diagonal[None], upper[None]), b[None], False, False
    )
    return _views.reshaped(x, b.shape), info


solve_tridiagonal = primitive(
    "solve_tridiagonal", _tridiagonal_rule, host=_tridiagonal_on_host, device=_tridiagonal_on_device
)
