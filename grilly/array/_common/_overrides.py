"""`__array_function__` for the array classes of a program that imports Grilly as its NumPy.

Such a class compares the function that it is handed with `np.sum`, which for it is Grilly's. Other
libraries' classes know NumPy's functions, so NumPy dispatches to them.
"""

import contextlib
import functools
import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from grilly._native import Array
from grilly.array._common._on_host import leaves_of

_Dispatcher = type(np.concatenate)


@functools.lru_cache(maxsize=256)
def _is_ported(duck: Any) -> bool:
    variables = getattr(duck.__array_function__, "__globals__", {})
    if variables.get("__name__", "").partition(".")[0] in ("grilly", "grilly_nn"):
        return False
    modules = [value for value in variables.values() if isinstance(value, ModuleType)]
    return np not in modules and any(getattr(it, "ndarray", None) is Array for it in modules)


def call_numpys(ours: Any, numpys: Callable[..., Any], arguments: Any, options: Any) -> Any:
    """Calls `numpys`, unless only such classes override it. They are handed `ours`."""
    candidates = leaves_of(arguments, options) if type(numpys) is _Dispatcher else []
    ducks: dict[Any, Any] = {
        type(value): value
        for value in (*candidates, options.get("like"))
        if hasattr(type(value), "__array_function__")
    }
    overriding = [duck for duck in ducks if duck not in (np.ndarray, Array)]
    # A subclass of NumPy's array passes the function on to its base, which needs NumPy's.
    if not overriding or any(issubclass(it, np.ndarray) or not _is_ported(it) for it in overriding):
        return numpys(*arguments, **options)
    with contextlib.suppress(ValueError):  # some of NumPy's functions have no signature
        inspect.signature(ours).bind(*arguments, **options)
    options = {name: value for name, value in options.items() if name != "like"}
    types = tuple([Array if duck is np.ndarray else duck for duck in ducks])
    # A class is asked before its bases.
    for duck in sorted(overriding, key=lambda it: -sum(issubclass(it, base) for base in ducks)):
        result = ducks[duck].__array_function__(ours, types, tuple(arguments), options)
        if result is not NotImplemented:
            return result
    raise TypeError(
        f"no implementation found for {ours.__name__!r} on types that implement"
        f" __array_function__: {overriding}"
    )
