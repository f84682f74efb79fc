"""What one of SciPy's test modules gets for its imports.

Of SciPy, it gets ours wherever we have the function or class. The others are references, so they
stay SciPy's. NumPy stays too, but its checks take our arrays for its own.
"""

import builtins
import functools
import importlib
import inspect
import pkgutil
import sys
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

import numpy as np

import grilly.array as xp
import grilly.scipy
from conformance.numpy_tests.namespace import COMPARISON
from conformance.redirected.source import Redirection
from grilly.array._common._on_host import leave_to_numpy, mapped
from grilly.scipy._fallback import twins
from grilly.scipy._on_host import lowered


@functools.cache
def _own_versions() -> dict[int, Any]:
    """By the identity of SciPy's object, since tests import from private modules too."""
    found = {}
    for package in pkgutil.walk_packages(grilly.scipy.__path__, "grilly.scipy."):
        if "._" not in package.name:
            theirs = twins.original(package.name.removeprefix("grilly.scipy."))
            for name, ours in vars(importlib.import_module(package.name)).items():
                if name[0] != "_" and callable(ours) and hasattr(theirs, name):
                    found[id(getattr(theirs, name))] = ours
    # The tests use it only for routines that we lack, as references.
    del found[id(twins.original("linalg.get_lapack_funcs"))]
    for name in ("cdist", "pdist"):
        theirs = twins.original(f"spatial.distance.{name}")
        found[id(theirs)] = _with_reference_metrics(found[id(theirs)], theirs)
    return found


def _reference(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def reference(*arguments: Any, **options: Any) -> Any:
        return leave_to_numpy(function, mapped(lowered, arguments), mapped(lowered, options))

    return reference


def _with_reference_metrics(ours: Any, theirs: Any) -> Callable[..., Any]:
    """A metric such as "test_cosine" asks for SciPy's plain Python, to compare the other with."""

    @functools.wraps(theirs)
    def either(*arguments: Any, **options: Any) -> Any:
        given = (*arguments, options.get("metric"))
        is_reference = any(isinstance(it, str) and it.startswith("test_") for it in given)
        return (_reference(theirs) if is_reference else ours)(*arguments, **options)

    return either


class _EitherArray(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return type(instance) is xp.ndarray or isinstance(instance, np.ndarray)

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is xp.ndarray or other is np.ndarray

    __hash__ = type.__hash__


_NUMPYS = {"ndarray": _EitherArray("ndarray", (np.ndarray,), {}), "isscalar": xp.isscalar}


class StandIn(ModuleType):
    """Stands for the module of SciPy's or NumPy's with the same name."""

    def __getattr__(self, name: str) -> Any:
        member = self._find(name, getattr(sys.modules[self.__name__], name))
        setattr(self, name, member)
        return member

    def __dir__(self) -> list[str]:
        return dir(sys.modules[self.__name__])

    def _find(self, name: str, theirs: Any) -> Any:
        if inspect.ismodule(theirs):
            return stand_in_for(theirs)
        if self.__name__ == "numpy":
            return _NUMPYS.get(name, theirs)
        if self.__name__ == "numpy.testing":
            return getattr(xp.testing, name) if COMPARISON.fullmatch(name) else theirs
        if id(theirs) in _own_versions():
            return _own_versions()[id(theirs)]
        is_helper = self.__name__.startswith("scipy._") or ".tests" in self.__name__
        # `cdist` knows SciPy's metrics by their identity.
        is_kept = is_helper or self.__name__ == "scipy.spatial.distance"
        return _reference(theirs) if inspect.isfunction(theirs) and not is_kept else theirs


@functools.cache
def stand_in_for(module: ModuleType) -> ModuleType:
    name = module.__name__
    is_redirected = name in ("numpy", "numpy.testing") or name.partition(".")[0] == "scipy"
    return StandIn(name) if is_redirected and name != "scipy.conftest" else module


def redirected_import(
    name: str,
    globals: Mapping[str, object] | None = None,
    locals: Mapping[str, object] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    module = builtins.__import__(name, globals, locals, fromlist, level)
    # Compiled code imports with the globals of its Python caller and an empty list.
    return module if fromlist == [] else stand_in_for(module)


def is_private(module: str, name: str) -> bool:
    """Whether a member of a module is SciPy's, and has no public name. Test helpers are not."""
    if not module.startswith("scipy") or module.startswith("scipy._lib") or ".tests" in module:
        return False
    member = getattr(sys.modules.get(module), name, None)
    if inspect.ismodule(member) or "._" not in f"{module}.{name}" or name.startswith("__"):
        return False
    return name[0] == "_" or not hasattr(sys.modules[module.partition("._")[0]], name)


REDIRECTION = Redirection(redirected_import, StandIn, is_private)
