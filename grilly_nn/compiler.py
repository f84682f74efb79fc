"""`torch.compile` and its switches, which change no result and no speed.

Kernels fuse without them. `grilly.jit` on the whole step is what saves Python's time.
"""

import sys
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

from grilly_nn._runtime._paths import register_paths
from grilly_nn.modules import Module

__all__ = [
    "OptimizedModule",
    "allow_in_graph",
    "compile",
    "cudagraph_mark_step_begin",
    "disable",
    "is_compiling",
    "reset",
]


class OptimizedModule(Module):
    """Stands for the module `_orig_mod`, so that a `state_dict` has PyTorch's keys."""

    def __init__(self, module: Module) -> None:
        super().__init__()
        self.add_module("_orig_mod", module)

    @property
    def training(self) -> bool:
        """The mode of the module inside."""
        return bool(self._orig_mod.training)

    @training.setter
    def training(self, mode: bool) -> None:
        self._orig_mod.training = mode

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self._orig_mod(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        inner = vars(self).get("_modules", {}).get("_orig_mod")
        if inner is None or name.startswith("__"):
            return super().__getattr__(name)
        return inner if name == "_orig_mod" else getattr(inner, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "_orig_mod":
            self.add_module(name, value)
        else:
            setattr(self._orig_mod, name, value)


def compile(model: Any = None, **options: Any) -> Any:
    """A function as it is, or a module inside an `OptimizedModule`. Also a decorator."""
    if model is None:
        return compile
    return OptimizedModule(model) if isinstance(model, Module) else model


def disable(fn: Any = None, recursive: bool = True, **options: Any) -> Any:
    """A decorator that changes nothing."""
    return disable if fn is None else fn


def allow_in_graph(fn: Callable[..., Any]) -> Callable[..., Any]:
    """A decorator that changes nothing."""
    return fn


def is_compiling() -> bool:
    """False."""
    return False


def reset() -> None:
    """Does nothing, since nothing was compiled."""


def cudagraph_mark_step_begin() -> None:
    """Does nothing, since there are no CUDA graphs."""


# Scripts tune PyTorch's compiler through two private packages.
config = ModuleType(f"{__name__}.config")
vars(config).update(triton=SimpleNamespace(), cuda=SimpleNamespace())
register_paths("grilly_nn", "_dynamo _inductor", sys.modules[__name__])
for _package in ("compiler", "_dynamo", "_inductor"):
    register_paths(f"grilly_nn.{_package}", "config", config)
