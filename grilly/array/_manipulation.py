"""Manipulation functions. None waits for the device."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from grilly import _dtypes, _host, _native, _views
from grilly._native import Array
from grilly.array._arguments import (
    ArrayLike,
    Axes,
    DTypeLike,
    ShapeLike,
    axes_of,
    axis_of,
    broadcast_shape,
    common_dtype,
    integers_of,
    reduced_axes,
)
from grilly.array._conversion import as_array, as_arrays, cast
from grilly.array._operands import check_casting, promoted, weakly_cast
from grilly.array._order import copy_in, means_fortran, order_of, restored, reversed_axes
from grilly.array._out import deliver

__all__ = [
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "concat",
    "concatenate",
    "expand_dims",
    "flip",
    "moveaxis",
    "permute_dims",
    "ravel",
    "reshape",
    "roll",
    "squeeze",
    "stack",
    "swapaxes",
    "tile",
    "transpose",
    "unstack",
]


def broadcast_shapes(*shapes: ShapeLike) -> tuple[int, ...]:
    """The shape to which these shapes broadcast."""
    return broadcast_shape("broadcast_shapes", *map(integers_of, shapes))


def broadcast_to(array: ArrayLike, shape: ShapeLike, subok: bool = False) -> Array:
    """A read-only view of `array` repeated to `shape`."""
    x, shape = as_array(array), integers_of(shape)
    if broadcast_shape("broadcast_to", x.shape, shape) != shape:
        raise ValueError(f"broadcast_to: cannot broadcast shape {x.shape} to {shape}")
    return _views.broadcast(x, shape)


def broadcast_arrays(*arrays: ArrayLike, subok: bool = False) -> tuple[Array, ...]:
    """The arrays at one shape. Those that had another come back as read-only views."""
    given = as_arrays("broadcast_arrays", *arrays)
    shape = broadcast_shape("broadcast_arrays", *(x.shape for x in given))
    return tuple(x if x.shape == shape else _views.broadcast(x, shape) for x in given)


@functools.lru_cache(maxsize=4096)
def _settled_shape(shape: tuple[int, ...], wanted: tuple[int, ...]) -> tuple[int, ...]:
    size, known = math.prod(shape), math.prod(extent for extent in wanted if extent != -1)
    extents = tuple(size // known if extent == -1 and known else extent for extent in wanted)
    if wanted.count(-1) > 1 or min(extents, default=0) < 0 or math.prod(extents) != size:
        raise ValueError(f"reshape: cannot give an array of shape {shape} the shape {wanted}")
    return extents


def reshape(
    a: ArrayLike,
    shape: ShapeLike | None = None,
    order: str | None = "C",
    *,
    newshape: ShapeLike | None = None,
    copy: bool | None = None,
) -> Array:
    """The elements of `a`, read and placed in `order`, in another shape. One extent may be -1.

    A view where the strides allow it, else a copy. `copy` insists on one or the other.

    >>> reshape(asarray([1, 2, 3, 4]), (2, -1)).tolist()
    [[1, 2], [3, 4]]
    """
    if (shape is None) == (newshape is None):
        raise TypeError("reshape: needs one shape, as shape or as newshape")
    x = as_array(a)
    extents = _settled_shape(x.shape, integers_of(newshape if shape is None else shape))
    if order != "C" and means_fortran("reshape", order, x, "CFA"):
        return reversed_axes(reshape(reversed_axes(x), extents[::-1], copy=copy))
    if copy is None or copy:
        return _views.reshaped(_native.convert(x, x.dtype) if copy else x, extents)
    view = _views.reshaped_view(x, extents)
    if view is None:
        raise ValueError(f"reshape: copy=False, but this array needs a copy for shape {extents}")
    return view


def ravel(a: ArrayLike, order: str | None = "C") -> Array:
    """The elements along one contiguous axis: a view if they lie so already, else a copy.

    The order "K" is that of memory.
    """
    x = as_array(a)
    if order_of("ravel", order or "C") == "K":
        x = _views.permuted(x, sorted(range(x.ndim), key=lambda at: -abs(x._strides[at])))
    elif means_fortran("ravel", order, x):
        x = reversed_axes(x)
    return _native.view(_views.contiguous(x), (x.size,), (1,))


def permute_dims(a: ArrayLike, axes: Sequence[int] | None = None) -> Array:
    """A view whose axis `i` is axis `axes[i]` of `a`. By default the axes are reversed."""
    x = as_array(a)
    order = range(x.ndim)[::-1] if axes is None else axes_of("permute_dims", axes, x.ndim)
    if len(order) != x.ndim:
        raise ValueError(f"permute_dims: axes {axes} do not match an array of shape {x.shape}")
    return _views.permuted(x, order)


transpose = permute_dims


def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> Array:
    """A view with two axes exchanged."""
    x = as_array(a)
    first, second = axis_of("swapaxes", axis1, x.ndim), axis_of("swapaxes", axis2, x.ndim)
    order = list(range(x.ndim))
    order[first], order[second] = second, first
    return _views.permuted(x, order)


def moveaxis(a: ArrayLike, source: int | Sequence[int], destination: int | Sequence[int]) -> Array:
    """A view with the axes `source` at `destination` and the others in their order."""
    x = as_array(a)
    sources, places = axes_of("moveaxis", source, x.ndim), axes_of("moveaxis", destination, x.ndim)
    if len(sources) != len(places):
        raise ValueError(f"moveaxis: {source} and {destination} differ in length")
    moved = dict(zip(places, sources, strict=True))
    others = (axis for axis in range(x.ndim) if axis not in sources)
    return _views.permuted(x, [moved[at] if at in moved else next(others) for at in range(x.ndim)])


def expand_dims(a: ArrayLike, axis: int | tuple[int, ...] = 0) -> Array:
    """A view with an axis of extent one at each position `axis` of the result."""
    x = as_array(a)
    ndim = x.ndim + len(integers_of(axis))
    added = axes_of("expand_dims", axis, ndim)
    return x[(*(None if at in added else slice(None) for at in range(ndim)), ...)]


def squeeze(a: ArrayLike, axis: Axes = None) -> Array:
    """A view without these axes of extent one; by default, without all such."""
    x = as_array(a)
    axis = reduced_axes(axis, x.ndim)
    unit_axes = tuple(at for at, extent in enumerate(x.shape) if extent == 1)
    dropped = unit_axes if axis is None else axes_of("squeeze", axis, x.ndim)
    if not set(dropped) <= set(unit_axes):
        raise ValueError(f"squeeze: axis {axis} of shape {x.shape} does not have extent one")
    return x[(*(0 if at in dropped else slice(None) for at in range(x.ndim)), ...)]


def flip(m: ArrayLike, axis: Axes = None) -> Array:
    """A view with these axes reversed; by default, all."""
    x = as_array(m)
    axes = axes_of("flip", axis, x.ndim)
    return x[(*(slice(None, None, -1 if at in axes else 1) for at in range(x.ndim)), ...)]


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    """The slices of `x` along `axis`, as indexing gives them."""
    x = as_array(x)
    return tuple(moveaxis(x, axis_of("unstack", axis, x.ndim), 0))


def _join(name: str, arrays: list[Array], axis: int) -> Array:
    first = arrays[0]
    others = first.shape[:axis] + first.shape[axis + 1 :]
    for x in arrays:
        if x.ndim != first.ndim or x.shape[:axis] + x.shape[axis + 1 :] != others:
            raise ValueError(f"{name}: shapes {first.shape} and {x.shape} differ off axis {axis}")
    if first.ndim > 1 and (order := _native.memory_order(*arrays)) is not None:
        turned = [_views.permuted(x, order) for x in arrays]
        return restored(_join_in_c_order(name, turned, order.index(axis)), order)
    return _join_in_c_order(name, arrays, axis)


def _join_in_c_order(name: str, arrays: list[Array], axis: int) -> Array:
    first = arrays[0]
    dtype = common_dtype(*arrays)
    if _host.takes(name, *arrays, dtype=dtype):
        joined: Array = _host.call(np.concatenate, arrays, axis, dtype=dtype, casting="unsafe")
        return joined
    total = sum(x.shape[axis] for x in arrays)
    result = _views.allocate(first, (*first.shape[:axis], total, *first.shape[axis + 1 :]), dtype)
    start = 0
    for x in arrays:
        result[(*(slice(None),) * axis, slice(start, start := start + x.shape[axis]))] = x
    return result


def _operands(
    name: str, arrays: Sequence[ArrayLike], out: Array | None, dtype: DTypeLike | None, casting: str
) -> list[Array]:
    if len(arrays) == 0:
        raise ValueError(f"{name}: needs at least one array")
    given = as_arrays(name, *arrays)
    if out is not None and dtype is not None:
        raise TypeError(f"{name}: give out or dtype, not both")
    if dtype is None and casting == "same_kind":
        return given
    target = common_dtype(*given) if dtype is None else _dtypes.as_dtype(dtype)
    for x in given:
        check_casting(name, x.dtype, target, casting)
    return [cast(x, target) for x in given]


def _with_scalars_adapted(items: Sequence[Any], dtype: Any, casting: Any) -> Sequence[Any]:
    """Python's numbers take `dtype`, or else that of the other items, as in arithmetic."""
    weak = (int, float, complex)
    if not isinstance(items, list | tuple) or not any(type(item) in weak for item in items):
        return items
    target = promoted("concat", items)[0].dtype if dtype is None else _dtypes.as_dtype(dtype)
    return [weakly_cast(item, target, casting) if type(item) in weak else item for item in items]


