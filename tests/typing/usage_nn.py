"""What a type checker must accept and refuse of `grilly_nn`; see usage_array.py."""

from typing import assert_type

import grilly.array as xp
import grilly_nn as nn
from grilly_nn import functional


def accepted() -> None:
    t = nn.tensor([[1.0, 2.0], [3.0, 5.0]], requires_grad=True)
    assert_type(t, nn.Tensor)
    assert_type(t.array, xp.ndarray)
    assert_type(t.grad, nn.Tensor | None)
    assert_type(2 * t + t @ t, nn.Tensor)
    assert_type(t.sum(), nn.Tensor)
    assert_type(nn.sum(t), nn.Tensor)
    assert_type(functional.relu(t), nn.Tensor)

    layer = nn.Linear(2, 3)
    assert_type(layer(t), nn.Tensor)
    optimizer = nn.optim.AdamW(layer.parameters(), lr=0.1)
    functional.cross_entropy(layer(t), nn.tensor([0, 2])).backward()
    optimizer.step()


def refused(t: nn.Tensor) -> None:
    nn.summ(t)  # type: ignore[attr-defined]
    t.summ()  # type: ignore[attr-defined]
    functional.reluu(t)  # type: ignore[attr-defined]
    nn.Linear("two", 3)  # type: ignore[arg-type]
    nn.Linear(2, 3)(t).summ()  # type: ignore[attr-defined]
