"""Helpers for writing a distribution, as in `torch.distributions.utils`."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from functools import cached_property as lazy_property
from typing import Any

import grilly.array as xp
from grilly_nn._tensor.shapes import broadcast_tensors
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor
from grilly_nn.autograd._conversion import inexact

__all__ = ["broadcast_all", "clamp_probs", "lazy_property", "logits_to_probs", "probs_to_logits"]


def broadcast_all(*values: Any) -> tuple[Tensor, ...]:
    """Tensors of one shape. Numbers take the floating dtype and the device of the first tensor."""
    like = inexact(next((x for x in values if isinstance(x, Tensor)), values[0]))
    return broadcast_tensors(
        *(x if isinstance(x, Tensor) else as_tensor(x, like.dtype, like.device) for x in values)
    )


def clamp_probs(probs: Tensor) -> Tensor:
    """Probabilities that are a rounding error away from zero and from one."""
    eps = float(xp.finfo(probs.dtype).eps)
    return probs.clamp(eps, 1 - eps)


def logits_to_probs(logits: Tensor, is_binary: bool = False) -> Tensor:
    """`softmax` along the last dimension, or with `is_binary` the `sigmoid`."""
    return logits.sigmoid() if is_binary else logits.softmax(-1)


def probs_to_logits(probs: Tensor, is_binary: bool = False) -> Tensor:
    """The finite inverse of `logits_to_probs`."""
    return clamp_probs(probs).logit() if is_binary else clamp_probs(probs).log()


def _sum_rightmost(value: Any, dim: int) -> Any:
    return value.sum(tuple(range(-dim, 0))) if dim else value
