"""Keys of the form `x[:, ..., :, *indices]`, whose index arrays stand side by side from an axis."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly._native import Array
from grilly._runtime import _views


def joint_shape(indices: Sequence[Array]) -> tuple[int, ...]:
    shapes = {index.shape for index in indices}
    if len(shapes) == 1:
        return shapes.pop()
    # NumPy's `broadcast_shapes` takes only half the dimensions that an array can have.
    ndim = max(map(len, shapes))
    padded = [(1,) * (ndim - len(shape)) + shape for shape in shapes]
    extents = [set(along) - {1} or {1} for along in zip(*padded, strict=True)]
    if any(len(along) > 1 for along in extents):
        listed = " ".join(str(index.shape) for index in indices)
        raise IndexError(
            f"shape mismatch: indexing arrays could not be broadcast together with shapes {listed}"
        )
    return tuple([along.pop() for along in extents])


def selected_shape(x: Array, indices: Sequence[Array], axis: int) -> tuple[int, ...]:
    return (*x.shape[:axis], *joint_shape(indices), *x.shape[axis + len(indices) :])


def misfit(given: tuple[int, ...], selected: tuple[int, ...]) -> ValueError:
    own, wanted = (str(shape).replace(" ", "") for shape in (given, selected))
    return ValueError(
        f"shape mismatch: value array of shape {own} could not be broadcast to indexing result"
        f" of shape {wanted}"
    )


def fitted(values: Array, shape: tuple[int, ...]) -> Array:
    """What is assigned, broadcast to the shape of the selection."""
    pairs = zip(reversed(values.shape), reversed(shape), strict=False)
    if values.ndim > len(shape) or any(own not in (1, wanted) for own, wanted in pairs):
        raise misfit(values.shape, shape)
    return _views.broadcast(values, shape)


def steps_for_mask(x: Array, mask: Array, axis: int) -> int:
    """The size of the selection, if the mask is true throughout."""
    return mask.size * max(math.prod(x.shape[:axis] + x.shape[axis + mask.ndim :]), 1)


def numpy_key(indices: Sequence[NDArray[Any]], axis: int) -> Any:
    return (*(slice(None),) * axis, *indices)


def apart_from(target: NDArray[Any], data: NDArray[Any]) -> NDArray[Any]:
    """`data` in C order, in memory that a write to `target` leaves alone.

    NumPy goes through its operands in the order of their memory, which decides among duplicates.
    """
    return np.array(data, order="C", copy=np.may_share_memory(data, target) or None)
