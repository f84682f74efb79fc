"""NumPy's other public names, served through each module's `__getattr__`.

Functions run on the host. Classes and constants are NumPy's own. A submodule gets a twin with the
same `__getattr__`, which can be imported by name too.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from grilly._runtime import _dtypes
from grilly.array._common._on_host import run_on_host
from grilly.array._common._overrides import call_numpys
from grilly.array._interop._twins import Twins, joined
from grilly.array._ndarray._broadcast import broadcast

_PACKAGE = "grilly.array"
_DESCRIPTIONS = (*functools.WRAPPER_ASSIGNMENTS, "__signature__", "__text_signature__")

# `grilly run` sets this: the program takes Grilly for the NumPy that its libraries use.
stands_for_numpy = False


class _HostUfunc:
    """A ufunc of NumPy's, whose methods run on the host too."""

    def __init__(self, name: str, ufunc: np.ufunc) -> None:
        self._name, self._ufunc = name, ufunc
        self.__doc__ = ufunc.__doc__

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return run_on_host(self._name, self._ufunc, arguments, options)

    def __repr__(self) -> str:
        return repr(self._ufunc)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") and name != "__name__":
            raise AttributeError(name)
        member = getattr(self._ufunc, name)
        return _hosted(f"{self._name}.{name}", member) if callable(member) else member


class vectorize(np.vectorize):
    """As NumPy's. It calls a Python function for each element, so it runs on the host."""

    __module__: Any = _PACKAGE

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if not callable(self.pyfunc):  # a decorator with arguments, now given its function
            return super().__call__(*arguments, **options)
        return run_on_host("vectorize", super().__call__, arguments, options)


_OWN_CLASSES = {"broadcast": broadcast, "vectorize": vectorize}


def _hosted(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def numpys(*arguments: Any, **options: Any) -> Any:
        return call_numpys(hosted, function, arguments, options)

    @functools.wraps(function, _DESCRIPTIONS, updated=())
    def hosted(*arguments: Any, **options: Any) -> Any:
        result = run_on_host(name, numpys, arguments, options)
        return _HostUfunc(result.__name__, result) if isinstance(result, np.ufunc) else result

    # Pickles find a function by these.
    module, _, hosted.__qualname__ = joined(_PACKAGE, name).rpartition(".")
    hosted.__module__ = module
    return hosted


def _served(path: str, found: Any) -> Any:
    if path in _OWN_CLASSES:
        return _OWN_CLASSES[path]
    if isinstance(found, np.ufunc):
        return _HostUfunc(path, found)
    is_function = callable(found) and not inspect.isclass(found)
    return _hosted(path, found) if is_function and not path.startswith("typing.") else found


twins = Twins(
    _PACKAGE,
    np,
    _served,
    {"__version__": lambda: np.__version__, "bfloat16": lambda: _dtypes.load_bfloat16().type},
    loaded_on_use=("fused", "random", "special"),
)
