"""Softmax cross-entropy."""

import math
from typing import Any

import grilly.array as xp
from grilly.array import fused
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import Function, is_autocast_enabled, is_grad_enabled
from grilly_nn.autograd._primitive import widened
from grilly_nn.functional._fused_rules import (
    arrays,
    needed,
    operands,
    tensors,
    through_composition,
)
from grilly_nn.functional._loss import chosen_reduction


def _losses(logits: Tensor, probabilities: Any, weight: Tensor | None, smoothing: float) -> Any:
    if smoothing:
        probabilities = probabilities * (1 - smoothing) + smoothing / logits.shape[1]
    shares = probabilities if weight is None else probabilities * weight
    return -(widened(logits).log_softmax(1) * shares).sum(1)


class CrossEntropy(Function):
    _fresh_gradients = True

    @staticmethod
    def forward(
        ctx: Any, logits: Any, targets: Any, weight: Any, reduction: str, options: Any
    ) -> Any:
        found = fused.cross_entropy(
            *arrays(logits, targets, weight), reduction=reduction, **options
        )
        loss, *statistics = tensors(*found)
        ctx.save_for_backward(logits, targets, *statistics, weight)
        ctx.options = reduction, options
        return loss

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        needs, (reduction, options) = ctx.needs_input_grad, ctx.options
        if not is_grad_enabled():
            found = fused.cross_entropy_backward(*arrays(gradient, *ctx.saved_tensors), **options)
            return needed([found], needs)
        logits, targets, _, total_weight, weight = ctx.saved_tensors

        def composed(logits: Tensor) -> Any:
            classes = Tensor(xp.arange(logits.shape[1], device=logits.device))
            chosen = (classes == targets[:, None]).to(gradient.dtype)
            losses = _losses(logits, chosen, weight, options["label_smoothing"])
            losses = losses.masked_fill(targets == options["ignore_index"], 0.0)
            if reduction == "none":
                return losses
            return losses.sum() if total_weight is None else losses.sum() / total_weight

        return through_composition(composed, [logits], needs, gradient)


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
    at the next read rather than here.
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

    def as_rows(values: Tensor) -> Any:
        return (
            values
            if len(shape) == 1
            else values.movedim(dim, -1).reshape(math.prod(shape), classes)
        )

    if soft:
        if ignore_index >= 0:
            raise RuntimeError(f"{name}: ignore_index does not apply to probabilities")
        loss = _losses(as_rows(x), as_rows(target), weight, label_smoothing)
        loss = loss if reduction == "none" else loss.sum() if reduction == "sum" else loss.mean()
    else:
        if weight is not None and weight.requires_grad and is_grad_enabled():
            raise RuntimeError(f"{name}: with class indices, weight cannot require grad")
        options = {"ignore_index": ignore_index, "label_smoothing": label_smoothing}
        labels = target if len(shape) == 1 else target.reshape(-1)
        loss = CrossEntropy.apply(as_rows(x), labels, weight, reduction, options)
    if x.array.itemsize == 2 and not is_autocast_enabled():
        loss = loss.to(x.dtype)
    result: Tensor = loss.reshape(shape) if reduction == "none" else loss
    return result
