"""Indexing functions."""

import math

import numpy as np

from grilly import _dtypes, _host, _views
from grilly._kernels import gather
from grilly._native import Array
from grilly.array._arguments import ArrayLike, axis_of, broadcast_shape
from grilly.array._conversion import as_arrays, cast

__all__ = ["take", "take_along_axis"]


def take(x: ArrayLike, indices: ArrayLike, /, axis: int | None = None) -> Array:
    """A new array of the slices of `x` at `indices` along `axis`; by default, of `x` flattened.

    Negative indices count from the end. One out of bounds raises IndexError, on a Vulkan device no
    later than the next read of a result.

    >>> take(asarray([10, 20, 30]), asarray([2, 0, -1])).tolist()
    [30, 10, 30]
    """
    x, indices = as_arrays("take", x, indices)
    if axis is None:
        x, axis = _views.reshaped(x, (x.size,)), 0
    axis = axis_of("take", axis, x.ndim)
    if indices.dtype.kind not in "biu" and indices.size:
        raise TypeError(f"take: indices must be integers, not {indices.dtype}")
    if x.shape[axis] == 0 and indices.size:
        raise IndexError("take: cannot take from an empty axis")
    size = indices.size * math.prod(x.shape[:axis] + x.shape[axis + 1 :])
    if _host.takes("take", x, indices, elements=size):
        taken: Array = _host.call(np.take, x, cast(indices, _dtypes.int64), axis)
        return taken
    return gather.take(x, indices, axis)


def take_along_axis(x: ArrayLike, indices: ArrayLike, /, axis: int | None = -1) -> Array:
    """A new array of the elements that `indices` picks from each line of `x` along `axis`.

    The other axes broadcast; with `axis=None`, `x` is flattened. Indices are treated as in `take`,
    and the call does not wait.

    >>> take_along_axis(asarray([[10, 20], [30, 40]]), asarray([[1], [0]])).tolist()
    [[20], [30]]
    """
    name = "take_along_axis"
    x, indices = as_arrays(name, x, indices)
    if axis is None:
        x, axis = _views.reshaped(x, (x.size,)), 0
    axis = axis_of(name, axis, x.ndim)
    if indices.dtype.kind not in "iu":
        raise IndexError(f"{name}: indices must be integers, not {indices.dtype}")
    if indices.ndim != x.ndim:
        raise ValueError(f"{name}: shapes {x.shape} and {indices.shape} differ in their dimensions")
    try:
        shape = broadcast_shape(name, (*x.shape[:axis], 1, *x.shape[axis + 1 :]), indices.shape)
    except ValueError:
        raise IndexError(
            f"{name}: shapes {x.shape} and {indices.shape} do not broadcast outside axis {axis}"
        ) from None
    if x.shape[axis] == 0 and 0 not in shape:
        raise IndexError(f"{name}: cannot take from an empty axis")
    x = _views.broadcast(x, (*shape[:axis], x.shape[axis], *shape[axis + 1 :]))
    indices = _views.broadcast(indices, shape)
    if _host.takes(name, x, indices, elements=indices.size):
        taken: Array = _host.call(np.take_along_axis, x, indices, axis)
        return taken
    return gather.take_along_axis(x, indices, axis)
