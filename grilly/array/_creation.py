"""The creation functions: matrices and grids here, with the fills and the ranges."""

import operator
from typing import Any

from grilly import _device, _native, _views
from grilly._device import Device
from grilly._kernels.operations import OPERATIONS
from grilly._native import Array
from grilly.array._arguments import (
    ArrayLike,
    DeviceLike,
    DTypeLike,
    default_float,
    device_like,
    dtype_or,
    integers_of,
)
from grilly.array._conversion import as_array, as_arrays, cast
from grilly.array._filled import (
    empty,
    empty_like,
    full,
    full_like,
    ones,
    ones_like,
    zeros,
    zeros_like,
)
from grilly.array._order import as_fortran, order_of
from grilly.array._ranges import arange, counting, linspace

__all__ = [
    "arange",
    "empty",
    "empty_like",
    "eye",
    "full",
    "full_like",
    "linspace",
    "meshgrid",
    "ones",
    "ones_like",
    "tril",
    "triu",
    "zeros",
    "zeros_like",
]

_where = OPERATIONS["where"]


def _diagonal_numbers(rows: int, columns: int, device: Device) -> Array:
    """Each element's column less its row."""
    return counting(columns, device) - counting(rows, device)[:, None]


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
    return cast(on_diagonal, dtype_or(dtype, default_float(chosen)))


def _triangle(name: str, x: Array, k: int, lower: bool) -> Array:
    if x.ndim == 0:
        raise ValueError(f"{name}: needs at least one dimension")
    rows, columns = x.shape[-2:] if x.ndim > 1 else x.shape * 2
    numbers = _diagonal_numbers(rows, columns, x.device)
    kept = numbers <= operator.index(k) if lower else numbers >= operator.index(k)
    return _where(kept, x, x.dtype.type(0))


def tril(m: ArrayLike, k: int = 0) -> Array:
    """A copy of each matrix with zeros above diagonal `k`."""
    return _triangle("tril", as_array(m), k, lower=True)


def triu(m: ArrayLike, k: int = 0) -> Array:
    """A copy of each matrix with zeros below diagonal `k`."""
    return _triangle("triu", as_array(m), k, lower=False)


def meshgrid(
    *arrays: ArrayLike, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[Array, ...]:
    """Coordinate arrays from coordinate vectors. "xy" swaps the first two axes; "ij" does not.

    With `sparse` each keeps extent one on the others' axes. Without `copy` they are views.
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing is 'xy' or 'ij', not {indexing!r}")
    vectors = as_arrays("meshgrid", *arrays)
    places = list(range(len(vectors)))
    if indexing == "xy":
        places[:2] = places[1::-1]
    shape = [vectors[place].size for place in places]
    grids = [
        _views.reshaped(vector, [vector.size if at == place else 1 for at in range(len(shape))])
        for vector, place in zip(vectors, places, strict=True)
    ]
    if not sparse:
        grids = [_views.broadcast(grid, shape) for grid in grids]
    return tuple(_native.convert(grid, grid.dtype) if copy else grid for grid in grids)
