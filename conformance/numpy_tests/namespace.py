"""What one of NumPy's test modules gets when it imports NumPy: Grilly, wherever it has the name."""

import builtins
import hashlib
import importlib
import inspect
import re
import sys
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any

from conformance.redirected.source import Redirection

# Where the public functions live that tests import from private modules.
_HOMES = ("", ".linalg", ".fft", ".lib.stride_tricks", ".lib.scimath", ".lib.array_utils")
# The other helpers of `numpy.testing` call what they are given, which must stay on the device.
COMPARISON = re.compile(r"assert_\w*(equal|close|less|ulp)\w*")
_SHARED_PRIVATE_NAMES = ("__array_namespace_info__", "_rand")


def _ours(path: str, name: str) -> Any:
    return getattr(importlib.import_module(f"grilly.array{path}"), name)


def _public_home(name: str, member: object) -> str | None:
    if name.startswith("_"):
        return None
    modules = {home: importlib.import_module(f"numpy{home}") for home in _HOMES}
    return next((home for home in _HOMES if vars(modules[home]).get(name, ...) is member), None)


class StandIn(ModuleType):
    """Stands for the NumPy module of the same name."""

    def __getattr__(self, name: str) -> Any:
        member = self._find(name, getattr(sys.modules[self.__name__], name))
        setattr(self, name, member)
        return member

    # Some tests draw their cases from a module's contents.
    def __dir__(self) -> list[str]:
        return dir(sys.modules[self.__name__])

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        return {name: getattr(self, name) for name in vars(sys.modules[self.__name__])}

    def _find(self, name: str, numpys: Any) -> Any:
        path = self.__name__.removeprefix("numpy")
        if inspect.ismodule(numpys):
            return StandIn(numpys.__name__) if numpys.__name__.startswith("numpy") else numpys
        if path.startswith(".testing"):
            is_comparison = path == ".testing" and COMPARISON.fullmatch(name)
            return _ours(path, name) if is_comparison else numpys
        if name in _SHARED_PRIVATE_NAMES or not (name[0] == "_" or "._" in path):
            return _ours(path, name)
        home = _public_home(name, numpys)
        return numpys if home is None else _ours(home, name)


class _Hashes(ModuleType):
    """`hashlib`. Tests of exact random values compare digests, and our arrays are no buffers."""

    def __getattr__(self, name: str) -> Any:
        return getattr(hashlib, name)

    def sha256(self, data: Any = b"") -> Any:
        return hashlib.sha256(data.tobytes() if hasattr(data, "tobytes") else data)


def redirected_import(
    name: str,
    globals: Mapping[str, object] | None = None,
    locals: Mapping[str, object] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    if name == "hashlib":
        return _Hashes(name)
    module = builtins.__import__(name, globals, locals, fromlist, level)
    # Compiled code imports with the globals of its Python caller and an empty list.
    is_redirected = name.partition(".")[0] == "numpy" and fromlist != []
    return StandIn(module.__name__) if is_redirected else module


def is_private(module: str, name: str) -> bool:
    """Whether a member of a module is NumPy's, and has no public name. Test helpers are not."""
    if not module.startswith("numpy") or ".test" in module or name.startswith("__"):
        return False
    member = getattr(sys.modules.get(module), name, None)
    if inspect.ismodule(member) or "._" not in f"{module}.{name}":
        return False
    return _public_home(name, member) is None


REDIRECTION = Redirection(redirected_import, StandIn, is_private)
