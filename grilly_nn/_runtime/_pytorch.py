"""The real PyTorch, where a library that the program uses has imported it."""

import sys
from typing import Any

import numpy as np

from grilly_nn._runtime._dtypes import bfloat16

ADVICE = "for a model of PyTorch's own, use the device in grilly_nn.torch_device"
# Whether `grilly_nn.bridge` has connected it, so that a program may take its modules for ours.
is_bridged = False


def loaded(name: str = "torch") -> Any:
    """One of its modules, or None."""
    module = sys.modules.get(name)
    # A program may have put this package there.
    return module if getattr(module, "__name__", None) == name else None


def is_its_tensor(value: Any) -> bool:
    return isinstance(value, getattr(loaded(), "Tensor", ()))


def refuse_model(value: Any) -> None:
    """Raises for one of its modules that has weights, which would be neither trained nor saved."""
    if isinstance(value, loaded().nn.Module) and next(value.parameters(), None) is not None:
        raise TypeError(f"this {type(value).__name__} is a module of the real PyTorch; {ADVICE}")


def values_of(tensor: Any) -> np.ndarray[Any, Any]:
    """Of one of its tensors, with which they share memory if that is on the CPU."""
    torch = loaded()
    if tensor.dtype is torch.bfloat16:
        return values_of(tensor.detach().view(torch.int16)).view(bfloat16)
    values: np.ndarray[Any, Any] = torch.Tensor.numpy(tensor, force=True)
    return values


def tensor_of(values: np.ndarray[Any, Any]) -> Any:
    """One of its tensors, which shares the memory unless PyTorch cannot."""
    torch = loaded()
    if not values.flags.writeable or min(values.strides, default=0) < 0:
        values = values.copy()
    if values.dtype == bfloat16:
        return torch.from_numpy(values.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(values)
