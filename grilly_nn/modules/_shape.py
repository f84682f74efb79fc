"""Layers that change only the shape. They return a view where the layout allows one."""

import operator
from collections.abc import Sequence
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.shapes import flatten, unflatten
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.functional._operands import as_input
from grilly_nn.modules._module import Module


@public("grilly_nn")
class Flatten(Module):
    """Merges the dimensions from `start_dim` to `end_dim`: by default, all but the batch."""

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        super().__init__()
        self.start_dim, self.end_dim = start_dim, end_dim

    def forward(self, input: Any) -> Tensor:
        return flatten(as_input(input), self.start_dim, self.end_dim)

    def extra_repr(self) -> str:
        return f"start_dim={self.start_dim}, end_dim={self.end_dim}"


@public("grilly_nn")
class Unflatten(Module):
    """Splits a dimension into several, one of whose extents may be -1."""

    def __init__(self, dim: int, unflattened_size: Sequence[int]) -> None:
        super().__init__()
        self.dim = operator.index(dim)
        self.unflattened_size = tuple(map(operator.index, unflattened_size))

    def forward(self, input: Any) -> Tensor:
        return unflatten(as_input(input), self.dim, self.unflattened_size)

    def extra_repr(self) -> str:
        return f"dim={self.dim}, unflattened_size={self.unflattened_size}"
