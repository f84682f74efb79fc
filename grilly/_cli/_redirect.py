"""Gives a program's own modules `grilly.array` when they import NumPy."""

import builtins
import importlib
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

_TWIN = "grilly.array"
_INSTALLED = {"site-packages", "dist-packages"}


def _twin_of(name: str) -> str | None:
    """NumPy's private modules have none."""
    top, *rest = name.split(".")
    if top != "numpy" or any(part.startswith("_") for part in rest):
        return None
    return ".".join([_TWIN, *rest])


class Redirection:
    """The program's own modules are the main one, those of its package, and those in `folder`."""

    def __init__(self, folder: Path, package: str | None) -> None:
        self._folder, self._package = folder.resolve(), package
        self._standard_library = Path(sysconfig.get_path("stdlib")).resolve()
        self._import, self._import_module = builtins.__import__, importlib.import_module

    def install(self) -> None:
        builtins.__import__ = self._statement
        importlib.import_module = self._call

    def _is_own(self, importer: Mapping[str, Any]) -> bool:
        top = str(importer.get("__name__")).partition(".")[0]
        if top in ("grilly", "grilly_nn", "numpy"):
            return False
        if top in ("__main__", self._package):
            return True
        file = Path(importer.get("__file__") or "/").resolve()
        if not file.is_relative_to(self._folder) or file.is_relative_to(self._standard_library):
            return False
        return _INSTALLED.isdisjoint(file.relative_to(self._folder).parts)

    def _statement(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        twin = _twin_of(name) if level == 0 and name.startswith("numpy") else None
        # Compiled code imports with the globals of its Python caller and an empty list.
        if (
            twin is None
            or fromlist == []
            or not self._is_own(globals or sys._getframe(1).f_globals)
        ):
            return self._import(name, globals, locals, fromlist, level)
        module = self._import_module(twin)
        return module if fromlist else sys.modules[_TWIN]

    def _call(self, name: str, package: str | None = None) -> ModuleType:
        twin = _twin_of(name)
        is_redirected = twin is not None and self._is_own(sys._getframe(1).f_globals)
        return self._import_module(twin if twin and is_redirected else name, package)
