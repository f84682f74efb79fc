"""The losses that are the negative logarithm of a distribution's density."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from typing import Any

from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd._conversion import checked
from grilly_nn.autograd._primitive import primitive
from grilly_nn.functional._cross_entropy import cross_entropy
from grilly_nn.functional._linear import linear
from grilly_nn.functional._loss import chosen_reduction, loss_operands, reduced

# The gradient passes, so that a variance below the bound can still grow.
_raised_to = primitive("raised_to", lambda x, least: x.clip(least), lambda g: g)


def poisson_nll_loss(
    input: Any,
    target: Any,
    log_input: bool = True,
    full: bool = False,
    size_average: bool | None = None,
    eps: float = 1e-8,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Of counts, for rates or their logarithms. `full` adds the factorial, after Stirling."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    dtype, x, counts = loss_operands(input, target)
    losses = x.exp() - counts * x if log_input else x - counts * (x + eps).log()
    if full:
        large = counts.where(counts > 1, 1)
        stirling = large * large.log() - large + (2 * math.pi * large).log() / 2
        losses = losses + stirling.where(counts > 1, 0)
    return reduced(losses, reduction, dtype)


def gaussian_nll_loss(
    input: Any,
    target: Any,
    var: Any,
    full: bool = False,
    eps: float = 1e-6,
    reduction: str = "mean",
) -> Tensor:
    """Of targets, for these means and variances. A variance counts as at least `eps`."""
    reduction = chosen_reduction(None, None, reduction)
    dtype, x, y = loss_operands(input, target)
    var = loss_operands(x, var)[2] if isinstance(var, Tensor) else x.new_full(x.shape, var)
    var = var[..., None] if var.shape == x.shape[:-1] != x.shape else var
    differing = [own for own, extent in zip(var.shape, x.shape, strict=False) if own != extent]
    if var.ndim != x.ndim or differing not in ([], [1]):
        raise ValueError(f"gaussian_nll_loss: variances of shape {var.shape} for means {x.shape}")
    error = ValueError("gaussian_nll_loss: a variance is negative")
    var = _raised_to(checked(var, ~(var < 0), error), least=eps)
    losses = (var.log() + (x - y).square() / var + full * math.log(2 * math.pi)) / 2
    return reduced(losses, reduction, dtype)


def linear_cross_entropy(
    input: Any,
    linear_weight: Tensor,
    target: Any,
    *,
    linear_bias: Tensor | None = None,
    weight: Any = None,
    reduction: str = "mean",
    ignore_index: int | None = None,
    label_smoothing: float = 0.0,
    options: Any = None,
) -> Tensor:
    """`cross_entropy` of `linear`. All the logits are held at once, whatever the `options`."""
    if linear_weight.ndim < 2:
        raise RuntimeError(f"linear_cross_entropy: weights of shape {linear_weight.shape}")
    bias = None if linear_bias is None else linear_bias.reshape(-1)
    logits = linear(input, linear_weight.flatten(0, -2), bias)
    return cross_entropy(
        logits.unflatten(-1, linear_weight.shape[:-1]),
        target,
        weight,
        ignore_index=-100 if ignore_index is None else ignore_index,
        reduction=reduction,
        label_smoothing=label_smoothing,
    )
