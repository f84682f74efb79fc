"""The small types and functions with which the graph handles tensors."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._journal import current_journal
from grilly_nn._runtime._naming import public
from grilly_nn.autograd._base import Tensor as Tensor, TensorBase

Array = xp.ndarray
Operation = Callable[..., Tensor]


@public("grilly_nn")
class Size(tuple[int, ...]):
    """A shape, as `Tensor.size()` returns it."""

    def numel(self) -> int:
        """The product of the extents."""
        return math.prod(self)


class _Size(int):
    """The standard's `x.size`, the number of elements, that is also PyTorch's `x.size(dim)`."""

    extents: tuple[int, ...]

    def __call__(self, dim: int | None = None) -> Any:
        if dim is None:
            return Size(self.extents)
        if not -len(self.extents) <= dim < len(self.extents):
            raise IndexError(f"size: dimension {dim} is out of range for shape {self.extents}")
        return self.extents[dim]


class _Variable:
    """PyTorch's old name for a tensor. Called, it gives a leaf that shares the data's memory."""

    def __call__(self, data: Any = (), requires_grad: bool = False) -> Tensor:
        return Tensor(detached(data), requires_grad=requires_grad)

    def __instancecheck__(self, value: Any) -> bool:
        return isinstance(value, Tensor)


Variable = _Variable()


def detached(data: Any) -> Any:
    return data.detach() if isinstance(data, Tensor) else data


def _restore(cls: type[Tensor], array: xp.ndarray, requires_grad: bool) -> Tensor:
    """Stored pickles name this function, so it may not move."""
    made = cls.__new__(cls)
    TensorBase._complete.__init__(made, array, requires_grad=requires_grad)
    return made


def unwrapped(value: Any) -> Any:
    """The array of a tensor; anything else as it is."""
    return value.array if isinstance(value, Tensor) else value


def increment_version(tensor: Tensor | Iterable[Tensor]) -> None:
    """Tells backward that the `array` of a tensor, or of several, has been written to directly."""
    journal = current_journal()
    for written in (tensor,) if isinstance(tensor, Tensor) else tensor:
        written._version[0] += 1
        if journal:
            journal.wrote(written._version)
