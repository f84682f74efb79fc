"""Joining arrays along an axis. Neither function waits for the device."""

from collections.abc import Sequence
from typing import Any

from grilly import _native
from grilly._native import Array
from grilly._ops import concatenate as ops
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import ArrayLike, DTypeLike, axis_of, common_dtype
from grilly.array._common._conversion import as_arrays, cast
from grilly.array._common._function import function, with_shortcut
from grilly.array._common._operands import check_casting, promoted, weakly_cast
from grilly.array._common._order import restored
from grilly.array._common._out import deliver
from grilly.array._manipulation._shapes import expand_dims


def join(name: str, arrays: list[Array], axis: int) -> Array:
    first = arrays[0]
    others = first.shape[:axis] + first.shape[axis + 1 :]
    for x in arrays:
        if x.ndim != first.ndim or x.shape[:axis] + x.shape[axis + 1 :] != others:
            raise ValueError(f"{name}: shapes {first.shape} and {x.shape} differ off axis {axis}")
    dtype = common_dtype(*arrays)
    if first.ndim > 1 and (order := _native.memory_order(*arrays)) is not None:
        turned = tuple([_views.permuted(x, order) for x in arrays])
        return restored(ops.concatenate(turned, order.index(axis), dtype), order)
    return ops.concatenate(tuple(arrays), axis, dtype)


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


@with_shortcut(_native.small_concat)
@function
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
    joined = join("concat", given, axis_of("concat", axis, given[0].ndim))
    return deliver("concat", joined, out, casting)


concatenate = concat


@with_shortcut(_native.small_stack)
@function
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
    joined = join("stack", [expand_dims(x, axis) for x in given], axis)
    return deliver("stack", joined, out, casting)
