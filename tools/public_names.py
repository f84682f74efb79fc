"""The public modules of both packages, and what each exports.

Run it to rewrite the snapshot that the tests compare them with.
"""

import functools
import importlib
import inspect
import textwrap
from pathlib import Path
from types import ModuleType
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("grilly", "grilly_nn")
SNAPSHOT = ROOT / "tests" / "project" / "public_names.txt"


@functools.cache
def modules() -> dict[str, ModuleType]:
    paths = (
        path.relative_to(ROOT).with_suffix("").as_posix().removesuffix("/__init__")
        for package in PACKAGES
        for path in (ROOT / package).rglob("*.py")
    )
    names = sorted(path.replace("/", ".") for path in paths if "/_" not in path)
    # Importing this one changes PyTorch for the whole process. Its names are PyTorch's.
    names.remove("grilly_nn.torch_device")
    return {name: importlib.import_module(name) for name in names}


def exports(module: ModuleType) -> dict[str, Any]:
    """The public names but for submodules, and for NumPy's, which `__getattr__` serves."""
    own = vars(module)
    names = own.get("__all__") or own.keys() & set(getattr(module, "__all__", own))
    found = {name: getattr(module, name) for name in sorted(names) if name[0] != "_"}
    return {name: value for name, value in found.items() if not inspect.ismodule(value)}


def is_ours(value: Any) -> bool:
    """Whether it is a function or a class of these packages, and no constant or type of NumPy's."""
    return callable(value) and str(getattr(value, "__module__", "")).partition(".")[0] in PACKAGES


def snapshot() -> str:
    # A module that only leads to another does not repeat that one's names.
    lines = (
        f"{name}: {' '.join(exports(module)) if module.__name__ == name else module.__name__}"
        for name, module in modules().items()
    )
    return "".join(textwrap.fill(it, 100, subsequent_indent="    ") + "\n" for it in lines)


if __name__ == "__main__":
    SNAPSHOT.write_text(snapshot(), encoding="utf-8")
