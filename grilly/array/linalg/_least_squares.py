"""Least squares, by the singular value decomposition."""

import math

from numpy.linalg import LinAlgError

from grilly import _native
from grilly._native import Array
from grilly._ops.linalg.spectra import least_squares
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import default_float
from grilly.array._common._conversion import cast
from grilly.array._common._function import Operand, function
from grilly.array._creation._filled import empty
from grilly.array._types._limits import finfo
from grilly.array.linalg._operands import floating_dtype, working_dtype


def _cutoff(a: Array, rcond: float | None) -> float:
    epsilon = float(finfo(a.dtype).eps)
    if rcond is None:
        cutoff = epsilon * max(a.shape)
        # In float32, a million rows would otherwise discard an eighth of the largest value.
        return cutoff if _dtypes.needs_float64(a.dtype) else min(cutoff, math.sqrt(epsilon))
    # LAPACK takes whatever is not between zero and one to mean the rounding unit.
    return float(rcond) if 0 < rcond < 1 else epsilon / 2


@function
def lstsq(a: Operand, b: Operand, rcond: float | None = None) -> tuple[Array, Array, Array, Array]:
    """The least `x` that minimises `|a @ x - b|`, the residuals, the rank and the singular values.

    The residuals are sums of squares, and empty unless `a` is tall and of full rank. Singular
    values up to `rcond` times the largest count as zero. Works in float64, as NumPy does, unless
    the default dtype is float32. Waits for the device.

    >>> lstsq(asarray([[1.0], [1.0]]), asarray([1.0, 3.0]))[0].round(6).tolist()
    [2.0]
    """
    if a.ndim != 2 or b.ndim not in (1, 2) or len(a) != len(b):
        raise LinAlgError(f"lstsq: incompatible dimensions, {a.shape} and {b.shape}")
    dtype, (rows, columns) = floating_dtype(a, b), a.shape
    real = _dtypes.real_dtype(dtype)
    working = _dtypes.promote([working_dtype(a, b), default_float()])
    a, sides = cast(a, working), cast(b if b.ndim == 2 else b[:, None], working)
    solution, rank, values = least_squares(a, sides, _cutoff(a, rcond))
    if rows > columns and int(rank) == columns:
        residuals = cast((abs(sides - a @ solution) ** 2).sum(0), real)
    else:
        residuals = empty(0, real, device=a.device)
    solution = cast(solution if b.ndim == 2 else solution[:, 0], dtype)
    return solution, residuals, _native.as_scalar(rank), cast(values, real)
