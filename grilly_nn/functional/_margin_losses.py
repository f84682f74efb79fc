"""The losses that ask for a margin between scores or between distances."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import grilly.array as xp
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand
from grilly_nn.autograd._conversion import checked
from grilly_nn.autograd._primitive import ops
from grilly_nn.functional._distances import pairwise_distance
from grilly_nn.functional._loss import chosen_reduction, loss_operands, reduced
from grilly_nn.functional._operands import from_the_start


def _check_ranks(name: str, *tensors: Tensor) -> None:
    if len({x.ndim for x in tensors}) > 1:
        shapes = [x.shape for x in tensors]
        raise RuntimeError(f"{name}: the operands need the same number of dimensions: {shapes}")


def margin_ranking_loss(
    input1: Any,
    input2: Any,
    target: Any,
    margin: float = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """By how much `target * (input1 - input2)` falls short of the margin."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    dtype, first, second, signs = loss_operands(input1, input2, target)
    _check_ranks("margin_ranking_loss", first, second, signs)
    return reduced((margin - signs * (first - second)).clamp(min=0), reduction, dtype)


def hinge_embedding_loss(
    input: Any,
    target: Any,
    margin: float = 1.0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """A distance where the target is 1; where it is -1, by how much that is short of the margin."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    dtype, x, signs = loss_operands(input, target)
    losses = x.where(signs != -1, 0) + (margin - x).clamp(min=0).where(signs != 1, 0)
    return reduced(losses, reduction, dtype)


def cosine_embedding_loss(
    input1: Any,
    input2: Any,
    target: Any,
    margin: float = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """One less the cosine where the target is 1; where it is -1, its excess over the margin."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    dtype, first, second, signs = loss_operands(input1, input2, target)
    if signs.ndim > 1 or not first.ndim == second.ndim == signs.ndim + 1:
        raise RuntimeError(
            f"cosine_embedding_loss: targets of shape {signs.shape} for inputs of shapes"
            f" {first.shape} and {second.shape}"
        )
    squares = (first.square().sum(-1) + 1e-12) * (second.square().sum(-1) + 1e-12)
    cosines = (first * second).sum(-1) / squares.sqrt()
    apart = (cosines - margin).clamp(min=0).where(signs == -1, 0)
    return reduced((1 - cosines).where(signs == 1, apart), reduction, dtype)


def soft_margin_loss(
    input: Any,
    target: Any,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`log(1 + exp(-target * input))`."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    dtype, x, signs = loss_operands(input, target)
    return reduced(ops.special.softplus(-signs.expand(x.shape) * x), reduction, dtype)


def multilabel_soft_margin_loss(
    input: Any,
    target: Any,
    weight: Any = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The mean over the classes of the binary cross-entropy of logits."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    dtype, x, y = loss_operands(input, target)
    losses = y * ops.special.softplus(-x) + (1 - y) * ops.special.softplus(x)
    losses = losses if weight is None else losses * as_operand(weight, x)
    return reduced(losses.mean(-1), reduction, dtype)


def _rows_and_labels(name: str, x: Tensor, target: Any) -> tuple[Tensor, Tensor]:
    labels = as_operand(target, x).to(x.device)
    if x.ndim > 2 or x.shape[-1:] == (0,) or labels.dtype.kind not in "iu":
        raise RuntimeError(
            f"{name}: expected rows of scores and integer targets, not shape {x.shape} and"
            f" {labels.dtype}"
        )
    return x[(None,) * (2 - x.ndim)], labels


def multi_margin_loss(
    input: Any,
    target: Any,
    p: int = 1,
    margin: float = 1.0,
    weight: Any = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """By how much the target's score leads each other by less than the margin, to the power `p`."""
    name, reduction = "multi_margin_loss", chosen_reduction(size_average, reduce, reduction)
    dtype, x = loss_operands(input)
    rows, labels = _rows_and_labels(name, x, target)
    count, classes = rows.shape
    if p not in (1, 2):
        raise ValueError(f"{name}: p must be 1 or 2, not {p}")
    if labels.ndim > 1 or labels.numel() != count:
        raise RuntimeError(f"{name}: targets of shape {labels.shape} for scores of {x.shape}")
    chosen = Tensor(from_the_start(labels.array, classes)).reshape(count, 1)
    shortfalls = (margin - rows.gather(1, chosen) + rows).relu() ** p
    losses = shortfalls.where(ops.arange(classes, device=x.array.device) != chosen, 0).mean(1)
    if weight is not None:
        weight = as_operand(weight, x)
        if weight.ndim > 1 or weight.numel() != classes:
            raise RuntimeError(f"{name}: weights of shape {weight.shape} for {classes} classes")
        losses = losses * weight.take(chosen[:, 0])
    return reduced(losses.reshape(labels.shape), reduction, dtype)


def multilabel_margin_loss(
    input: Any,
    target: Any,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`multi_margin_loss` for several targets in a row, which end before its first -1."""
    name, reduction = "multilabel_margin_loss", chosen_reduction(size_average, reduce, reduction)
    dtype, x = loss_operands(input)
    rows, labels = _rows_and_labels(name, x, target)
    if labels.shape != x.shape and (x.ndim > 1 or labels.numel() != x.numel()):
        raise RuntimeError(f"{name}: targets of shape {labels.shape} for scores of {x.shape}")
    labels, classes = labels.reshape(rows.shape).long(), rows.shape[1]
    valid = (labels >= -1) & (labels < classes)
    counted = (labels < 0).cumsum(1) == 0
    chosen = labels.clamp(0, classes - 1)
    others = ops.zeros_like(labels, dtype=xp.int32).scatter_add(1, chosen, counted.int()) == 0
    shortfalls = (1 - rows.gather(1, chosen)[:, :, None] + rows[:, None]).relu()
    losses = shortfalls.where(counted[:, :, None] & others[:, None], 0).sum((1, 2)) / classes
    error = RuntimeError(f"{name}: the targets must be from -1 to {classes - 1}")
    return reduced(checked(losses, valid, error).reshape(x.shape[:-1]), reduction, dtype)


def triplet_margin_with_distance_loss(
    anchor: Any,
    positive: Any,
    negative: Any,
    *,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    """By how much the negative is further from the anchor than the positive, short of the margin.

    With `swap`, the negative's distance from the positive counts if that is less.
    """
    reduction = chosen_reduction(None, None, reduction)
    if not margin > 0:
        raise ValueError(f"triplet_margin_loss: the margin must be positive, not {margin}")
    _check_ranks("triplet_margin_loss", anchor, positive, negative)
    distance = distance_function or pairwise_distance
    far = distance(anchor, negative)
    far = far.minimum(distance(positive, negative)) if swap else far
    dtype, near, far = loss_operands(distance(anchor, positive), far)
    return reduced((margin + near - far).clamp(min=0), reduction, dtype)


def triplet_margin_loss(
    anchor: Any,
    positive: Any,
    negative: Any,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`triplet_margin_with_distance_loss` with the `pairwise_distance` of order `p`."""
    return triplet_margin_with_distance_loss(
        anchor,
        positive,
        negative,
        distance_function=lambda x, y: pairwise_distance(x, y, p, eps),
        margin=margin,
        swap=swap,
        reduction=chosen_reduction(size_average, reduce, reduction),
    )
