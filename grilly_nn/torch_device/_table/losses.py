"""Losses and their gradients. A reduction is 0 for none, 1 for the mean and 2 for the sum."""

from typing import Any

import grilly.array as xp
from grilly.array import fused
from grilly_nn import Tensor, functional as F
from grilly_nn.torch_device._dtypes import cast, widened
from grilly_nn.torch_device._table.defining import define, defines, promoting, pulled_back
from grilly_nn.torch_device._table.indexing import from_start


@defines("grilly::cross_entropy")
def _cross_entropy(logits: Any, targets: Any, weight: Any, *rest: Any) -> Any:
    options = {"ignore_index": rest[0], "label_smoothing": rest[1]}
    options["reduction"] = ("none", "mean", "sum")[rest[2]]
    return fused.cross_entropy(logits, targets, weight, **options)


@defines("grilly::cross_entropy_backward")
def _cross_entropy_gradient(*given: Any) -> Any:
    return fused.cross_entropy_backward(*given[:6], ignore_index=given[6], label_smoothing=given[7])


def _labels(x: Any, targets: Any, weight: Any, ignored: int) -> tuple[int, Any, Any]:
    """The axis of the classes, and each target's class and weight, with that axis."""
    axis = min(x.ndim - 1, 1)
    shape = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
    if targets.shape != shape[:axis] + shape[axis + 1 :] and (x.ndim, targets.size) != (1, 1):
        raise ValueError(f"targets of shape {targets.shape} do not suit input of shape {x.shape}")
    if weight is not None and weight.shape != (x.shape[axis],):
        raise ValueError(f"{x.shape[axis]} classes need as many weights, not {weight.shape}")
    targets = xp.astype(targets, xp.int64, copy=False).reshape(shape)
    classes = from_start(xp.where(targets == ignored, 0, targets), x.shape[axis])
    weights = cast(targets != ignored, widened(x).dtype)
    return axis, classes, weights if weight is None else weights * widened(weight[classes])


@defines("nll_loss_forward nll_loss2d_forward")
def _nll(x: Any, targets: Any, weight: Any, reduction: int, ignored: int) -> Any:
    axis, classes, weights = _labels(x, targets, weight, ignored)
    picked = widened(xp.take_along_axis(x, classes, axis=axis))
    losses = xp.where(targets.reshape(classes.shape) == ignored, 0, -picked * weights)
    if reduction == 0 and x.ndim > 1:
        return cast(xp.squeeze(losses, axis), x.dtype), xp.zeros((), dtype=x.dtype)
    loss, total = xp.sum(losses), xp.sum(weights)
    return cast(loss / total if reduction == 1 else loss, x.dtype), cast(total, x.dtype)


@defines("nll_loss_backward nll_loss2d_backward")
def _nll_gradient(g: Any, x: Any, targets: Any, weight: Any, *rest: Any) -> Any:
    reduction, ignored, total = rest
    axis, classes, weights = _labels(x, targets, weight, ignored)
    g = widened(g) if reduction else widened(g).reshape(classes.shape)
    shares = -weights * (g / total if reduction == 1 else g)
    places = xp.arange(x.shape[axis]).reshape(-1, *(1,) * (x.ndim - 1 - axis))
    is_target = (places == classes) & (targets.reshape(classes.shape) != ignored)
    return cast(xp.where(is_target, shares, 0), x.dtype)


def _reduced(losses: Any, reduction: int) -> Any:
    return losses if reduction == 0 else xp.mean(losses) if reduction == 1 else xp.sum(losses)


def _mse_gradient(g: Any, x: Any, target: Any, reduction: int) -> Any:
    return (x - target) * g * (2 / max(x.size, 1) if reduction == 1 else 2)


define("mse_loss", promoting(lambda x, y, reduction: _reduced(xp.square(x - y), reduction), 2))
define("mse_loss_backward", promoting(_mse_gradient, 3))


def _ctc(x: Any, targets: Any, lengths: Any, target_lengths: Any, blank: int, zero: bool) -> Any:
    lengths, target_lengths = (Tensor(xp.asarray(it)) for it in (lengths, target_lengths))
    return F.ctc_loss(x, Tensor(targets), lengths, target_lengths, blank, "none", zero)


@defines("_ctc_loss")
def _ctc_losses(
    x: Any, targets: Any, lengths: Any, target_lengths: Any, blank: int, _: bool
) -> Any:
    """The second result is for backward, which needs none here."""
    losses = _ctc(Tensor(x), targets, lengths, target_lengths, blank, False).array
    return losses, xp.empty(0, dtype=x.dtype)


@defines("_ctc_loss_backward")
def _ctc_gradient(g: Any, x: Any, *rest: Any) -> Any:
    return pulled_back(lambda x: _ctc(x, *rest[:3], *rest[5:]), g, x)[0]