def concat(
    arrays: Sequence[ArrayLike],
    axis: int | None = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
) -> Array:
    """A new array that joins these along an existing axis. None flattens them first.

    >>> concat([asarray([1, 2]), asarray([3])]).tolist()
    [1, 2, 3]
    """
    if axis is None:
        arrays = _with_scalars_adapted(arrays, getattr(out, "dtype", dtype), casting)
    given = _operands("concat", arrays, out, dtype, casting)
    if axis is None:
        given, axis = [_views.reshaped(x, (x.size,)) for x in given], 0
    if given[0].ndim == 0:
        raise ValueError("concat: zero-dimensional arrays cannot be joined; use stack")
    joined = _join("concat", given, axis_of("concat", axis, given[0].ndim))
    return deliver("concat", joined, out, casting)


concatenate = concat


def stack(
    arrays: Sequence[ArrayLike],
    axis: int = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
) -> Array:
    """A new array that joins arrays of one shape along a new axis."""
    given = _operands("stack", arrays, out, dtype, casting)
    if len(shapes := dict.fromkeys(x.shape for x in given)) > 1:
        raise ValueError(f"stack: the shapes differ: {', '.join(map(str, shapes))}")
    axis = axis_of("stack", axis, given[0].ndim + 1)
    joined = _join("stack", [expand_dims(x, axis) for x in given], axis)
    return deliver("stack", joined, out, casting)


