"""Gives a program's own modules ours for NumPy and SciPy, and if asked for PyTorch."""

import builtins
import functools
import importlib
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

_TWINS = {"numpy": "grilly.array", "scipy": "grilly.scipy", "torch": "grilly_nn"}
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
_NEVER_OWN = ("grilly", "grilly_nn", "numpy", "scipy", "torch", "torchaudio", "torchvision")
_INSTALLED = {"site-packages", "dist-packages"}
# They only define layers over whichever `torch` they are given.
_FOLLOW_THE_PROGRAM = ("einops.layers.torch", "einops._torch_specific")


@functools.cache
def _is_in_a_checkout(file: str, module: str) -> bool:
    path = Path(file).resolve()
    depth = module.count(".") + (path.stem == "__init__")
    root = path.parents[min(depth, len(path.parents) - 1)]
    is_installed = not _INSTALLED.isdisjoint(path.parts) or any(root.glob("*.dist-info"))
    return not is_installed and not path.is_relative_to(_STANDARD_LIBRARY)


class Redirection:
    """The program's own modules are the main one, those of `packages`, and those in `folder`.

    A model cannot mix two kinds of tensor, so for PyTorch those of any other checkout count too.
    """

    def __init__(self, folder: Path, packages: Sequence[str], libraries: Sequence[str]) -> None:
        self._folder, self._packages = folder.resolve(), {"__main__", *packages}
        self._import, self._import_module = builtins.__import__, importlib.import_module
        self._twins = {name: _TWINS[name] for name in libraries}
        self._bridge = importlib.import_module("grilly_nn.bridge") if "torch" in libraries else None

    def install(self) -> None:
        builtins.__import__ = self._statement
        importlib.import_module = self._call

    def is_own(self, importer: Mapping[str, Any], library: str = "numpy") -> bool:
        """Whether the module with these globals gets our twin of `library`."""
        top = str(importer.get("__name__")).partition(".")[0]
        if top in _NEVER_OWN:
            return False
        if top in self._packages:
            return True
        if library == "torch" and (where := importer.get("__file__")):
            name = str(importer.get("__name__"))
            if name in _FOLLOW_THE_PROGRAM or _is_in_a_checkout(str(where), name):
                return True
        file = Path(importer.get("__file__") or "/").resolve()
        if not file.is_relative_to(self._folder) or file.is_relative_to(_STANDARD_LIBRARY):
            return False
        return _INSTALLED.isdisjoint(file.relative_to(self._folder).parts)

    def _twin_of(self, name: str, importer: Mapping[str, Any]) -> str | None:
        top, *rest = name.split(".")
        if top not in self._twins:
            return None
        if top != "torch" and any(part.startswith("_") for part in rest):
            return None
        return ".".join([self._twins[top], *rest]) if self.is_own(importer, top) else None

    def _connect_libraries(self, importer: Mapping[str, Any]) -> None:
        """Once an import of the program's has ended, whatever it loaded is complete."""
        if self._bridge and self.is_own(importer, "torch"):
            self._bridge.connect()

    def _statement(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        importer, known = globals or sys._getframe(1).f_globals, len(sys.modules)
        # Compiled code imports with the globals of its Python caller and an empty list.
        twin = self._twin_of(name, importer) if level == 0 and fromlist != [] else None
        if twin is None:
            module = self._import(name, globals, locals, fromlist, level)
            if len(sys.modules) != known:
                self._connect_libraries(importer)
            return module
        module = self._import_module(twin)
        return module if fromlist else sys.modules[self._twins[name.partition(".")[0]]]

    def _call(self, name: str, package: str | None = None) -> ModuleType:
        importer = sys._getframe(1).f_globals
        module = self._import_module(self._twin_of(name, importer) or name, package)
        self._connect_libraries(importer)
        return module
