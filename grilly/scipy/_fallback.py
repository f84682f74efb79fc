"""SciPy's other public names, served through each module's `__getattr__`.

Functions run on the host. Classes, constants, ufuncs and objects such as `stats.norm` are SciPy's.
"""

import functools
import importlib
import inspect
from collections.abc import Callable
from typing import Any

import scipy

from grilly.array._interop._twins import Twins, joined
from grilly.scipy._on_host import run_in_scipy

_PACKAGE = "grilly.scipy"


def _own_version(path: str, found: Any) -> Any:
    """Ours of the same object, for a second path to it such as `ndimage.filters.sobel`."""
    *modules, name = path.split(".")
    while modules := modules[:-1]:
        above = ".".join(modules)
        ours = vars(importlib.import_module(joined(_PACKAGE, above))).get(name)
        if ours is not None and getattr(twins.original(above), name, None) is found:
            return ours
    return None


def _hosted(path: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def hosted(*arguments: Any, **options: Any) -> Any:
        return run_in_scipy(path, function, arguments, options)

    # Pickles find a function by these.
    hosted.__module__, _, hosted.__qualname__ = joined(_PACKAGE, path).rpartition(".")
    return hosted


def _served(path: str, found: Any) -> Any:
    if (ours := _own_version(path, found)) is not None:
        return ours
    is_function = inspect.isroutine(found) or type(found).__name__ == "fortran"
    return _hosted(path, found) if is_function else found


twins = Twins(_PACKAGE, scipy, _served, {"__version__": lambda: scipy.__version__})
