"""Changing the shape of an array and the order of its axes. None waits for the device."""

import functools
import math
from collections.abc import Sequence

from grilly import _native
from grilly._native import Array
from grilly._runtime import _views
from grilly.array._common._arguments import (
    ArrayLike,
    Axes,
    ShapeLike,
    axes_of,
    axis_of,
    broadcast_shape,
    integers_of,
    reduced_axes,
)
from grilly.array._common._conversion import as_array, as_arrays
from grilly.array._common._function import Operand, function, with_shortcut
from grilly.array._common._order import means_fortran, order_of, reversed_axes


@function
def broadcast_shapes(*shapes: ShapeLike) -> tuple[int, ...]:
    """The shape to which these shapes broadcast."""
    return broadcast_shape("broadcast_shapes", *map(integers_of, shapes))


@function
def broadcast_to(array: Operand, shape: ShapeLike, subok: bool = False) -> Array:
    """A read-only view of `array` repeated to `shape`."""
    shape = integers_of(shape)
    if broadcast_shape("broadcast_to", array.shape, shape) != shape:
        raise ValueError(f"broadcast_to: cannot broadcast shape {array.shape} to {shape}")
    return _views.broadcast(array, shape)


@function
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


@function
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
    given = newshape if shape is None else shape
    if bool in map(type, given if isinstance(given, tuple | list) else [given]):
        raise TypeError(f"reshape: a shape needs integers, not the booleans in {given}")
    extents = _settled_shape(x.shape, integers_of(given))
    if order != "C" and means_fortran("reshape", order, x, "CFA"):
        return reversed_axes(reshape(reversed_axes(x), extents[::-1], copy=copy))
    if copy is None or copy:
        return _views.reshaped(_native.convert(x, x.dtype) if copy else x, extents)
    view = _views.reshaped_view(x, extents)
    if view is None:
        raise ValueError(f"reshape: copy=False, but this array needs a copy for shape {extents}")
    return view


@function
def ravel(a: Operand, order: str | None = "C") -> Array:
    """The elements along one contiguous axis: a view if they lie so already, else a copy.

    The order "K" is that of memory.
    """
    if order_of("ravel", order or "C") == "K":
        a = _views.permuted(a, sorted(range(a.ndim), key=lambda at: -abs(a._strides[at])))
    elif means_fortran("ravel", order, a):
        a = reversed_axes(a)
    elements = _views.contiguous(a)
    line = _native.view(elements, (a.size,), (1,))
    if elements is a:
        return line
    # A copy owns its memory.
    _native.rebind(elements, line)
    return elements


@with_shortcut(_native.plain_transpose)
@function
def permute_dims(a: Operand, axes: Sequence[int] | None = None) -> Array:
    """A view whose axis `i` is axis `axes[i]` of `a`. By default the axes are reversed."""
    order = range(a.ndim)[::-1] if axes is None else axes_of("permute_dims", axes, a.ndim)
    if len(order) != a.ndim:
        raise ValueError(f"permute_dims: axes {axes} do not match an array of shape {a.shape}")
    return _views.permuted(a, order)


transpose = permute_dims


@function
def swapaxes(a: Operand, axis1: int, axis2: int) -> Array:
    """A view with two axes exchanged."""
    first, second = axis_of("swapaxes", axis1, a.ndim), axis_of("swapaxes", axis2, a.ndim)
    order = list(range(a.ndim))
    order[first], order[second] = second, first
    return _views.permuted(a, order)


@function
def moveaxis(a: Operand, source: int | Sequence[int], destination: int | Sequence[int]) -> Array:
    """A view with the axes `source` at `destination` and the others in their order."""
    sources, places = axes_of("moveaxis", source, a.ndim), axes_of("moveaxis", destination, a.ndim)
    if len(sources) != len(places):
        raise ValueError(f"moveaxis: {source} and {destination} differ in length")
    moved = dict(zip(places, sources, strict=True))
    others = (axis for axis in range(a.ndim) if axis not in sources)
    return _views.permuted(a, [moved[at] if at in moved else next(others) for at in range(a.ndim)])


@function
def expand_dims(a: Operand, axis: int | tuple[int, ...] = 0) -> Array:
    """A view with an axis of extent one at each position `axis` of the result."""
    ndim = a.ndim + len(integers_of(axis))
    added = axes_of("expand_dims", axis, ndim)
    return a[(*(None if at in added else slice(None) for at in range(ndim)), ...)]


@function
def squeeze(a: Operand, axis: Axes = None) -> Array:
    """A view without these axes of extent one; by default, without all such."""
    axis = reduced_axes(axis, a.ndim)
    unit_axes = tuple(at for at, extent in enumerate(a.shape) if extent == 1)
    dropped = unit_axes if axis is None else axes_of("squeeze", axis, a.ndim)
    if not set(dropped) <= set(unit_axes):
        raise ValueError(f"squeeze: axis {axis} of shape {a.shape} does not have extent one")
    return a[(*(0 if at in dropped else slice(None) for at in range(a.ndim)), ...)]


@function
def unstack(x: Operand, /, *, axis: int = 0) -> tuple[Array, ...]:
    """The slices of `x` along `axis`, as indexing gives them."""
    return tuple(moveaxis(x, axis_of("unstack", axis, x.ndim), 0))
