"""The types of tensors' methods and operators, and of calls of modules."""

from typing import assert_type

import grilly_nn as nn
import grilly_nn.functional as F
from grilly_nn import Tensor


class Pair(nn.Module):
    def forward(self, x: Tensor, scale: float = 1.0) -> tuple[Tensor, int]:
        return x * scale, x.numel()


def accepted() -> None:
    t, p = nn.eye(2), nn.Parameter(nn.eye(2))
    assert_type(t.exp().mean(0, keepdim=True).reshape(-1), Tensor)
    assert_type(-(t[0] ** 2) < 1 - t.T, Tensor)
    assert_type(t == t, Tensor)
    assert_type(p.sum() + p, Tensor)
    assert_type(t.add_(1).clamp_(0).zero_(), Tensor)
    assert_type(t.float().to("cpu").new_zeros(2), Tensor)
    assert_type(t.std(), Tensor)
    assert_type(t.shape, nn.Size)
    assert_type(t.max(), Tensor)
    assert_type(t.max(0).indices, Tensor)
    assert_type(t.split(2), tuple[Tensor, ...])
    assert_type(next(iter(t)), Tensor)
    assert_type(t.allclose(t), bool)
    t += 1
    t[0, 0] = 2

    assert_type(nn.cat([nn.zeros(1, 2), nn.randn(1, 2), nn.ones_like(t)]), Tensor)
    assert_type(nn.where(t > 0, nn.tanh(t), 0), Tensor)
    assert_type(nn.einsum("ij->j", t), Tensor)
    assert_type(nn.fft.rfft(t), Tensor)
    assert_type(nn.linalg.solve(t, t), Tensor)
    assert_type(F.softmax(F.linear(t, t), 1), Tensor)

    assert_type(nn.Conv1d(2, 2, 1)(t), Tensor)
    assert_type(nn.ReLU()(t), Tensor)
    assert_type(nn.nn.CrossEntropyLoss()(t, t), Tensor)
    assert_type(Pair().eval()(t, scale=2.0), tuple[Tensor, int])


def refused(t: Tensor) -> None:
    t.sum(dims=0)  # type: ignore[call-arg]
    t.add_(1, beta=2)  # type: ignore[call-arg]
    t.transpose("a", 1)  # type: ignore[arg-type]
    nn.nn.Lineal(2, 3)  # type: ignore[attr-defined]
    nn.autograd.gard(t, t)  # type: ignore[attr-defined]
    nn.Linear(2, 3)(t, t)  # type: ignore[call-arg]
    Pair()(t, scale="2")  # type: ignore[arg-type]
