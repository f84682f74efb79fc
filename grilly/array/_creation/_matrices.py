"""Matrices with a pattern. None of these waits for the device."""

import math
import operator
from typing import Any

from grilly._native import Array
from grilly._ops.creation import counting
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._runtime import _device, _dtypes, _views
from grilly._runtime._device import Device
from grilly._runtime._dtypes import default_float
from grilly.array._common._arguments import (
    ArrayLike,
    DeviceLike,
    DTypeLike,
    device_like,
    dtype_or,
    integers_of,
)
from grilly.array._common._conversion import cast
from grilly.array._common._deprecations import deprecated
from grilly.array._common._function import Operand, function
from grilly.array._common._operands import flat
from grilly.array._common._order import as_fortran, order_of
from grilly.array._creation._filled import ones, zeros
from grilly.array._creation._planning import creating
from grilly.array._math._cumulative import cumulative_prod
from grilly.array._products._trace import diagonal_view

_where = OPERATIONS["where"]


def _diagonal_numbers(rows: int, columns: int, device: Device) -> Array:
    """Each element's column less its row."""
    return counting(columns, device) - counting(rows, device)[:, None]


def triangle_mask(name: str, rows: Any, columns: Any, k: Any, lower: bool, device: Device) -> Array:
    """True on diagonal `k`, and below or above it. The matrix is square if `columns` is None."""
    given = rows, rows if columns is None else columns, k
    try:
        rows, columns, k = map(operator.index, given)
    except TypeError:
        # NumPy counts up to a fractional extent, and truncates a fractional `k` or `k - 1`.
        rows, columns = math.ceil(given[0]), math.ceil(given[1])
        k = int(k) if lower else int(k - 1) + 1
        deprecated("2.5", f"{name}: sizes and diagonals must become integers, not {given}")
    numbers = _diagonal_numbers(max(rows, 0), max(columns, 0), device)
    mask: Array = numbers <= k if lower else numbers >= k
    return mask


@creating
def identity(n: int, dtype: DTypeLike | None = None, *, like: ArrayLike | None = None) -> Array:
    """The identity matrix of side `n`, on the device of `like`."""
    return eye(n, dtype=dtype, device=device_like(None, like))


@function
def tri(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    *,
    like: ArrayLike | None = None,
) -> Array:
    """An `N` by `M` matrix with ones on and below diagonal `k`, and zeros above."""
    device = _device.resolve(device_like(None, like))
    return cast(triangle_mask("tri", N, M, k, True, device), dtype_or(dtype, default_float()))


@function
def diagflat(v: Operand, k: int = 0) -> Array:
    """A new square matrix with `v`, flattened, on diagonal `k`, and zeros elsewhere."""
    x = flat(v)
    side = x.size + abs(operator.index(k))
    result = zeros((side, side), x.dtype, device=x.device)
    diagonal_view("diagflat", result, k, writable=True)[...] = x
    return result


@function
def diag(v: Operand, k: int = 0) -> Array:
    """`diagflat` of a vector, or a read-only view of diagonal `k` of a matrix.

    >>> diag(asarray([1, 2])).tolist()
    [[1, 0], [0, 2]]
    """
    if v.ndim not in (1, 2):
        raise ValueError(f"diag: needs one or two dimensions, not shape {v.shape}")
    return diagflat(v, k) if v.ndim == 1 else diagonal_view("diag", v, k)


@function
def vander(x: Operand, N: int | None = None, increasing: bool = False) -> Array:
    """The matrix whose columns are the powers of `x` from `N - 1` down to 0, or `increasing`."""
    if x.ndim != 1:
        raise ValueError(f"vander: needs one dimension, not shape {x.shape}")
    if (columns := x.size if N is None else operator.index(N)) < 0:
        raise ValueError(f"vander: the number of columns, {columns}, is negative")
    dtype = _dtypes.defaulted(_dtypes.promote([x.dtype, _dtypes.int64]), [x.dtype])
    if columns <= 1:
        return ones((x.size, columns), dtype, device=x.device)
    factors = _views.broadcast(cast(x, dtype)[:, None], (x.size, columns - 1))
    powers = cumulative_prod(factors, axis=1, include_initial=True)
    return powers if increasing else powers[:, ::-1].copy()


@creating
def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: DeviceLike | None = None,
    like: Any = None,
) -> Array:
    """A matrix with ones on diagonal `k`, counted upward, and zeros elsewhere."""
    rows, columns = integers_of((N, N if M is None else M))
    if min(rows, columns) < 0:
        raise ValueError(f"eye: negative dimensions are not allowed: {(rows, columns)}")
    chosen = _device.resolve(device_like(device, like))
    if order_of("eye", order, "CF") == "F":
        return as_fortran(eye(columns, rows, -operator.index(k), dtype, device=chosen))
    on_diagonal = _diagonal_numbers(rows, columns, chosen) == operator.index(k)
    return cast(on_diagonal, dtype_or(dtype, default_float()))


def _triangle(name: str, x: Array, k: int, lower: bool) -> Array:
    if x.ndim == 0:
        raise ValueError(f"{name}: needs at least one dimension")
    rows, columns = x.shape[-2:] if x.ndim > 1 else x.shape * 2
    return _where(triangle_mask(name, rows, columns, k, lower, x.device), x, x.dtype.type(0))


@function
def tril(m: Operand, k: int = 0) -> Array:
    """A copy of each matrix with zeros above diagonal `k`."""
    return _triangle("tril", m, k, lower=True)


@function
def triu(m: Operand, k: int = 0) -> Array:
    """A copy of each matrix with zeros below diagonal `k`."""
    return _triangle("triu", m, k, lower=False)
