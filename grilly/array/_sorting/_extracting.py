"""What a condition picks. The count decides a shape, so each of these waits for the device."""

from grilly._native import Array
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import axis_of
from grilly.array._common._conversion import cast
from grilly.array._common._function import Operand, function
from grilly.array._common._operands import along, flat, with_ndim
from grilly.array._indexing._taking import deliver_taken
from grilly.array._manipulation._joining import stack
from grilly.array._sorting._searching import nonzero


@function
def argwhere(a: Operand) -> Array:
    """A row of indices for each element that is not zero. Waits for the device.

    >>> argwhere(asarray([[0, 5], [6, 0]])).tolist()
    [[0, 1], [1, 0]]
    """
    return stack(nonzero(a), 1) if a.ndim else _views.allocate(a, (bool(a), 0), _dtypes.int64)


@function
def flatnonzero(a: Operand) -> Array:
    """The flat indices of the elements that are not zero. Waits for the device."""
    return nonzero(flat(a))[0]


def _compress(name: str, condition: Array, x: Array, axis: int) -> Array:
    if condition.ndim != 1:
        raise ValueError(f"{name}: the condition needs one dimension, not shape {condition.shape}")
    mask, extent = cast(condition, _dtypes.bool_), x.shape[axis]
    if mask.size > extent and mask[extent:].any():
        raise IndexError(f"{name}: the condition holds out of bounds of an axis of size {extent}")
    return x[along(axis, slice(mask.size))][along(axis, mask[:extent])]


@function
def compress(
    condition: Operand, a: Operand, axis: int | None = None, out: Array | None = None
) -> Array:
    """The slices along `axis` where `condition` holds; by default, of `a` flattened. Waits."""
    x = flat(a) if axis is None else with_ndim(a, 1)
    kept = _compress("compress", condition, x, axis_of("compress", axis or 0, x.ndim))
    return deliver_taken("compress", kept, out)


@function
def extract(condition: Operand, arr: Operand) -> Array:
    """The elements of `arr` where `condition` holds, both flattened. Waits for the device."""
    return _compress("extract", flat(condition), flat(arr), 0)
