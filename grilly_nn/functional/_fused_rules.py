"""What the layers over `grilly.array.fused` share."""

from collections.abc import Callable, Sequence
from typing import Any

from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, grad
from grilly_nn.autograd._base import wrap
from grilly_nn.autograd._primitive import on_one_device
from grilly_nn.functional._operands import as_input


def operands(first: Any, *others: Any, like: Tensor | None = None) -> Sequence[Any]:
    """Tensors, with None left as it is. Other data follows `like`, or else the first operand."""
    found: list[Any] = [as_operand(first, like) if isinstance(like, Tensor) else as_input(first)]
    for x in others:
        found.append(x if x is None or isinstance(x, Tensor) else as_operand(x, found[0]))
    return on_one_device(*found)


def arrays(*tensors: Tensor | None) -> list[Any]:
    return [None if x is None else x.array for x in tensors]


def tensors(*values: Any) -> list[Any]:
    return [None if x is None else wrap(x) for x in values]


def needed(gradients: Sequence[Any], needs: Sequence[bool]) -> tuple[Tensor | None, ...]:
    """What `backward` returns, from arrays for the leading arguments."""
    found: list[Tensor | None] = [None] * len(needs)
    for position, x in enumerate(gradients[: len(needs)]):
        if x is not None and needs[position]:
            found[position] = wrap(x)
    return tuple(found)


def through_composition(
    composed: Callable[..., Tensor], inputs: Sequence[Any], needs: Sequence[bool], gradient: Tensor
) -> tuple[Tensor | None, ...]:
    """What `backward` returns when it must be differentiable. `inputs` lead the arguments."""
    # Copies, so that a tensor that is passed twice gets each part of its gradient once.
    copies = [x.clone() if need else x for x, need in zip(inputs, needs, strict=False)]
    wanted = [x for x, need in zip(copies, needs, strict=False) if need]
    output = composed(*copies).to(gradient.dtype)
    found = iter(grad(output, wanted, gradient, create_graph=True))
    return tuple(next(found) if need else None for need in needs)
