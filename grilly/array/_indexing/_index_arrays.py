"""Arrays of indices for grids, diagonals and triangles."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from grilly._native import Array
from grilly._runtime import _device, _dtypes, _views
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType, default_float
from grilly.array._common._arguments import (
    ArrayLike,
    DTypeLike,
    device_like,
    dtype_or,
    integers_of,
    ndim_of,
)
from grilly.array._common._conversion import as_arrays, cast
from grilly.array._common._function import Operand, function
from grilly.array._creation._filled import empty, ones
from grilly.array._creation._matrices import triangle_mask
from grilly.array._creation._ranges import arange
from grilly.array._manipulation._joining import stack
from grilly.array._sorting._searching import nonzero


def open_mesh(vectors: Sequence[Array]) -> tuple[Array, ...]:
    """Views that lay each vector along an axis of its own."""
    axes = range(len(vectors))
    return tuple(
        x[tuple([slice(None) if axis == own else None for axis in axes])]
        for own, x in enumerate(vectors)
    )


def dense_mesh(lines: Sequence[Array]) -> Array:
    """The lines of an open mesh, broadcast and stacked."""
    return stack([_views.broadcast(line, [x.size for x in lines]) for line in lines])


def _extents(given: Any) -> tuple[int, ...]:
    """Any iterable of integers."""
    return integers_of(given if isinstance(given, range | Array | np.ndarray) else tuple(given))


def _counting_mesh(shape: Sequence[int], dtype: DType, device: Device | None) -> tuple[Array, ...]:
    if min(shape, default=0) < 0:
        raise ValueError(f"indices: the shape {shape} has a negative extent")
    return open_mesh([cast(arange(extent, device=device), dtype) for extent in shape])


@function
def indices(dimensions: Sequence[int], dtype: DTypeLike = int, sparse: bool = False) -> Any:
    """An array whose slice `i` holds each element's index along axis `i` of a grid.

    With `sparse`, a tuple of arrays that broadcast to those slices. Does not wait.
    """
    lines = _counting_mesh(_extents(dimensions), _dtypes.as_dtype(dtype), None)
    if sparse:
        return lines
    return dense_mesh(lines) if lines else empty(0, dtype)


@function
def fromfunction(
    function: Callable[..., Any],
    shape: Sequence[int],
    *,
    dtype: DTypeLike | None = None,
    like: ArrayLike | None = None,
    **kwargs: Any,
) -> Any:
    """The result of `function` for the arrays of `indices(shape)`, by default as floats.

    >>> fromfunction(lambda i, j: i + j, (2, 2), dtype=int).tolist()
    [[0, 1], [1, 2]]
    """
    device, shape = _device.resolve(device_like(None, like)), _extents(shape)
    lines = _counting_mesh(shape, dtype_or(dtype, default_float()), device)
    return function(*(_views.broadcast(line, shape).copy() for line in lines), **kwargs)


@function
def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    """Indices that pick every combination from these vectors. A mask waits for the device."""
    vectors = []
    for given, x in zip(args, as_arrays("ix_", *args), strict=True):
        if x.ndim != 1:
            raise ValueError(f"ix_: each index must have one dimension, not shape {x.shape}")
        if x.dtype == _dtypes.bool_:
            (x,) = nonzero(x)
        vectors.append(x if x.size or hasattr(given, "dtype") else cast(x, _dtypes.int64))
    return open_mesh(vectors)


def check_equal_extents(name: str, x: Array) -> None:
    if x.ndim < 2 or len(set(x.shape)) > 1:
        raise ValueError(f"{name}: needs two or more axes of equal extent, not shape {x.shape}")


@function
def diag_indices(n: int, ndim: int = 2) -> tuple[Array, ...]:
    """The indices of the main diagonal of an array with `ndim` axes of extent `n`."""
    return (arange(n),) * ndim_of("diag_indices", ndim)


@function
def diag_indices_from(arr: Operand) -> tuple[Array, ...]:
    """`diag_indices` for `arr`, on its device."""
    check_equal_extents("diag_indices_from", arr)
    return (arange(arr.shape[0], device=arr.device),) * arr.ndim


@function
def mask_indices(n: int, mask_func: Callable[..., Any], k: Any = 0) -> tuple[Array, ...]:
    """The indices that `mask_func(matrix, k)` keeps of an `n` by `n` matrix. Waits."""
    return nonzero(mask_func(ones((n, n), _dtypes.int64), k))


def _triangle_in(name: str, x: Array, k: int, lower: bool) -> tuple[Array, ...]:
    if x.ndim != 2:
        raise ValueError(f"{name}: needs two dimensions, not shape {x.shape}")
    return nonzero(triangle_mask(name, x.shape[0], x.shape[1], k, lower, x.device))


@function
def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The rows and columns on and below diagonal `k` of an `n` by `m` matrix. Waits."""
    return nonzero(triangle_mask("tril_indices", n, m, k, True, _device.default_device()))


@function
def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The rows and columns on and above diagonal `k` of an `n` by `m` matrix. Waits."""
    return nonzero(triangle_mask("triu_indices", n, m, k, False, _device.default_device()))


@function
def tril_indices_from(arr: Operand, k: int = 0) -> tuple[Array, ...]:
    """`tril_indices` for the matrix `arr`, on its device. Waits."""
    return _triangle_in("tril_indices_from", arr, k, lower=True)


@function
def triu_indices_from(arr: Operand, k: int = 0) -> tuple[Array, ...]:
    """`triu_indices` for the matrix `arr`, on its device. Waits."""
    return _triangle_in("triu_indices_from", arr, k, lower=False)
