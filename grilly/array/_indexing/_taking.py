"""Reading the elements that indices pick. Neither function waits for the device."""

import math

from grilly import _native
from grilly._native import Array
from grilly._ops.indexing.gather import gather, gather_along
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import axis_of, broadcast_shape
from grilly.array._common._conversion import cast
from grilly.array._common._deprecations import deprecated, numpy_is_at_least
from grilly.array._common._function import Operand, function
from grilly.array._common._operands import flat, with_axis
from grilly.array._common._out import deliver
from grilly.array._indexing._bounds import by_mode, check_now


def deliver_taken(name: str, taken: Array, out: Array | None) -> Array:
    """As `deliver`. From 2.5 on, NumPy casts to an `out` of any kind, and warns."""
    if out is None:
        return taken
    held = getattr(out, "dtype", taken.dtype)
    if not _dtypes.can_cast(taken.dtype, held, "same_kind") and numpy_is_at_least("2.5"):
        change = f"{name} gives {taken.dtype}, and out holds {held}"
        deprecated("2.5", f"Implicit casting of output to a different kind is deprecated: {change}")
        return deliver(name, taken, out, "unsafe")
    return deliver(name, taken, out)


@function
def take(
    a: Operand,
    indices: Operand,
    axis: int | None = None,
    out: Array | None = None,
    mode: str = "raise",
) -> Array:
    """A new array of the slices of `a` at `indices` along `axis`; by default, of `a` flattened.

    Negative indices count from the end. One out of bounds raises IndexError, on a Vulkan device
    when the result is read, unless `mode` is "wrap" or "clip".

    >>> take(asarray([10, 20, 30]), asarray([2, 0, -1])).tolist()
    [30, 10, 30]
    """
    x = flat(a) if axis is None or a.ndim == 0 else a
    axis = axis_of("take", 0 if axis is None else axis, x.ndim)
    if indices.dtype.kind not in "biu" and indices.size:
        raise TypeError(f"take: indices must be integers, not {indices.dtype}")
    size = indices.size * math.prod(x.shape[:axis] + x.shape[axis + 1 :])
    if x.shape[axis] == 0 and (size or (indices.size and mode == "raise")):
        raise IndexError("take: cannot take from an empty axis")
    if indices.dtype.kind not in "iu" or mode != "raise":
        indices = by_mode("take", cast(indices, _dtypes.int64), x.shape[axis], mode)
    elif x.size == 0:
        check_now(x, (indices,), axis)
    taken = gather(x, (indices,), axis)
    return deliver_taken("take", _native.as_scalar(taken), out)


@function
def take_along_axis(arr: Operand, indices: Operand, axis: int | None = -1) -> Array:
    """A new array of the elements that `indices` picks from each line of `arr` along `axis`.

    The other axes broadcast; with `axis=None`, `arr` is flattened. Indices are treated as in
    `take`, and the call does not wait.

    >>> take_along_axis(asarray([[10, 20], [30, 40]]), asarray([[1], [0]])).tolist()
    [[20], [30]]
    """
    name = "take_along_axis"
    x, axis = with_axis(name, arr, axis)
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
    return gather_along(x, _views.broadcast(indices, shape), axis)
