"""What stands for `torch.Generator`, which cannot be made for a device in Python.

It gives PyTorch's own generators, since `torch.compile` takes no subclass. For our device that is
one of the CPU, which seeds each draw.
"""

from typing import Any

import torch

from grilly_nn.torch_device._memory import DEVICE

_USUAL = torch._C.Generator


class _StandIn(type):
    def __new__(cls, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
        """A program's subclass derives from PyTorch's class."""
        if not bases:
            return super().__new__(cls, name, bases, members)
        usual = tuple(_USUAL if isinstance(it, cls) else it for it in bases)
        return type(_USUAL)(name, usual, members)

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, _USUAL)

    def __subclasscheck__(cls, other: type) -> bool:
        return other is cls or issubclass(other, _USUAL)

    def __getattr__(cls, name: str) -> Any:
        return getattr(_USUAL, name)


class Generator(metaclass=_StandIn):
    __doc__ = _USUAL.__doc__

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def __new__(cls, device: Any = None) -> Any:
        is_ours = device is not None and torch.device(device).type == DEVICE.type
        return _USUAL(None if is_ours else device)
