"""Softmax cross-entropy."""

import math
from collections.abc import Sequence
from typing import Any

import grilly.array as xp
from grilly.array import fused
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import is_autocast_enabled, is_grad_enabled
from grilly_nn.autograd._base import wrap
from grilly_nn.autograd._graph import Gradients, record_result
from grilly_nn.autograd._modes import state
from grilly_nn.autograd._primitive import widened
from grilly_nn.functional._fused_rules import (
    operands,
    through_composition,
)
from grilly_nn.functional._loss import chosen_reduction


def _losses(logits: Tensor, probabilities: Any, weight: Tensor | None, smoothing: float) -> Any:
    if smoothing:
        probabilities = probabilities * (1 - smoothing) + smoothing / logits.shape[1]
    shares = probabilities if weight is None else probabilities * weight
    return -(widened(logits).log_softmax(1) * shares).sum(1)


def _of_indices(
    logits: Tensor, targets: Tensor, weight: Tensor | None, reduction: str, options: dict[str, Any]
) -> Tensor:
    weights = None if weight is None else weight.array
    found = fused.cross_entropy(
        logits.array, targets.array, weights, reduction=reduction, **options
    )
    loss = wrap(found[0])
    if node := record_result("CrossEntropyBackward", _indices_rule, (logits,), loss):
        node.keep("logits", logits)
        node.keep("targets", targets)
        node.keep("weight", weight)
        node.keep("call", (*found[1:], reduction, options))
    return loss


def _indices_rule(grads: Gradients, needs: Sequence[bool], values: dict[str, Any]) -> Gradients:
    gradient: Any = grads[0]
    logits, targets, weight = values["logits"], values["targets"], values["weight"]
    statistics, total_weight, reduction, options = values["call"]
    if not state.grad_enabled:
        saved = statistics, total_weight, None if weight is None else weight.array
        found = fused.cross_entropy_backward(
            gradient.array, logits.array, targets.array, *saved, **options
        )
        return (wrap(found),)

    def composed(logits: Tensor) -> Any:
        classes = Tensor(xp.arange(logits.shape[1], device=logits.device))
        chosen = (classes == targets[:, None]).to(gradient.dtype)
        losses = _losses(logits, chosen, weight, options["label_smoothing"])
        losses = losses.masked_fill(targets == options["ignore_index"], 0.0)
        if reduction == "none":
            return losses
        return losses.sum() if total_weight is None else losses.sum() / wrap(total_weight)

    return through_composition(composed, [logits], needs, gradient)


def _as_rows(x: Tensor) -> Tensor:
    """As (row, class)."""
    if x.array.ndim == 2:
        return x
    moved = x.movedim(min(x.ndim - 1, 1), -1)
    return moved.reshape(math.prod(moved.shape[:-1]), moved.shape[-1])


def cross_entropy(
    input: Any,
    target: Any,
    weight: Any = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """The loss of logits (class,) or (batch, class, ...) against class indices or probabilities.

    It is float32 under autocast. On a Vulkan device, an index that is no class raises IndexError
    when the loss is read.
    """
    name = "cross_entropy"
    x, target, weight = operands(input, target, weight)
    reduction = chosen_reduction(size_average, reduce, reduction)
    if not 0 <= label_smoothing <= 1:
        raise RuntimeError(f"{name}: label_smoothing must be in [0, 1], not {label_smoothing}")
    extents = x.array.shape
    if not extents:
        raise RuntimeError(f"{name}: the input needs a dimension of classes")
    dim = min(len(extents) - 1, 1)
    classes, shape = extents[dim], extents[:dim] + extents[dim + 1 :]
    soft = target.is_floating_point()
    if target.array.shape != (expected := extents if soft else shape):
        kind = "probabilities" if soft else "class indices"
        raise ValueError(
            f"{name}: for input {x.shape}, {kind} need shape {expected}, not {target.shape}"
        )
    if weight is not None and tuple(weight.shape) != (classes,):
        raise RuntimeError(f"{name}: {classes} classes need as many weights, not {weight.shape}")

    if soft:
        if ignore_index >= 0:
            raise RuntimeError(f"{name}: ignore_index does not apply to probabilities")
        loss = _losses(_as_rows(x), _as_rows(target), weight, label_smoothing)
        loss = loss if reduction == "none" else loss.sum() if reduction == "sum" else loss.mean()
    else:
        if weight is not None and weight.requires_grad and is_grad_enabled():
            raise RuntimeError(f"{name}: with class indices, weight cannot require grad")
        options = {"ignore_index": ignore_index, "label_smoothing": label_smoothing}
        labels = target if len(shape) == 1 else target.reshape(-1)
        loss = _of_indices(_as_rows(x), labels, weight, reduction, options)
    if x.array.dtype.itemsize == 2 and not is_autocast_enabled():
        loss = loss.to(x.dtype)
    result: Tensor = loss.reshape(shape) if reduction == "none" else loss
    return result
