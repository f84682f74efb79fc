"""Limits on gradients. Either value of `foreach` gives the one implementation."""

import math
from collections.abc import Iterable

import grilly.array as xp
from grilly.array import fused
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import increment_version
from grilly_nn.optim._gradients import alike, gradients_of, scale_in_place


def _total_norm(grads: list[Tensor], order: float) -> xp.ndarray:
    device = grads[0].array.device
    if order == 2:
        sums = [fused.sum_of_squares([x.array for x in like]) for like in alike(grads)]
        norm: xp.ndarray = xp.sqrt(sum((x.to_device(device) for x in sums[1:]), sums[0]))
        return norm
    widened = [x.array.astype(xp.result_type(x.dtype, xp.float32), copy=False) for x in grads]
    norms = [xp.linalg.vector_norm(x, ord=order).to_device(device) for x in widened]
    return xp.linalg.vector_norm(xp.stack(norms), ord=order)


def get_total_norm(tensors: Tensor | Iterable[Tensor], norm_type: float | str = 2.0) -> Tensor:
    """The norm of all their elements together, in float32 or wider."""
    listed = [x for x in ([tensors] if isinstance(tensors, Tensor) else tensors) if x.array.size]
    norm = _total_norm(listed, float(norm_type)) if listed else xp.zeros((), dtype=xp.float32)
    return Tensor(xp.asarray(norm))


def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor],
    max_norm: float,
    norm_type: float | str = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """Scales the gradients in place so that their joint norm is at most `max_norm`.

    Returns the norm that they had, in float32 or wider. Only `error_if_nonfinite` waits.
    """
    limit, order = float(max_norm), float(norm_type)
    grads = [grad for grad in gradients_of(parameters) if grad.array.size]
    if not grads:
        return Tensor(xp.zeros((), dtype=xp.float32))
    norm = _total_norm(grads, order)
    if error_if_nonfinite and not math.isfinite(norm):
        raise RuntimeError(f"clip_grad_norm_: the gradients' norm is non-finite, {float(norm)}")
    scale_in_place(grads, xp.minimum(limit / (norm + 1e-6), 1))
    return Tensor(xp.asarray(norm))


def clip_grad_value_(
    parameters: Tensor | Iterable[Tensor], clip_value: float, foreach: bool | None = None
) -> None:
    """Limits each element of the gradients, in place, to a magnitude of `clip_value`."""
    limit = float(clip_value)
    for grad in gradients_of(parameters):
        grad.array[...] = xp.minimum(xp.maximum(grad.array, -limit), limit)
        increment_version(grad)
