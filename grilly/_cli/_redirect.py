"""Gives a program's own modules `grilly.array` for NumPy, and if asked `grilly_nn` for PyTorch."""

import builtins
import importlib
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

_INSTALLED = {"site-packages", "dist-packages"}
# They only define layers over whichever `torch` they are given.
_FOLLOW_THE_PROGRAM = ("einops.layers.torch", "einops._torch_specific")
# It computes nothing, so PyTorch's own serves.
_KEPT = "torch.utils.tensorboard"


class Redirection:
    """The program's own modules are the main one, those of its package, and those in `folder`."""

    def __init__(self, folder: Path, package: str | None, torch: bool) -> None:
        self._folder, self._package = folder.resolve(), package
        self._standard_library = Path(sysconfig.get_path("stdlib")).resolve()
        self._import, self._import_module = builtins.__import__, importlib.import_module
        self._twins = {"numpy": "grilly.array"} | ({"torch": "grilly_nn"} if torch else {})
        self._bridge = importlib.import_module("grilly_nn.bridge") if torch else None

    def install(self) -> None:
        builtins.__import__ = self._statement
        importlib.import_module = self._call

    def _is_own(self, importer: Mapping[str, Any]) -> bool:
        top = str(importer.get("__name__")).partition(".")[0]
        if top in ("grilly", "grilly_nn", "numpy", "torch"):
            return False
        if top in ("__main__", self._package):
            return True
        file = Path(importer.get("__file__") or "/").resolve()
        if not file.is_relative_to(self._folder) or file.is_relative_to(self._standard_library):
            return False
        return _INSTALLED.isdisjoint(file.relative_to(self._folder).parts)

    def _twin_of(self, name: str, importer: Mapping[str, Any]) -> str | None:
        top, *rest = name.split(".")
        if top not in self._twins or name.startswith(_KEPT):
            return None
        if top == "numpy" and any(part.startswith("_") for part in rest):
            return None
        follows = top == "torch" and importer.get("__name__") in _FOLLOW_THE_PROGRAM
        return ".".join([self._twins[top], *rest]) if follows or self._is_own(importer) else None

    def _connect_libraries(self, importer: Mapping[str, Any]) -> None:
        """Once an import of the program's has ended, whatever it loaded is complete."""
        if self._bridge and "torch" in sys.modules and self._is_own(importer):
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
