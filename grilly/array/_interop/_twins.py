"""Modules of ours that stand for another library's, and serve whichever of its names we lack."""

import importlib
import inspect
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def joined(*parts: str) -> str:
    return ".".join(filter(None, parts))


class Twins:
    """A *path* is a dotted name below either top package, and "" is the top itself.

    `serve` gets the path and the library's object, and gives what a program should have for it.
    `extras` makes further names at the top, and `loaded_on_use` names submodules there of our own.
    """

    def __init__(
        self,
        package: str,
        library: ModuleType,
        serve: Callable[[str, Any], Any],
        extras: dict[str, Callable[[], Any]],
        loaded_on_use: tuple[str, ...] = (),
    ) -> None:
        self._package, self._library = package, library
        self._serve, self._extras, self._loaded_on_use = serve, extras, loaded_on_use
        self._served: dict[str, Any] = {}

    def original(self, path: str) -> Any:
        """The library's object, or AttributeError."""
        found: Any = self._library
        for name in filter(None, path.split(".")):
            try:
                found = getattr(found, name)
            except AttributeError as error:
                try:
                    found = importlib.import_module(f"{found.__name__}.{name}")
                except ImportError:
                    raise error from None
        return found

    def _member(self, path: str) -> Any:
        if path not in self._served:
            found = self.original(path)
            if not inspect.ismodule(found):
                found = self._serve(path, found)
            elif found.__name__.startswith(f"{self._library.__name__}."):
                found = importlib.import_module(joined(self._package, path))
            self._served[path] = found
        return self._served[path]

    def _exported(self, path: str) -> list[str]:
        """What `import *` gives: the library's names, and the functions and types only we have."""
        theirs = self.original(path)
        names = getattr(theirs, "__all__", None) or [it for it in dir(theirs) if it[0] != "_"]
        own = vars(sys.modules[joined(self._package, path)])
        ours = [name for name, member in own.items() if name[0] != "_" and callable(member)]
        extras = [] if path else [name for name in self._extras if name[0] != "_"]
        return sorted({*names, *ours, *extras})

    def module_getattr(self, path: str) -> Callable[[str], Any]:
        """The `__getattr__` for the twin at `path`."""
        module = joined(self._package, path)

        def lookup(name: str) -> Any:
            if name == "__all__":
                return self._exported(path)
            if not path and name in self._extras:
                return self._extras[name]()
            if not path and name in self._loaded_on_use:
                return importlib.import_module(f"{module}.{name}")
            missing = f"module {module!r} has no attribute {name!r}"
            if not name.isidentifier() or name.startswith("_"):
                raise AttributeError(missing)
            try:
                return self._member(joined(path, name))
            except AttributeError as error:
                # For a name that the library has removed, its message says what to use.
                advice = "" if str(error).endswith(f"has no attribute {name!r}") else f": {error}"
                raise AttributeError(missing + advice) from None

        return lookup

    def module_dir(self, path: str) -> Callable[[], list[str]]:
        """The `__dir__` that goes with `module_getattr`."""

        def names() -> list[str]:
            own = vars(sys.modules[joined(self._package, path)])
            return sorted({*own, *self._exported(path), *(() if path else self._loaded_on_use)})

        return names

    def install(self) -> None:
        """Makes the twins importable. It comes last, and is asked only for those without a file."""
        sys.meta_path.append(self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        inner = name.removeprefix(f"{self._package}.")
        if inner == name or any(part.startswith("_") for part in inner.split(".")):
            return None
        try:
            found = self.original(inner)
        except AttributeError:
            return None
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True) if inspect.ismodule(found) else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        path = module.__name__.removeprefix(f"{self._package}.")
        vars(module).update(
            __doc__=f"`{self._library.__name__}.{path}`, for Grilly arrays. It runs on the host.",
            __getattr__=self.module_getattr(path),
            __dir__=self.module_dir(path),
        )
