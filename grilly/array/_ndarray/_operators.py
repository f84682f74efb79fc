"""Operators with something other than an array or a number on one side."""

import datetime
import operator
import sys
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._runtime._dtypes import UnsupportedDTypeError
from grilly.array._common._conversion import as_arrays
from grilly.array._common._on_host import run_for_foreign
from grilly.array._common._trapping import is_users, trapped

_PROTOCOLS = ("__array_ufunc__", "__array_priority__", "__array_namespace__")
_SLOTS = {
    "add": "add", "subtract": "sub", "multiply": "mul", "divide": "truediv", "remainder": "mod",
    "floor_divide": "floordiv", "pow": "pow", "bitwise_and": "and", "bitwise_or": "or",
    "bitwise_xor": "xor", "bitwise_left_shift": "lshift", "bitwise_right_shift": "rshift",
    "less": "lt", "less_equal": "le", "equal": "eq", "not_equal": "ne", "greater": "gt",
    "greater_equal": "ge",
}  # fmt: skip


def _has_own_say(value: Any) -> bool:
    """Whether NumPy's operators would defer to it, so that ours do too."""
    if type(value) in (Array, np.ndarray) or isinstance(value, np.generic):
        return False
    return any(hasattr(value, name) for name in _PROTOCOLS)


def _knows_only_numpy(value: Any) -> bool:
    """SciPy's sparse matrices and pandas' times have their own say, but not for our arrays."""
    if hasattr(type(value), "tocsr"):
        return not hasattr(type(value), "_takes_grilly_arrays")
    return isinstance(value, datetime.date | datetime.timedelta)


def _converts_to_array(value: Any) -> bool:
    """As in NumPy, `x += series` writes to x, unless the other type has opted out of ufuncs."""
    return getattr(type(value), "__array_ufunc__", None) is not None and hasattr(value, "__array__")


def _repeats(sequence: Any, count: Any) -> bool:
    return isinstance(sequence, list | tuple | str | bytes) and isinstance(count, np.integer)


def _by_numpy(name: str, left: Any, right: Any, in_place: bool) -> Any:
    slot = getattr(operator, f"__{'i' * in_place}{_SLOTS[name]}__")
    return run_for_foreign(slot, (left, right), {})


def other_operator(name: str, left: Any, right: Any, in_place: bool) -> Any:
    """`name` is that of the elementwise operation. One of the operands is an array."""
    if name == "multiply" and (_repeats(left, right) or _repeats(right, left)):
        return NotImplemented
    if _knows_only_numpy(left) or _knows_only_numpy(right):
        return _by_numpy(name, left, right, in_place)
    if _has_own_say(left) or (_has_own_say(right) and not (in_place and _converts_to_array(right))):
        return NotImplemented
    is_from_user = is_users(sys._getframe(1))
    try:
        operands = as_arrays(name, left, right)
    except UnsupportedDTypeError:
        if not is_from_user:
            raise
    else:
        if _native.traps_errors() and is_from_user:
            trapped(name, OPERATIONS[name], getattr(np, name), operands, {})
        if not in_place:
            return OPERATIONS[name](*operands)
        OPERATIONS[name].into(left, *operands)
        return left
    return _by_numpy(name, left, right, in_place)
