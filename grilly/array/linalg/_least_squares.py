"""Least squares, by the singular value decomposition."""

import math
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import NDArray

from grilly import _host, _native
from grilly._native import Array
from grilly._ops.linalg.spectral import adjoint
from grilly._runtime import _dtypes
from grilly.array._common._arguments import ArrayLike, default_float
from grilly.array._common._conversion import as_arrays, cast
from grilly.array._common._function import function
from grilly.array._creation._filled import empty
from grilly.array._sorting._searching import where
from grilly.array._types._data_types import finfo
from grilly.array.linalg._operands import floating_dtype, host_factors, working_dtype
from grilly.array.linalg._spectral import not_finite, svd


def _cutoff(a: Array, rcond: float | None) -> float:
    epsilon = float(finfo(a.dtype).eps)
    if rcond is None:
        cutoff = epsilon * max(a.shape)
        # In float32, a million rows would otherwise discard an eighth of the largest value.
        return cutoff if _dtypes.needs_float64(a.dtype) else min(cutoff, math.sqrt(epsilon))
    # LAPACK takes whatever is not between zero and one to mean the rounding unit.
    return float(rcond) if 0 < rcond < 1 else epsilon / 2


def _solve_on_host(a: NDArray[Any], sides: NDArray[Any], cutoff: float) -> tuple[Any, ...]:
    if not np.isfinite(a).all():
        raise not_finite("lstsq")
    solution, _, rank, values = np.linalg.lstsq(a, sides, cutoff)
    return solution, np.asarray(rank, np.int32), values


def _solve(a: Array, sides: Array, cutoff: float) -> tuple[Array, ...]:
    """The solution, the rank and the singular values."""
    if a.size and sides.size and host_factors("lstsq", a, sides):
        return tuple(map(_native.as_scalar, _host.call(_solve_on_host, a, sides, cutoff)))
    u, values, vh = svd(a, full_matrices=False)
    kept = values > values[:1] * cutoff
    solution = adjoint(vh) @ where(kept[:, None], adjoint(u) @ sides / values[:, None], 0)
    return solution, kept.sum(dtype=_dtypes.int32), values


@function
def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: float | None = None
) -> tuple[Array, Array, Array, Array]:
    """The least `x` that minimises `|a @ x - b|`, the residuals, the rank and the singular values.

    The residuals are sums of squares, and empty unless `a` is tall and of full rank. Singular
    values up to `rcond` times the largest count as zero. Works in float64, as NumPy does, if the
    device has it. Waits for the device.

    >>> lstsq(asarray([[1.0], [1.0]]), asarray([1.0, 3.0]))[0].round(6).tolist()
    [2.0]
    """
    a, b = as_arrays("lstsq", a, b)
    if a.ndim != 2 or b.ndim not in (1, 2) or len(a) != len(b):
        raise LinAlgError(f"lstsq: incompatible dimensions, {a.shape} and {b.shape}")
    dtype, (rows, columns) = floating_dtype(a, b), a.shape
    real = _dtypes.real_dtype(dtype)
    working = _dtypes.promote([working_dtype(a, b), default_float(a.device)])
    a, sides = cast(a, working), cast(b if b.ndim == 2 else b[:, None], working)
    solution, rank, values = _solve(a, sides, _cutoff(a, rcond))
    if rows > columns and int(rank) == columns:
        residuals = cast((abs(sides - a @ solution) ** 2).sum(0), real)
    else:
        residuals = empty(0, real, device=a.device)
    solution = cast(solution if b.ndim == 2 else solution[:, 0], dtype)
    return solution, residuals, rank, cast(values, real)
