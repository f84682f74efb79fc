"""The classes and functions that a checkpoint may name. No name is ever imported or called."""

import argparse
import contextlib
import dataclasses
import inspect
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any

from grilly_nn.serialization._reader import Unreadable

_PLAIN = (argparse.Namespace, types.SimpleNamespace)
_added: list[Any] = []


def add_safe_globals(safe_globals: Iterable[Any]) -> None:
    """Lets `load` make objects of these classes, and refer to these functions."""
    _added.extend(safe_globals)


def get_safe_globals() -> list[Any]:
    """What `add_safe_globals` has added."""
    return list(_added)


def clear_safe_globals() -> None:
    """Takes back what `add_safe_globals` has added."""
    _added.clear()


@contextlib.contextmanager
def safe_globals(safe_globals: Iterable[Any]) -> Iterator[None]:
    """`add_safe_globals`, until the end of the block."""
    before = get_safe_globals()
    add_safe_globals(safe_globals)
    try:
        yield
    finally:
        _added[:] = before


def _package() -> Any:
    # The modules are built on this package, so it cannot import them.
    return sys.modules["grilly_nn"]


def is_module(value: Any) -> bool:
    return isinstance(value, _package().Module)


def is_its_attributes(cls: type) -> bool:
    """Whether an object of this class is no more than its `__dict__`."""
    if cls in _PLAIN or issubclass(cls, _package().Module):
        # A parametrization gives a module a class of its own.
        return not hasattr(cls, "_before_parametrizations")
    hooks = ("__new__", "__reduce_ex__", "__reduce__", "__getstate__", "__setstate__", "__del__")
    has_slots = any(vars(base).get("__slots__") for base in cls.__mro__)
    is_plain = all(getattr(cls, it, None) is getattr(object, it, None) for it in hooks)
    return is_plain and not has_slots and bool(cls.__dictoffset__)


def is_record(cls: type) -> bool:
    """Whether `save` takes an object of this class outside a module."""
    return cls in _PLAIN or cls in _added or dataclasses.is_dataclass(cls)


def _own() -> dict[str, Any]:
    """This package's modules and its stateless functions, by their public names."""
    package = _package()
    found = {f"grilly_nn.{name}": vars(package)[name] for name in ("relu", "sigmoid", "tanh")}
    found |= {f"grilly_nn.{name}": vars(package.modules)[name] for name in package.modules.__all__}
    functional = vars(package.functional)
    found |= {f"grilly_nn.functional.{name}": functional[name] for name in functional["__all__"]}
    return {name: it for name, it in found.items() if inspect.isclass(it) or name.islower()}


def _dotted(named: Any) -> str:
    return f"{getattr(named, '__module__', '')}.{getattr(named, '__qualname__', '')}"


class Names:
    """With `trusted`, also the classes of the modules that the program has imported."""

    def __init__(self, trusted: bool = False) -> None:
        self._trusted = trusted
        self._known = {_dotted(it): it for it in (*_PLAIN, *_added)} | _own()

    def of(self, named: Any) -> str | None:
        """None for a function that `find` would not give."""
        found = next((name for name, it in self._known.items() if it is named), None)
        return found or (_dotted(named) if inspect.isclass(named) else None)

    def _imported(self, name: str) -> Any:
        parts = name.split(".")[:20]
        for cut in range(len(parts) - 1, 0, -1):
            if (found := sys.modules.get(".".join(parts[:cut]))) is not None:
                for part in parts[cut:]:
                    found = getattr(found, "__dict__", {}).get(part)
                return found
        return None

    def find(self, name: str) -> Any:
        if name in self._known:
            return self._known[name]
        found = self._imported(name) if self._trusted else None
        if isinstance(found, type) and is_its_attributes(found):
            return found
        raise Unreadable(
            f"holds a {name!r:.200}, which is not among the allowed classes. If you trust the file,"
            " import the class, and pass weights_only=False or use serialization.safe_globals"
        )

    def new(self, cls: Any) -> Any:
        """An object without attributes. Neither `__new__` nor `__init__` of the class runs."""
        if not isinstance(cls, type) or not is_its_attributes(cls) or inspect.isabstract(cls):
            raise Unreadable(f"holds an object of {cls!r:.200}, which only its own code could make")
        return cls() if cls in _PLAIN else object.__new__(cls)
