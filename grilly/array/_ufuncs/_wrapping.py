"""NumPy's `__array_wrap__`, by which an operand that is no array chooses the type of a result."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from grilly.array._common._deprecations import deprecated
from grilly.array._common._foreign import has_foreign


def _priority(value: Any) -> float:
    return getattr(value, "__array_priority__", 0.0)


def _wraps(value: Any) -> bool:
    """NumPy's scalars and other libraries' arrays are only converted."""
    return hasattr(type(value), "__array_wrap__") and not (
        hasattr(value, "__dlpack__") or isinstance(value, np.generic) or _priority(value) < 0
    )


def _call(wrap: Any, *arguments: Any) -> Any:
    """As in NumPy, a method that takes fewer than the three arguments is deprecated."""
    try:
        return wrap(*arguments)
    except TypeError:
        if len(arguments) == 1:
            raise
    result = _call(wrap, *arguments[:-1])
    if len(arguments) == 3:
        deprecated("2.0", "__array_wrap__ should take the arguments context and return_scalar too")
    return result


def wrapped(results: Any, ufunc: object, operands: Sequence[Any]) -> Any:
    """The results, as the operand of the highest priority wants them. A fold names no ufunc."""
    wrappers = list(filter(_wraps, operands))
    parts = results if type(results) is tuple else (results,)
    if not wrappers or has_foreign(operands):
        return results
    wrap = max(wrappers, key=_priority).__array_wrap__
    made = [
        _call(wrap, it[...], None if ufunc is None else (ufunc, operands, at), it.ndim == 0)
        for at, it in enumerate(parts)
    ]
    return tuple(made) if type(results) is tuple else made[0]
