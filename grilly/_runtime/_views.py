"""Views and new arrays, for arguments that have been checked already."""

import functools
import math
from collections.abc import Sequence

from grilly import _native
from grilly._native import Array
from grilly._runtime._dtypes import real_dtype

_Extents = tuple[int, ...]

allocate = _native.allocate
transposed = _native.transposed


def permuted(x: Array, order: Sequence[int]) -> Array:
    shape, strides = _permuted_layout(x.shape, x._strides, tuple(order))
    return _native.view(x, shape, strides)


@functools.lru_cache(maxsize=4096)
def _permuted_layout(shape: _Extents, strides: _Extents, order: _Extents) -> tuple[_Extents, ...]:
    return tuple([shape[axis] for axis in order]), tuple([strides[axis] for axis in order])


def broadcast(x: Array, shape: Sequence[int]) -> Array:
    """A read-only view. `x` must broadcast to `shape`."""
    own = [0 if extent == 1 else step for extent, step in zip(x.shape, x._strides, strict=True)]
    return _native.view(x, shape, [0] * (len(shape) - x.ndim) + own, writable=False)


def contiguous_strides(shape: Sequence[int]) -> list[int]:
    strides = [1] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * max(shape[axis], 1)
    return strides


@functools.lru_cache(maxsize=4096)
def is_dense(shape: _Extents, strides: _Extents) -> bool:
    """Whether this layout is in C order."""
    axes = zip(shape, strides, contiguous_strides(shape), strict=True)
    return 0 in shape or all(extent == 1 or stride == dense for extent, stride, dense in axes)


def is_contiguous(x: Array) -> bool:
    return is_dense(x.shape, x._strides)


def contiguous(x: Array) -> Array:
    """`x` itself if it is in C order, else a copy."""
    return x if is_dense(x.shape, x._strides) else _native.convert(x, x.dtype)


def merged_axes(
    shape: Sequence[int], *all_strides: Sequence[int]
) -> list[tuple[int, tuple[int, ...]]]:
    """The fewest axes that walk these layouts in C order, each as its extent and its strides."""
    axes: list[tuple[int, tuple[int, ...]]] = []
    for extent, *strides in zip(shape, *all_strides, strict=True):
        if extent == 1:
            continue
        joins = axes and axes[-1][1] == tuple(stride * extent for stride in strides)
        axes.append((axes.pop()[0] * extent if joins else extent, tuple(strides)))
    return axes


@functools.lru_cache(maxsize=4096)
def _reshaped_strides(old_shape: _Extents, old: _Extents, shape: _Extents) -> _Extents | None:
    if math.prod(old_shape) <= 1:
        return tuple(contiguous_strides(shape))
    runs = merged_axes(old_shape, old)
    strides = [0] * len(shape)
    left, stride = 1, 1
    for axis in reversed(range(len(shape))):
        if left == 1 and runs:
            left, (stride,) = runs.pop()
        if left % shape[axis]:
            return None
        strides[axis] = stride
        left //= shape[axis]
        stride *= shape[axis]
    return tuple(strides)


def reshaped_view(x: Array, shape: Sequence[int]) -> Array | None:
    """A view of the same size with another shape, if the strides allow one."""
    strides = _reshaped_strides(x.shape, x._strides, tuple(shape))
    return None if strides is None else _native.view(x, shape, strides)


def reshaped(x: Array, shape: Sequence[int]) -> Array:
    """A view where there can be one, else a copy."""
    strides = _reshaped_strides(x.shape, x._strides, tuple(shape))
    if strides is None:
        return _native.view(contiguous(x), shape, contiguous_strides(shape))
    return _native.view(x, shape, strides)


def complex_part(x: Array, imaginary: bool) -> Array:
    """A view of the real or the imaginary parts of a complex array."""
    strides = [2 * stride for stride in x._strides]
    return _native.view(x, x.shape, strides, offset=int(imaginary), dtype=real_dtype(x.dtype))
