"""Layers that add margins: one count for every side, or two for each axis from the last."""

from collections.abc import Sequence
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.functional._padding import pad
from grilly_nn.functional._spatial import Sizes
from grilly_nn.modules._module import Module


class _Pad(Module):
    _sides, _mode = 2, "constant"
    value: float | None = None

    def __init__(self, padding: Sizes) -> None:
        super().__init__()
        self.padding = tuple(padding) if isinstance(padding, Sequence) else (padding,) * self._sides

    def forward(self, input: Any) -> Tensor:
        return pad(input, self.padding, self._mode, self.value)

    def extra_repr(self) -> str:
        return str(self.padding)


class _ConstantPad(_Pad):
    def __init__(self, padding: Sizes, value: float) -> None:
        super().__init__(padding)
        self.value = value

    def extra_repr(self) -> str:
        return f"padding={self.padding}, value={self.value}"


@public("grilly_nn")
class ConstantPad1d(_ConstantPad):
    """Adds a value at the ends of sequences."""


@public("grilly_nn")
class ConstantPad2d(_ConstantPad):
    """Adds a value round images."""

    _sides = 4


@public("grilly_nn")
class ZeroPad1d(_Pad):
    """Adds zeros at the ends of sequences."""


@public("grilly_nn")
class ZeroPad2d(_Pad):
    """Adds zeros round images."""

    _sides = 4


@public("grilly_nn")
class ReflectionPad1d(_Pad):
    """Mirrors sequences about their end elements."""

    _mode = "reflect"


@public("grilly_nn")
class ReflectionPad2d(_Pad):
    """Mirrors images about their edge pixels."""

    _sides, _mode = 4, "reflect"


@public("grilly_nn")
class ReplicationPad1d(_Pad):
    """Repeats the end elements of sequences."""

    _mode = "replicate"


@public("grilly_nn")
class ReplicationPad2d(_Pad):
    """Repeats the edge pixels of images."""

    _sides, _mode = 4, "replicate"


@public("grilly_nn")
class ConstantPad3d(_ConstantPad):
    """Adds a value round volumes."""

    _sides = 6


@public("grilly_nn")
class ZeroPad3d(_Pad):
    """Adds zeros round volumes."""

    _sides = 6


@public("grilly_nn")
class ReflectionPad3d(_Pad):
    """Mirrors volumes about their faces."""

    _sides, _mode = 6, "reflect"


@public("grilly_nn")
class ReplicationPad3d(_Pad):
    """Repeats the faces of volumes."""

    _sides, _mode = 6, "replicate"


@public("grilly_nn")
class CircularPad1d(_Pad):
    """Continues sequences from their other side."""

    _sides, _mode = 2, "circular"


@public("grilly_nn")
class CircularPad2d(_Pad):
    """Continues images from their other side."""

    _sides, _mode = 4, "circular"


@public("grilly_nn")
class CircularPad3d(_Pad):
    """Continues volumes from their other side."""

    _sides, _mode = 6, "circular"
