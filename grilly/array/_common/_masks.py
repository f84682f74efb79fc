"""NumPy's `where` argument, which leaves elements out."""

from typing import Any

from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import broadcast_shape
from grilly.array._common._conversion import as_arrays, cast


def mask_for(name: str, where: Any, x: Array) -> Array:
    """`where` as booleans with the shape of `x`."""
    mask = as_arrays(name, x, where)[1]
    if mask.dtype != _dtypes.bool_ and hasattr(where, "dtype"):
        raise TypeError(f"{name}: where must hold booleans, not {mask.dtype}")
    if broadcast_shape(name, mask.shape, x.shape) != x.shape:
        raise ValueError(f"{name}: where has shape {mask.shape}, which does not fit {x.shape}")
    mask = cast(mask, _dtypes.bool_)
    return mask if mask.shape == x.shape else _views.broadcast(mask, x.shape)


def masked(name: str, x: Array, where: Any, neutral: Any) -> Array:
    """`x` with `neutral` in place of the elements that `where` leaves out."""
    if where is True:
        return x
    return OPERATIONS["where"](mask_for(name, where, x), x, x.dtype.type(neutral))
