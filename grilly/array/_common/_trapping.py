"""Floating-point errors, for a program that asks `errstate` or `seterr` to hear of them.

Shaders set no flags. So each call is computed as usual and its result is inspected, which waits. If
that may hide an error, NumPy repeats the call on the host, and raises, calls or logs as it is told.
"""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np
from numpy._core import umath

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.on_host import noting_errors
from grilly._ops.elementwise.operations import OPERATIONS, ROWS
from grilly._runtime import _dtypes
from grilly._runtime._observing import observe
from grilly._runtime._warnings import is_ours
from grilly.array._common._on_host import leaves_of, mapped
from grilly.array._common._reduction import reduce

ERROR_STATE = vars(umath)["_extobj_contextvar"]
# Their integer results show nothing of a division by zero, or of a NaN that was cast.
_HIDING = {"astype", "divmod", "floor_divide", "fmod", "reciprocal", "remainder"}
_SCALAR_OPERATORS = {"add": "__add__", "subtract": "__sub__", "multiply": "__mul__"}


@noting_errors
def noting_state() -> object:
    return ERROR_STATE.get()


def asks_for_traps() -> bool:
    """Warnings do not count where they are NumPy's default, which every program has."""
    modes = np.geterr()
    return modes["under"] != "ignore" or not set(modes.values()) <= {"ignore", "warn"}


def is_users(caller: FrameType) -> bool:
    """Grilly's own steps may overflow on purpose. NumPy's protocols only pass a call on."""
    return (
        not is_ours(caller)
        or caller.f_globals["__name__"] == "grilly.array._interop._numpy_protocols"
    )


def _may_hide_error(name: str, result: Any, underflow_counts: bool) -> bool:
    if type(result) is not Array or result.size == 0:
        return False
    if result.dtype.kind not in "fc":
        return name.partition(".")[0] in _HIDING or (
            result._is_scalar and name in _SCALAR_OPERATORS
        )
    is_ordinary = OPERATIONS["isfinite"](result)
    if underflow_counts:
        is_ordinary &= abs(result) >= float(np.finfo(result.dtype).smallest_normal)
    return not reduce("all", "logical_and", is_ordinary, None, False, _dtypes.bool_)


def _copied(value: Any) -> Any:
    return value.copy("K") if isinstance(value, Array | np.ndarray) else value


def _on_host(value: Any) -> Any:
    if type(value) is not Array:
        return value
    data = _native.read_host(value)
    return data[()] if value._is_scalar else data.copy()


def trapped(
    name: str, ours: Callable[..., Any], numpys: Callable[..., Any], arguments: Any, options: Any
) -> Any:
    """What `ours` gives, once the errors that `numpys` would meet have been signalled."""
    underflow_counts = np.geterr()["under"] != "ignore"
    name = "astype" if options.get("casting") == "unsafe" else name
    with np.errstate(all="ignore"):
        # The call may write to its arguments.
        before = mapped(_copied, (arguments, options))
        result = ours(*arguments, **options)
        results = leaves_of(arguments[0] if result is None and arguments else result)
        is_suspect = any(_may_hide_error(name, it, underflow_counts) for it in results)
    if is_suspect:
        with observe(None):
            arguments, options = mapped(_on_host, before)
        numpys(*arguments, **options)
    return result


def trap_operator(name: str, *operands: Any) -> Any:
    def numpys(*values: Any) -> Any:
        # Only the operators of scalars signal an integer's overflow.
        if name in _SCALAR_OPERATORS and all(isinstance(it, np.integer) for it in values):
            return getattr(values[0], _SCALAR_OPERATORS[name])(values[1])
        return getattr(np, name, ROWS[name].numpy)(*values)

    if not is_users(sys._getframe(1)):
        return OPERATIONS[name](*operands)
    return trapped(name, OPERATIONS[name], numpys, operands, {})
