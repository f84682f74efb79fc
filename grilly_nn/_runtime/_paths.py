"""PyTorch's import paths. It has a file for each family of names, where a package here has all."""

import sys
from types import ModuleType


def register_paths(package: str, names: str, target: ModuleType | None = None) -> None:
    """Makes each `package.name` a path to `target`, by default to the package itself."""
    parent = sys.modules[package]
    for name in names.split():
        sys.modules[f"{package}.{name}"] = target or parent
        vars(parent).setdefault(name, target or parent)
