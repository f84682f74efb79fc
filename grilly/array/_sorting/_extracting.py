"""What a condition picks. The count decides a shape, so each of these waits for the device."""

from grilly._native import Array
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import ArrayLike, axis_of
from grilly.array._common._conversion import as_array, as_arrays, cast
from grilly.array._common._function import function
from grilly.array._common._operands import along, flat, with_ndim
from grilly.array._common._out import deliver
from grilly.array._manipulation._joining import stack
from grilly.array._sorting._searching import nonzero


@function
def argwhere(a: ArrayLike) -> Array:
    """A row of indices for each element that is not zero. Waits for the device.

    >>> argwhere(asarray([[0, 5], [6, 0]])).tolist()
    [[0, 1], [1, 0]]
    """
    x = as_array(a)
    return stack(nonzero(x), 1) if x.ndim else _views.allocate(x, (bool(x), 0), _dtypes.int64)


@function
def flatnonzero(a: ArrayLike) -> Array:
    """The flat indices of the elements that are not zero. Waits for the device."""
    return nonzero(flat(as_array(a)))[0]


def _compress(name: str, condition: Array, x: Array, axis: int) -> Array:
    if condition.ndim != 1:
        raise ValueError(f"{name}: the condition needs one dimension, not shape {condition.shape}")
    mask, extent = cast(condition, _dtypes.bool_), x.shape[axis]
    if mask.size > extent and mask[extent:].any():
        raise IndexError(f"{name}: the condition holds out of bounds of an axis of size {extent}")
    return x[along(axis, slice(mask.size))][along(axis, mask[:extent])]


@function
def compress(
    condition: ArrayLike, a: ArrayLike, axis: int | None = None, out: Array | None = None
) -> Array:
    """The slices along `axis` where `condition` holds; by default, of `a` flattened. Waits."""
    condition, x = as_arrays("compress", condition, a)
    x = flat(x) if axis is None else with_ndim(x, 1)
    kept = _compress("compress", condition, x, axis_of("compress", axis or 0, x.ndim))
    return deliver("compress", kept, out)


@function
def extract(condition: ArrayLike, arr: ArrayLike) -> Array:
    """The elements of `arr` where `condition` holds, both flattened. Waits for the device."""
    condition, x = map(flat, as_arrays("extract", condition, arr))
    return _compress("extract", condition, x, 0)
