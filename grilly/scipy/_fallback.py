"""SciPy's other public names, served through each module's `__getattr__`.

Functions run on the host. Classes, constants, ufuncs and objects such as `stats.norm` are SciPy's.
"""

import contextlib
import functools
import importlib
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from grilly.array._interop._twins import Twins, joined
from grilly.scipy._on_host import are_lone, offer_to_scipy, run_on_lone_values

_PACKAGE = "grilly.scipy"
# SciPy only hands these on to the program's own function, so their arrays stay on the device.
# Fortran calls `sort`, and counts its parameters first.
_FOR_CALLBACKS = ("args", "fargs", "func_args", "kwargs", "sort")


def _own_version(path: str, found: Any) -> Any:
    """Ours of the same object, for a second path to it such as `ndimage.filters.sobel`."""
    *modules, name = path.split(".")
    while modules := modules[:-1]:
        above = ".".join(modules)
        ours = vars(importlib.import_module(joined(_PACKAGE, above))).get(name)
        if ours is not None and getattr(twins.original(above), name, None) is found:
            return ours
    return None


def _parameters_for_callbacks(function: Callable[..., Any]) -> dict[str, int | None]:
    """Their names, each with its position if it has one."""
    with contextlib.suppress(TypeError, ValueError):  # compiled code may have no signature
        return {
            it.name: at if it.kind is it.POSITIONAL_OR_KEYWORD else None
            for at, it in enumerate(inspect.signature(function).parameters.values())
            if it.name in _FOR_CALLBACKS and it.kind in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY)
        }
    return {}


def on_host(path: str, function: Callable[..., Any]) -> Callable[..., Any]:
    handed_on = _parameters_for_callbacks(function)
    # LAPACK's Schur routines take such a function first.
    positions = {0} if path.endswith(("gees", "gges")) else set(handed_on.values())

    @functools.wraps(function)
    def hosted(*arguments: Any, **options: Any) -> Any:
        if are_lone(arguments) and are_lone(options.values()):
            return run_on_lone_values(path, function, arguments, options)
        kept = {name: options.pop(name) for name in handed_on if name in options}

        def scipys(*given: Any, **named: Any) -> Any:
            joint = [arguments[at] if at in positions else it for at, it in enumerate(given)]
            return function(*joint, **named, **kept)

        others = tuple(None if at in positions else it for at, it in enumerate(arguments))
        return offer_to_scipy(path, scipys, others, options)

    # Pickles find a function by these.
    hosted.__module__, _, hosted.__qualname__ = joined(_PACKAGE, path).rpartition(".")
    return hosted


def _served(path: str, found: Any) -> Any:
    if (ours := _own_version(path, found)) is not None:
        return ours
    if isinstance(ufunc := getattr(found, "__wrapped__", None), np.ufunc):
        return ufunc  # SCIPY_ARRAY_API has put a function around it
    is_function = inspect.isroutine(found) or type(found).__name__ == "fortran"
    return on_host(path, found) if is_function else found


twins = Twins(_PACKAGE, scipy, _served, {"__version__": lambda: scipy.__version__})
