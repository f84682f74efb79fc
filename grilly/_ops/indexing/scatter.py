"""Writing through index arrays.

An index out of bounds writes nothing, and raises IndexError: at once on the host, and on a device
when the target is read.
"""

import math
from typing import Any

from numpy.typing import NDArray

from grilly._native import Array
from grilly._ops.indexing.keys import apart_from, numpy_key, selected_shape
from grilly._ops.indexing.offsets import drop_duplicates, locate, write_at
from grilly._ops.primitive import Outline, primitive
from grilly._runtime import _views


def _rule(target: Array, indices: tuple[Array, ...], axis: int, values: Array) -> Outline:
    """Assigns to what `gather` would read, which is not empty. The last of duplicates stays.

    `values` has the target's dtype, and broadcasts to the selection.
    """
    return Outline(None, math.prod(selected_shape(target, indices, axis)), [target])


def _on_host(
    target: NDArray[Any], indices: tuple[NDArray[Any], ...], axis: int, values: NDArray[Any]
) -> None:
    key = numpy_key([apart_from(target, index) for index in indices], axis)
    target[key] = apart_from(target, values)


def _on_device(target: Array, indices: tuple[Array, ...], axis: int, values: Array) -> None:
    axes = range(axis, axis + len(indices))
    offsets = _views.contiguous(locate(indices, target.shape[axis:], target._strides[axis:]))
    drop_duplicates(offsets, target, axes)
    write_at(target, axes, offsets, _views.broadcast(values, selected_shape(target, indices, axis)))


scatter = primitive("scatter", _rule, host=_on_host, device=_on_device)
