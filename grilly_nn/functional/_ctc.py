"""Connectionist temporal classification. It takes one step for each frame, for the whole batch.

The states of a sequence are its labels, with a blank before, between and after them.
"""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from typing import Any

import grilly.array as xp
from grilly.array import fused
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import Function, as_tensor, once_differentiable
from grilly_nn.autograd._conversion import checked
from grilly_nn.functional._loss import chosen_reduction, loss_operands, reduced


def _shifted(x: xp.ndarray, by: int) -> Any:
    """Along the states, with nothing coming in at the ends."""
    sources = xp.arange(x.shape[-1], device=x.device) - by
    return xp.where((sources >= 0) & (sources < x.shape[-1]), xp.roll(x, by, axis=-1), -math.inf)


def _advanced(x: xp.ndarray, skips: xp.ndarray, by: int) -> Any:
    """A path stays, moves on, or skips the blank between two labels that differ."""
    found = xp.logaddexp(xp.logaddexp(x, _shifted(x, by)), _shifted(x, 2 * by) + skips)
    fused.evaluate(found)
    return found


def _logarithm(flags: Any, like: xp.ndarray) -> Any:
    return xp.where(flags, xp.zeros((), like.dtype, device=like.device), -math.inf)


class _Paths(Function):
    @staticmethod
    def forward(
        ctx: Any, scores: Tensor, states: Any, frames: Any, ends: Any, zero: bool
    ) -> Tensor:
        x, steps = scores.array, xp.arange(states.shape[1], device=states.device)
        emitted = xp.take_along_axis(x, states[None], axis=2)
        skips = _logarithm(states != xp.roll(states, 2, axis=1), x)
        final = _logarithm((steps == ends[:, None]) | (steps == ends[:, None] - 1), x)
        reached = [xp.broadcast_to(_logarithm(steps == 0, x), states.shape)]
        for row in emitted:
            reached.append(_advanced(reached[-1], skips, 1) + row)
        forward = xp.stack(reached)
        last = xp.take_along_axis(forward, frames[None, :, None], axis=0)[0]
        losses = -xp.logaddexp.reduce(last + final, axis=1)
        ctx.save_for_backward(scores)
        ctx.found = states, frames, emitted, skips, final, forward[1:], losses, zero
        return Tensor(xp.where((losses == math.inf) & zero, 0, losses))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> Any:
        """As in PyTorch, it is the gradient of the logits whose `log_softmax` the scores are."""
        x = ctx.saved_tensors[0].array
        states, frames, emitted, skips, final, forward, losses, zero = ctx.found
        skips, remaining = _shifted(skips, -2), [final]
        for frame in range(len(x) - 1, 0, -1):
            earlier = _advanced(remaining[-1] + emitted[frame], skips, -1)
            remaining.append(xp.where(frames[:, None] == frame, final, earlier))
        visits = xp.exp(forward + xp.stack(remaining[::-1]) + losses[:, None])
        times, rows = (xp.arange(extent, device=x.device) for extent in x.shape[:2])
        slopes = xp.exp(x)
        xp.add.at(slopes, (times[:, None, None], rows[:, None], states), -visits)
        counted = (times[:, None] < frames) & ~((losses == math.inf) & zero)
        slopes = xp.where(counted[..., None], slopes * grad.array[:, None], 0)
        return Tensor(slopes), None, None, None, None


def _lengths(label: str, given: Any, x: Tensor, most: int) -> Tensor:
    lengths = as_tensor(given, device=x.device).reshape(-1)
    if lengths.dtype.kind not in "iu" or len(lengths) != x.shape[1]:
        raise RuntimeError(f"ctc_loss: {label} must be {x.shape[1]} integers, one for each input")
    error = RuntimeError(f"ctc_loss: {label} must be from 0 to {most}")
    return checked(lengths.long().clamp(0, most), (lengths >= 0) & (lengths <= most), error)


def _states(targets: Tensor, lengths: Tensor, classes: int, blank: int) -> xp.ndarray:
    width = targets.shape[1] if targets.ndim == 2 else int(lengths.max())
    steps = Tensor(xp.arange(width, device=lengths.array.device))
    inside = steps < lengths[:, None]
    if targets.ndim == 1:
        targets = targets[((lengths.cumsum(0) - lengths)[:, None] + steps).where(inside, 0)]
    labels = targets.long().where(inside, blank)
    error = RuntimeError(f"ctc_loss: the targets must be from 0 to {classes - 1}")
    labels = checked(labels.clamp(0, classes - 1), (labels >= 0) & (labels < classes), error)
    states = xp.full((len(lengths), 2 * width + 1), blank, device=lengths.array.device)
    states[:, 1::2] = labels.array
    return states


def ctc_loss(
    log_probs: Any,
    targets: Any,
    input_lengths: Any,
    target_lengths: Any,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    """Minus the log-probability of all alignments of the targets with (frame, batch, class) scores.

    The targets are padded rows, or joined in one vector, whose longest is then waited for. A mean
    first divides each loss by the length of its target.
    """
    reduction = chosen_reduction(None, None, reduction)
    dtype, given = loss_operands(log_probs)
    if given.ndim not in (2, 3) or not given.numel() or not 0 <= blank < given.shape[-1]:
        raise RuntimeError(f"ctc_loss: shape {given.shape} has no frames with the blank {blank}")
    x, targets = (
        given if given.ndim == 3 else given[:, None],
        as_tensor(targets, device=given.device),
    )
    if targets.ndim != 1 and targets.shape[:-1] != x.shape[1:2]:
        raise RuntimeError(f"ctc_loss: targets of shape {targets.shape} for scores {given.shape}")
    frames = _lengths("input_lengths", input_lengths, x, len(x))
    lengths = _lengths("target_lengths", target_lengths, x, targets.shape[-1])
    states = _states(targets, lengths, x.shape[2], blank)
    losses = _Paths.apply(x, states, frames.array, 2 * lengths.array, bool(zero_infinity))
    losses = losses / lengths.clamp(min=1) if reduction == "mean" else losses
    return reduced(losses.reshape(given.shape[1:-1]), reduction, dtype)