def roll(a: ArrayLike, shift: int | tuple[int, ...], axis: Axes = None) -> Array:
    """A copy with the elements shifted cyclically along each axis; by default, in C order."""
    x = as_array(a)
    if axis is None:
        return _views.reshaped(roll(_views.reshaped(x, (x.size,)), shift, 0), x.shape)
    # NumPy truncates a shift such as `n / 2`.
    shifts, axes = integers_of(int(shift) if isinstance(shift, float) else shift), integers_of(axis)
    (count,) = broadcast_shape("roll", (len(shifts),), (len(axes),))
    totals = [0] * x.ndim
    for turn in range(count):
        totals[axis_of("roll", axes[turn % len(axes)], x.ndim)] += shifts[turn % len(shifts)]
    result = x
    for at, (total, extent) in enumerate(zip(totals, x.shape, strict=True)):
        if extent and total % extent:
            before, cut = (slice(None),) * at, -total % extent
            parts = [result[(*before, slice(cut, None))], result[(*before, slice(cut))]]
            result = _join("roll", parts, at)
    return copy_in("roll", "K", x, x.dtype) if result is x else result


def tile(A: ArrayLike, reps: ShapeLike) -> Array:
    """A new array of `A` repeated this many times along each of the last axes."""
    x, counts = as_array(A), integers_of(reps)
    if min(counts, default=0) < 0:
        raise ValueError(f"tile: repetitions {counts} are negative")
    ndim = max(x.ndim, len(counts))
    counts = (1,) * (ndim - len(counts)) + counts
    x = x[(*(None,) * (ndim - x.ndim), ...)]
    # Each axis becomes two, its repetitions and then its elements, less those of extent one.
    axes = [
        pair
        for count, extent, stride in zip(counts, x.shape, x._strides, strict=True)
        for pair in ((count, 0), (extent, stride))
        if pair[0] != 1
    ]
    repeated = _native.view(x, [extent for extent, _ in axes], [stride for _, stride in axes])
    shape = [count * extent for count, extent in zip(counts, x.shape, strict=True)]
    return _views.reshaped(_native.convert(repeated, x.dtype), shape)
