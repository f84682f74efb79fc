"""Operators with something other than an array or a number on one side."""

from typing import Any

import numpy as np

from grilly import _native
from grilly._kernels.operations import OPERATIONS
from grilly._native import Array
from grilly.array._conversion import as_arrays
from grilly.array._trapping import trapped

_PROTOCOLS = ("__array_ufunc__", "__array_priority__", "__array_namespace__")


def _is_data(value: Any) -> bool:
    """A sequence that has a say in NumPy's operators gets it in ours too."""
    if type(value) in (Array, np.ndarray) or isinstance(value, np.generic | list | tuple):
        return True
    is_sequence = hasattr(value, "__getitem__") and hasattr(value, "__len__")
    return (
        is_sequence
        and not isinstance(value, str | bytes | dict)
        and not any(hasattr(value, name) for name in _PROTOCOLS)
    )


def _converts_to_array(value: Any) -> bool:
    """As in NumPy, `x += series` writes to x, unless the other type has opted out of ufuncs."""
    return getattr(type(value), "__array_ufunc__", None) is not None and hasattr(value, "__array__")


def _repeats(sequence: Any, count: Any) -> bool:
    return isinstance(sequence, list | tuple) and isinstance(count, np.integer)


def other_operator(name: str, left: Any, right: Any, in_place: bool) -> Any:
    """`name` is that of the elementwise operation. One of the operands is an array."""
    if name == "multiply" and (_repeats(left, right) or _repeats(right, left)):
        return NotImplemented
    if not (_is_data(left) and (_is_data(right) or (in_place and _converts_to_array(right)))):
        return NotImplemented
    operands = as_arrays(name, left, right)
    if _native.traps_errors():
        trapped(name, OPERATIONS[name], getattr(np, name), operands, {})
    if not in_place:
        return OPERATIONS[name](*operands)
    OPERATIONS[name].into(left, *operands)
    return left
