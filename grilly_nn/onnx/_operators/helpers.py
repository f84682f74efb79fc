"""Small pieces that several families of operators use."""

# mypy: warn-return-any=False

from typing import Any, Literal

import grilly.array as xp
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd._rules.indexing import index

Flag = Literal[0, 1]


def axis_of(axis: int, ndim: int) -> int:
    """The axis counted from the start."""
    if not -ndim <= axis < ndim:
        raise ValueError(f"axis {axis} is out of range for {ndim} dimensions")
    return axis % ndim


def part(x: Tensor, axis: int, item: Any) -> Tensor:
    """A view of one index or slice of an axis."""
    return index(x, (*(slice(None),) * axis_of(axis, x.ndim), item))


def counting(count: int, like: Tensor, trailing: int = 0, dtype: Any = xp.int64) -> Tensor:
    """The numbers below `count` on the device of `like`, with this many further axes of one."""
    numbers = xp.arange(count, dtype=dtype, device=like.array.device)
    return Tensor(xp.reshape(numbers, (count, *(1,) * trailing)))


def broadcasts_to(shape: tuple[int, ...], target: tuple[int, ...]) -> bool:
    pairs = zip(shape[::-1], target[::-1], strict=False)
    return len(shape) <= len(target) and all(own in (1, extent) for own, extent in pairs)


def plus(x: Tensor, bias: Tensor | None) -> Tensor:
    return x if bias is None else x + bias
