"""Views and new arrays, for arguments that have been checked already."""

from collections.abc import Sequence

from grilly import _native
from grilly._dtypes import DType, real_dtype
from grilly._native import Array


def allocate(beside: Array, shape: Sequence[int], dtype: DType) -> Array:
    """An uninitialised C-ordered array on the device of `beside`."""
    return _native.empty(beside.device._context, shape, dtype)


def permuted(x: Array, order: Sequence[int]) -> Array:
    shape, strides = x.shape, x._strides
    return _native.view(x, [shape[axis] for axis in order], [strides[axis] for axis in order])


def transposed(x: Array) -> Array:
    """A view with the last two axes swapped."""
    return permuted(x, (*range(x.ndim - 2), x.ndim - 1, x.ndim - 2))


def broadcast(x: Array, shape: Sequence[int]) -> Array:
    """A read-only view. `x` must broadcast to `shape`."""
    own = [0 if extent == 1 else step for extent, step in zip(x.shape, x._strides, strict=True)]
    return _native.view(x, shape, [0] * (len(shape) - x.ndim) + own, writable=False)


def contiguous_strides(shape: Sequence[int]) -> list[int]:
    strides = [1] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * max(shape[axis], 1)
    return strides


def is_contiguous(x: Array) -> bool:
    axes = zip(x.shape, x._strides, contiguous_strides(x.shape), strict=True)
    return x.size == 0 or all(extent == 1 or stride == dense for extent, stride, dense in axes)


def contiguous(x: Array) -> Array:
    """`x` itself if it is in C order, else a copy."""
    return x if is_contiguous(x) else _native.convert(x, x.dtype)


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


def reshaped_view(x: Array, shape: Sequence[int]) -> Array | None:
    """A view of the same size with another shape, if the strides allow one."""
    if x.size <= 1:
        return _native.view(x, shape, contiguous_strides(shape))
    runs = merged_axes(x.shape, x._strides)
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
    return _native.view(x, shape, strides)


def reshaped(x: Array, shape: Sequence[int]) -> Array:
    """A view where there can be one, else a copy."""
    view = reshaped_view(x, shape)
    if view is None:
        return _native.view(contiguous(x), shape, contiguous_strides(shape))
    return view


def complex_part(x: Array, imaginary: bool) -> Array:
    """A view of the real or the imaginary parts of a complex array."""
    strides = [2 * stride for stride in x._strides]
    return _native.view(x, x.shape, strides, offset=int(imaginary), dtype=real_dtype(x.dtype))
