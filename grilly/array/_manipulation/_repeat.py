"""Repeating elements, the one manipulation function whose shape can depend on data."""

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.indexing import repeat as ops
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import ArrayLike, ShapeLike, axis_of, integers_of
from grilly.array._common._conversion import as_arrays, cast
from grilly.array._common._function import Operand, function
from grilly.array._common._reduction import reduce


def _check_count(count: int, extent: int) -> None:
    if count < 0:
        raise ValueError(f"repeat: the count {count} is negative")
    if count * extent >= 2**63:
        raise ValueError(f"repeat: the count {count} is too large")


def _repeat_evenly(x: Array, count: int, axis: int) -> Array:
    before, extent, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    _check_count(count, extent)
    spaced = x[(*(slice(None),) * (axis + 1), None)]
    copies = _native.convert(_views.broadcast(spaced, (*before, extent, count, *after)), x.dtype)
    return _views.reshaped(copies, (*before, extent * count, *after))


def _repeat_unevenly(x: Array, counts: Array, axis: int) -> Array:
    # As unsigned numbers, negative counts are the largest.
    unsigned = reduce("repeat", "maximum", counts, None, False, _dtypes.uint64)
    largest = int(_native.read_host(unsigned).view(np.int64))
    _check_count(largest, counts.size)
    return ops.repeat(x, cast(counts, _dtypes.int64), axis, largest)


@function
def repeat(a: Operand, repeats: ArrayLike, axis: int | None = None) -> Array:
    """A new array with each slice of `a` along `axis` repeated; by default, of `a` flattened.

    `repeats` is one count, or a count for each slice. An array of counts waits for the device.

    >>> repeat(asarray([5, 6, 7]), asarray([2, 0, 1])).tolist()
    [5, 5, 7]
    """
    if axis is None or a.ndim == 0:
        a = _views.reshaped(a, (a.size,))
    axis = axis_of("repeat", 0 if axis is None else axis, a.ndim)
    if isinstance(repeats, int | np.integer):
        return _repeat_evenly(a, int(repeats), axis)
    counts = as_arrays("repeat", a, repeats)[1]
    if counts.dtype.kind not in "biu" and counts.size:
        raise TypeError(f"repeat: the counts must be integers, not {counts.dtype}")
    if counts.shape not in ((), (1,), (a.shape[axis],)):
        raise ValueError(
            f"repeat: counts of shape {counts.shape} do not fit an axis of {a.shape[axis]}"
        )
    if counts.size <= 1:
        return _repeat_evenly(a, int(_native.read_host(counts).item()) if counts.size else 0, axis)
    return _repeat_unevenly(a, counts, axis)


@function
def tile(A: Operand, reps: ShapeLike) -> Array:
    """A new array of `A` repeated this many times along each of the last axes."""
    counts = integers_of(reps)
    if min(counts, default=0) < 0:
        raise ValueError(f"tile: repetitions {counts} are negative")
    ndim = max(A.ndim, len(counts))
    counts = (1,) * (ndim - len(counts)) + counts
    A = A[(*(None,) * (ndim - A.ndim), ...)]
    # Each axis becomes two, its repetitions and then its elements, less those of extent one.
    axes = [
        pair
        for count, extent, stride in zip(counts, A.shape, A._strides, strict=True)
        for pair in ((count, 0), (extent, stride))
        if pair[0] != 1
    ]
    repeated = _native.view(A, [extent for extent, _ in axes], [stride for _, stride in axes])
    shape = [count * extent for count, extent in zip(counts, A.shape, strict=True)]
    return _views.reshaped(_native.convert(repeated, A.dtype), shape)
