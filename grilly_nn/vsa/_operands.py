"""Reading arguments. All work is done on tensors; a caller who passed none gets arrays back."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import grilly.array as xp
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, as_tensor, get_default_dtype, namespace as ops
from grilly_nn.autograd._primitive import on_one_device

Shape = tuple[int, ...]


def read(*given: Any) -> tuple[list[Tensor], Callable[[Tensor], Any]]:
    """The operands as tensors, and the function that gives a result the operands' type."""
    tensors = [x for x in given if isinstance(x, Tensor)]
    if tensors:
        moved = on_one_device(*(as_operand(x, tensors[0]) for x in given))
        return list(moved), lambda result: result
    like = next((Tensor(x) for x in given if type(x) is xp.ndarray), None)
    operands = [Tensor(x) if type(x) is xp.ndarray else as_operand(x, like) for x in given]
    return operands, lambda result: result.array


def positive(name: str, label: str, value: Any) -> int:
    count = operator.index(value)
    if count < 1:
        raise ValueError(f"{name}: {label} must be at least 1, not {count}")
    return count


def shape_from(extents: Sequence[Any]) -> Shape:
    """The shape that `f(2, 3)` or `f((2, 3))` names."""
    if len(extents) == 1 and isinstance(extents[0], tuple | list):
        extents = extents[0]
    return tuple(map(operator.index, extents))


def widened(x: Tensor) -> Tensor:
    """`x` in a dtype in which long sums and transforms are safe: float32 at least."""
    if x.is_complex() or (x.is_floating_point() and x.element_size() >= 4):
        return x
    return as_tensor(x, xp.float32 if x.is_floating_point() else get_default_dtype())


def divided(x: Tensor, divisor: Tensor) -> Tensor:
    """The quotient, with `x` left as it is where the divisor is zero."""
    safe: Tensor = ops.where(divisor == 0, 1, divisor)
    return x / safe


def unit(x: Tensor) -> Tensor:
    """Each vector at length 1. A zero vector stays."""
    return divided(x, ops.linalg.vector_norm(x, axis=-1, keepdims=True))


def phasors(angles: Tensor) -> Tensor:
    result: Tensor = ops.cos(angles) + ops.sin(angles) * 1j
    return result
