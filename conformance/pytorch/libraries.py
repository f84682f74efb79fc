"""Where a sample runs. PyTorch on the CPU is the reference, and a subclass is what is tested."""

import functools
import inspect
import types
import weakref
from pathlib import Path
from typing import Any

import numpy as np
import torch

# The arguments that each of PyTorch's modules was made from, for samples that hold modules.
_MADE_FROM: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()


def _remembering(cls: type, *args: Any, **kwargs: Any) -> Any:
    module: Any = object.__new__(cls)
    _MADE_FROM[module] = args, kwargs
    return module


torch.nn.Module.__new__ = staticmethod(_remembering)


def _unseeded(function: Any, *args: Any, **kwargs: Any) -> Any:
    """Stands for `wrapper_set_seed`, which would hide that a call draws random numbers."""
    return function(*args, **kwargs)


class Library:
    """PyTorch's names, and how values pass between them and the CPU's tensors."""

    names: Any = torch
    known_failures: Path | None = None

    def find(self, name: str) -> Any:
        """The function, class or method that PyTorch has under this dotted name, or None."""
        path = name.removeprefix("torch.").split(".")
        found = functools.reduce(lambda owner, part: getattr(owner, part, None), path, self.names)
        if not inspect.isroutine(found) and not name.startswith("nn."):
            found = getattr(self.names.Tensor, name, None)
        return found

    def covers(self, name: str) -> bool:
        """Whether the entry of this name is to be run at all."""
        return True

    def tensor(self, data: Any) -> Any:
        """A copy of a contiguous tensor of the CPU."""
        return data.clone()

    def on_cpu(self, tensor: Any) -> Any:
        """The values of one of this library's tensors."""
        return tensor.detach().cpu()

    def module(self, name: str, args: Any, kwargs: Any, state: dict[str, Any]) -> Any:
        """The module of `torch.nn` with these arguments, which are converted, and this state."""
        module = self.find(f"nn.{name}")(*args, **kwargs)
        module.load_state_dict({key: self.tensor(x.contiguous()) for key, x in state.items()})
        return module

    def constant(self, value: Any) -> Any:
        """What stands for an argument that is no tensor, and holds none."""
        if isinstance(value, torch.dtype | torch.memory_format | torch.layout):
            return getattr(self.names, str(value).removeprefix("torch."))
        if isinstance(value, torch.nn.Module):
            args, kwargs = _MADE_FROM[value]
            args, kwargs = map(self.constant, args), self.options(kwargs)
            return self.module(type(value).__name__, args, kwargs, value.state_dict())
        name = getattr(value, "__name__", "")
        if name and getattr(torch.nn.functional, name, None) is value:
            return self.find(f"nn.functional.{name}")
        return self.rebound(value) if isinstance(value, types.FunctionType) else value

    def options(self, kwargs: dict[str, Any]) -> dict[str, Any]:
        """Named arguments as constants. Tensors are made on the default device."""
        return {key: self.constant(value) for key, value in kwargs.items() if key != "device"}

    def rebound(self, function: Any) -> Any:
        """A helper of PyTorch's tests, in whose code `torch` means this library."""
        scope = function.__globals__ | {"torch": self.names, "wrapper_set_seed": _unseeded}
        return types.FunctionType(
            function.__code__, scope, None, function.__defaults__, function.__closure__
        )


class Precise(Library):
    """The reference in double precision, for where its own rounding exceeds the tolerance."""

    def tensor(self, data: Any) -> Any:
        return data.to(self.constant(data.dtype), copy=True)

    def constant(self, value: Any) -> Any:
        if isinstance(value, torch.dtype) and (value.is_floating_point or value.is_complex):
            return torch.promote_types(value, torch.float64)
        return super().constant(value)


class GrillyNN(Library):
    known_failures = Path(__file__).with_name("known_failures.toml")

    def __init__(self) -> None:
        import grilly_nn

        self.names = grilly_nn

    def tensor(self, data: Any) -> Any:
        values = data.float() if data.dtype == torch.bfloat16 else data
        return self.names.tensor(values.numpy(force=True), self.constant(data.dtype))

    def on_cpu(self, tensor: Any) -> Any:
        values = tensor.float() if tensor.dtype == "bfloat16" else tensor
        found = torch.from_numpy(np.array(values.numpy(force=True), order="C"))
        return found.to(getattr(torch, tensor.dtype.name))

    def constant(self, value: Any) -> Any:
        return str(value) if isinstance(value, torch.device) else super().constant(value)


LIBRARIES: dict[str, type[Library]] = {"grilly_nn": GrillyNN}
