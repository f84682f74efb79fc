"""NumPy's other public names, served through each module's `__getattr__`.

Functions run on the host. Classes and constants are NumPy's own. A submodule gets a twin with the
same `__getattr__`, which can be imported by name too.
"""

import functools
import importlib
import inspect
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np

from grilly._runtime import _dtypes
from grilly.array._common._on_host import run_on_host
from grilly.array._common._overrides import call_numpys
from grilly.array._ndarray._broadcast import broadcast

_PACKAGE = "grilly.array"
_LOADED_ON_USE = ("fused", "random", "special")
_DESCRIPTIONS = (*functools.WRAPPER_ASSIGNMENTS, "__signature__", "__text_signature__")

# `grilly run` sets this: the program takes Grilly for the NumPy that its libraries use.
stands_for_numpy = False


def _joined(*parts: str) -> str:
    return ".".join(filter(None, parts))


def _numpys(path: str) -> Any:
    """The object at a dotted path under `numpy`, or AttributeError."""
    found: Any = np
    for name in filter(None, path.split(".")):
        try:
            found = getattr(found, name)
        except AttributeError as error:
            try:
                found = importlib.import_module(f"{found.__name__}.{name}")
            except ImportError:
                raise error from None
    return found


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
    module, _, hosted.__qualname__ = _joined(_PACKAGE, name).rpartition(".")
    hosted.__module__ = module
    return hosted


@functools.cache
def _served(path: str) -> Any:
    found = _numpys(path)
    if inspect.ismodule(found):
        is_numpys = found.__name__.startswith("numpy.")
        return importlib.import_module(_joined(_PACKAGE, path)) if is_numpys else found
    if path in _OWN_CLASSES:
        return _OWN_CLASSES[path]
    if isinstance(found, np.ufunc):
        return _HostUfunc(path, found)
    is_function = callable(found) and not inspect.isclass(found)
    return _hosted(path, found) if is_function and not path.startswith("typing.") else found


def _exported(path: str) -> list[str]:
    """What `import *` gives: NumPy's names, and the functions and types that are only ours."""
    numpys = _numpys(path)
    names = getattr(numpys, "__all__", None) or [it for it in dir(numpys) if it[0] != "_"]
    own = vars(sys.modules[_joined(_PACKAGE, path)])
    extras = [
        name
        for name, member in own.items()
        if name[0] != "_" and callable(member) and member is not module_getattr
        if member is not module_dir
    ]
    return sorted({*names, *extras, *(() if path else ["bfloat16"])})


def module_getattr(path: str) -> Callable[[str], Any]:
    """The `__getattr__` for the twin of the module at `path` under `numpy`; "" is the top."""
    module = _joined(_PACKAGE, path)

    def lookup(name: str) -> Any:
        if name == "__all__":
            return _exported(path)
        if not path and name == "__version__":
            return np.__version__
        if not path and name == "bfloat16":
            return _dtypes.load_bfloat16().type
        if not path and name in _LOADED_ON_USE:
            return importlib.import_module(f"{module}.{name}")
        missing = f"module {module!r} has no attribute {name!r}"
        if not name.isidentifier() or name.startswith("_"):
            raise AttributeError(missing)
        try:
            return _served(_joined(path, name))
        except AttributeError as error:
            # For a name that NumPy has removed, its message says what to use.
            advice = "" if str(error).endswith(f"has no attribute {name!r}") else f": {error}"
            raise AttributeError(missing + advice) from None

    return lookup


def module_dir(path: str) -> Callable[[], list[str]]:
    """The `__dir__` that goes with `module_getattr`."""

    def names() -> list[str]:
        own = vars(sys.modules[_joined(_PACKAGE, path)])
        return sorted({*own, *_exported(path), *(() if path else _LOADED_ON_USE)})

    return names


class _TwinFinder:
    """Imports the twins. It comes last, so that it is asked only for modules without a file."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        inner = name.removeprefix(f"{_PACKAGE}.")
        if inner == name or any(part.startswith("_") for part in inner.split(".")):
            return None
        try:
            found = _numpys(inner)
        except AttributeError:
            return None
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True) if inspect.ismodule(found) else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        path = module.__name__.removeprefix(f"{_PACKAGE}.")
        vars(module).update(
            __doc__=f"`numpy.{path}`, for Grilly arrays. NumPy runs it on the host.",
            __getattr__=module_getattr(path),
            __dir__=module_dir(path),
        )


def install_twins() -> None:
    sys.meta_path.append(_TwinFinder())
