"""Reading and assigning through the keys that basic indexing passes on.

Integer arrays wait for nothing. A mask that comes this far is counted, since the number of its true
elements decides a shape, except where the same value is assigned to all of them. The native layer
keeps to itself the masked updates that need no count.
"""

from typing import Any

from grilly import _native
from grilly._native import Array
from grilly._ops.indexing.compact import compact, scatter_masked
from grilly._ops.indexing.gather import gather
from grilly._ops.indexing.keys import fitted
from grilly._ops.indexing.scatter import scatter
from grilly._runtime import _views
from grilly.array._common._casting import assigned
from grilly.array._common._conversion import as_arrays, asarray, cast, is_number
from grilly.array._common._function import planned
from grilly.array._common._order import restored
from grilly.array._indexing._index_keys import is_basic, parse, read_items


@planned
def get_item(x: Array, given: Any) -> Array:
    items = read_items(given)
    if is_basic(items):
        return x[items]
    key = parse(x, items)
    if (mask := key.only_mask) is not None:
        return compact(key.view, mask, key.axis)
    indices, _ = key.resolved()
    if key.view.ndim == 1 and (axes := _native.memory_order(*indices)) is not None:
        # As in NumPy, the result lies in memory as the indices do.
        return restored(gather(key.view, (_views.permuted(indices[0], axes),), 0), axes)
    return _native.as_scalar(gather(key.view, indices, key.axis))


def _read_value(x: Array, value: Any) -> Array:
    """The value in the dtype of `x`, without leading axes of one element."""
    if is_number(value):
        return _native.full(x.device._context, (), x.dtype, value)
    if type(value) is Array:
        values = cast(assigned(as_arrays("assignment", x, value)[1], x.dtype), x.dtype)
    else:
        values = asarray(value, x.dtype, device=x.device)
    ones = next((axis for axis, extent in enumerate(values.shape) if extent != 1), values.ndim)
    return _native.view(values, values.shape[ones:], values._strides[ones:]) if ones else values


@planned
def set_item(x: Array, given: Any, value: Any) -> None:
    items = read_items(given)
    if is_basic(items):
        x[items] = value
        return
    key, values = parse(x, items), _read_value(x, value)
    if (mask := key.only_mask) is not None:
        scatter_masked(key.view, mask, key.axis, values)
        return
    indices, shape = key.resolved()
    if fitted(values, shape).size:
        scatter(key.view, indices, key.axis, values)
