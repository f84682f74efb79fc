"""Between an index along each axis and one into the flattened array."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

from grilly._native import Array
from grilly._runtime import _dtypes
from grilly.array._common._arguments import ShapeLike, integers_of
from grilly.array._common._conversion import as_array, as_arrays, cast
from grilly.array._common._function import Operand, function
from grilly.array._indexing._bounds import by_mode, outside


def as_indices(name: str, x: Array) -> Array:
    if x.dtype.kind not in "biu" and x.size:
        raise TypeError(f"{name}: indices must be integers, not {x.dtype}")
    return cast(x, _dtypes.int64)


def _integers(name: str, x: Array) -> Array:
    """`as_indices`, except that an empty array must have an integer dtype too."""
    if x.dtype.kind not in "biu":
        raise TypeError(f"{name}: indices must be integers, not {x.dtype}")
    return as_indices(name, x)


def _strides(name: str, shape: Sequence[int], order: str) -> list[int]:
    if order not in ("C", "F"):
        raise ValueError(f"{name}: order is 'C' or 'F', not {order!r}")
    if min(shape, default=0) < 0 or math.prod(shape) >= 2**63:
        raise ValueError(f"{name}: no array can have the shape {shape}")
    axes = range(len(shape))
    return [math.prod(shape[axis + 1 :] if order == "C" else shape[:axis]) for axis in axes]


@function
def ravel_multi_index(
    multi_index: Any, dims: ShapeLike, mode: str | Sequence[str] = "raise", order: str = "C"
) -> Array:
    """The flat index of each element, from an array of indices for each axis of shape `dims`.

    `mode`, one or one for each axis, is "wrap", "clip" or "raise", which waits for the device.

    >>> ravel_multi_index(([0, 1], [2, 0]), (2, 3)).tolist()
    [2, 3]
    """
    name, shape = "ravel_multi_index", integers_of(dims)
    strides = _strides(name, shape, order)
    arrays = [_integers(name, x) for x in as_arrays(name, *multi_index)]
    modes = [mode] * len(shape) if isinstance(mode, str) else mode
    if not len(arrays) == len(modes) == len(shape):
        raise ValueError(f"{name}: shape {shape} needs {len(shape)} arrays of indices and modes")
    if 0 in shape and all(x.size for x in arrays):
        raise ValueError(f"{name}: shape {shape} has no elements to index")
    axes = list(zip(arrays, shape, modes, strides, strict=True))
    terms = [by_mode(name, x, extent, own) * stride for x, extent, own, stride in axes]
    faults = [outside(x, extent) for x, extent, own, _ in axes if own == "raise"]
    if faults and functools.reduce(operator.or_, faults).any():
        raise ValueError(f"{name}: an index is out of bounds for shape {shape}")
    return functools.reduce(operator.add, terms) if terms else as_array(0)


@function
def unravel_index(indices: Operand, shape: ShapeLike, order: str = "C") -> tuple[Array, ...]:
    """For each axis of `shape`, the indices of the elements with these flat indices.

    Waits for the device, to raise ValueError for one out of bounds.
    """
    name, extents = "unravel_index", integers_of(shape)
    strides = _strides(name, extents, order)
    x = _integers(name, indices)
    if x.ndim and not extents:
        raise ValueError(f"{name}: a 0-d array takes only a single index")
    if outside(x, math.prod(extents)).any():
        raise ValueError(f"{name}: an index is out of bounds for shape {extents}")
    return tuple(x // stride % extent for extent, stride in zip(extents, strides, strict=True))
