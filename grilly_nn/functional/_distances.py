"""Distances between vectors."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from typing import Any

import grilly.array as xp
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd._conversion import converted
from grilly_nn.functional._loss import loss_operands


def pairwise_distance(
    x1: Any, x2: Any, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> Tensor:
    """The norm of `x1 - x2 + eps` over the last dimension."""
    dtype, first, second = loss_operands(x1, x2)
    distances = (first - second + eps).norm(p, -1, keepdim)
    return converted(distances, None if dtype.kind == "c" else dtype)


def pdist(input: Any, p: float = 2.0) -> Tensor:
    """The distance of each row from each later one, as a vector."""
    dtype, x = loss_operands(input)
    if x.ndim != 2 or not p >= 0:
        raise RuntimeError(f"pdist: no distances of order {p} within shape {x.shape}")
    count, device = len(x), x.array.device
    rows, pairs = (
        xp.arange(count, device=device),
        xp.arange(count * (count - 1) // 2, device=device),
    )
    starts = rows * (2 * count - rows - 1) // 2
    first = xp.searchsorted(starts, pairs, side="right") - 1
    second = pairs - starts[first] + first + 1
    return converted((x[first] - x[second]).norm(p, -1), dtype)
