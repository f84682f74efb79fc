"""Limiting floats to a range. A shader fuses the two steps, and the host needs a way of its own."""

import numpy as np

from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.primitive import Outline, Result, primitive


def _rule(x: Array, low: float, high: float) -> Outline:
    """The elements of `x`, raised to `low` and then lowered to `high`."""
    return Outline(Result(x.shape, x.dtype))


def _composed(x: Array, low: float, high: float) -> Array:
    return OPERATIONS["minimum"](OPERATIONS["maximum"](x, low), high)


clip_floats = primitive("clip", _rule, host=np.ndarray.clip, composed=_composed)
