"""Writing the elements that a mask of the same shape chooses."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.primitive import Outline, primitive


def _rule(target: Array, mask: Array, values: Array) -> Outline:
    """Writes `values` where `mask` is true. Both broadcast to `target`.

    It is one write, which leaves alone what another thread puts in the other elements.
    """
    return Outline(None, steps=target.size, writes=[target])


def _on_host(target: NDArray[Any], mask: NDArray[Any], values: NDArray[Any]) -> None:
    np.copyto(target, values, where=mask.copy() if np.may_share_memory(mask, target) else mask)


def _composed(target: Array, mask: Array, values: Array) -> None:
    OPERATIONS["where"].into(target, mask, values, target)


assign_where = primitive("assign_where", _rule, host=_on_host, composed=_composed)
