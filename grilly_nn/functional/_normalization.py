"""The norms. They keep only their input and its statistics for backward."""

from collections.abc import Sequence
from typing import Any

import grilly.array as xp
from grilly.array import fused
from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import Function, full_precision, is_grad_enabled
from grilly_nn.autograd._conversion import contiguous, in_float32
from grilly_nn.autograd._primitive import on_one_device, widened
from grilly_nn.autograd._tensor import unwrapped
from grilly_nn.functional._fused_rules import (
    arrays,
    needed,
    operands,
    tensors,
    through_composition,
)
from grilly_nn.functional._operands import as_input
from grilly_nn.functional._padding import pad
from grilly_nn.functional._pooling import avg_pool2d


def _standardised(x: Tensor, dims: Sequence[int], eps: float, centred: bool = True) -> Any:
    x = widened(x)
    x = x - x.mean(tuple(dims), keepdim=True) if centred else x
    return x * ((x * x).mean(tuple(dims), keepdim=True) + eps).rsqrt()


def _affine(x: Any, weight: Tensor | None, bias: Tensor | None) -> Any:
    x = x if weight is None else x * weight
    return x if bias is None else x + bias


def _along_channels(x: Tensor, *per_channel: Tensor | None) -> list[Any]:
    return [None if it is None else it.reshape(-1, *(1,) * (x.ndim - 2)) for it in per_channel]


class LayerNorm(Function):
    """Without `centred`, the RMS norm."""

    _fresh_gradients = True

    @staticmethod
    def forward(
        ctx: Any, x: Any, weight: Any, bias: Any, ndim: int, eps: float, centred: bool
    ) -> Any:
        data = arrays(x, weight, bias) if centred else arrays(x, weight)
        norm: Any = fused.layer_norm if centred else fused.rms_norm
        result, *statistics = tensors(*norm(*data, ndim=ndim, eps=eps))
        ctx.save_for_backward(x, weight, bias, *statistics)
        ctx.options = ndim, eps, centred
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        needs, (ndim, eps, centred) = ctx.needs_input_grad, ctx.options
        if is_grad_enabled():

            def composed(x: Tensor, weight: Any, bias: Any) -> Any:
                return _affine(_standardised(x, range(-ndim, 0), eps, centred), weight, bias)

            return through_composition(composed, ctx.saved_tensors[:3], needs, gradient)
        x, weight, _, *statistics = arrays(*ctx.saved_tensors)
        backward: Any = fused.layer_norm_backward if centred else fused.rms_norm_backward
        found = backward(gradient.array, x, *statistics, weight, parameter_gradients=any(needs[1:]))
        return needed(found, needs)


class GroupNorm(Function):
    _fresh_gradients = True

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Any, bias: Any, groups: int, eps: float) -> Any:
        found = fused.group_norm(x.array, groups, *arrays(weight, bias), eps=eps)
        result, *statistics = tensors(*found)
        ctx.save_for_backward(x, weight, bias, *statistics)
        ctx.options = groups, eps
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        needs, (groups, eps) = ctx.needs_input_grad, ctx.options
        if is_grad_enabled():

            def composed(x: Tensor, weight: Any, bias: Any) -> Any:
                unit = _standardised(x.reshape(x.shape[0], groups, -1), (2,), eps)
                return _affine(unit.reshape(x.shape), *_along_channels(x, weight, bias))

            return through_composition(composed, ctx.saved_tensors[:3], needs, gradient)
        x, weight, _, mean, inverse = arrays(*ctx.saved_tensors)
        return needed(fused.group_norm_backward(gradient.array, x, mean, inverse, weight), needs)


class BatchNorm(Function):
    _fresh_gradients = True

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Any, bias: Any, options: dict[str, Any]) -> Any:
        result, *statistics = tensors(*fused.batch_norm(*arrays(x, weight, bias), **options))
        ctx.save_for_backward(x, weight, bias, *statistics)
        ctx.options = options["training"], options["eps"]
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        needs, (training, eps) = ctx.needs_input_grad, ctx.options
        if is_grad_enabled():

            def composed(x: Tensor, weight: Any, bias: Any) -> Any:
                mean, inverse = _along_channels(x, *ctx.saved_tensors[3:])
                dims = (0, *range(2, x.ndim))
                unit = _standardised(x, dims, eps) if training else (x - mean) * inverse
                return _affine(unit, *_along_channels(x, weight, bias))

            return through_composition(composed, ctx.saved_tensors[:3], needs, gradient)
        x, weight, _, mean, inverse = arrays(*ctx.saved_tensors)
        found = fused.batch_norm_backward(
            gradient.array, x, mean, inverse, weight, training=training
        )
        return needed(found, needs)


def _trailing(name: str, x: Tensor, shape: int | Sequence[int]) -> int:
    shape = tuple(shape) if isinstance(shape, (tuple, Sequence)) else (shape,)
    if not shape or x.array.shape[-len(shape) :] != shape:
        raise RuntimeError(f"{name}: shape {x.shape} does not end in normalized_shape {shape}")
    return len(shape)


def layer_norm(
    input: Any,
    normalized_shape: int | Sequence[int],
    weight: Any = None,
    bias: Any = None,
    eps: float = 1e-5,
) -> Tensor:
    """Zero mean and unit variance over the last dimensions. float32 under autocast."""
    x, weight, bias = full_precision(*operands(input, weight, bias, like=weight))
    ndim = _trailing("layer_norm", x, normalized_shape)
    result: Tensor = LayerNorm.apply(x, weight, bias, ndim, eps, True)
    return result


def rms_norm(
    input: Any, normalized_shape: int | Sequence[int], weight: Any = None, eps: float | None = None
) -> Tensor:
    """Unit mean square over the last dimensions. float32 under autocast.

    `eps` is by default the machine epsilon of float32, or of float64 for that dtype.
    """
    x, weight = full_precision(*operands(input, weight, like=weight))
    ndim = _trailing("rms_norm", x, normalized_shape)
    if eps is None:
        eps = float(xp.finfo(xp.float64 if x.dtype == xp.float64 else xp.float32).eps)
    result: Tensor = LayerNorm.apply(x, weight, None, ndim, eps, False)
    return result


def group_norm(
    input: Any, num_groups: int, weight: Any = None, bias: Any = None, eps: float = 1e-5
) -> Tensor:
    """Normalises each group of channels of (batch, channel, ...). float32 under autocast."""
    x, weight, bias = full_precision(*operands(input, weight, bias, like=weight))
    result: Tensor = GroupNorm.apply(x, weight, bias, num_groups, eps)
    return contiguous(result)


def batch_norm(
    input: Any,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Any = None,
    bias: Any = None,
    training: bool = False,
    momentum: float | Tensor = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Normalises each channel. Training uses the batch's statistics, and updates any others."""
    for running in (running_mean, running_var):
        if running is not None and (not isinstance(running, Tensor) or running.requires_grad):
            raise RuntimeError("batch_norm: running statistics must be tensors that need no grad")
    like = running_mean if weight is None else weight
    *data, mean, variance, rate = on_one_device(
        *operands(input, weight, bias, like=like), running_mean, running_var, momentum
    )
    options = {
        "running_mean": unwrapped(mean),
        "running_variance": unwrapped(variance),
        "training": training,
        "momentum": unwrapped(rate),
        "eps": eps,
    }
    result: Tensor = BatchNorm.apply(*data, options)
    for running, moved in ((running_mean, mean), (running_var, variance)):
        if training and running is not None and moved is not running:
            running.copy_(moved)
    return contiguous(result)


def instance_norm(
    input: Any,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Any = None,
    bias: Any = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Normalises each channel of each sample of (batch, channel, ...)."""
    x, weight, bias = operands(input, weight, bias, like=weight)
    if not use_input_stats:
        return batch_norm(x, running_mean, running_var, weight, bias, False, momentum, eps)
    if x.ndim < 3:
        raise ValueError(f"instance_norm: needs (batch, channel, position, ...), not {x.shape}")
    batches, channels = x.shape[:2]
    given = (running_mean, running_var, weight, bias)
    each = [None if it is None else it.repeat(batches) for it in given]
    folded = x.reshape(1, batches * channels, *x.shape[2:])
    mean, variance, weight, bias = each
    normalised = batch_norm(folded, mean, variance, weight, bias, True, momentum, eps)
    result: Tensor = normalised.reshape(x.shape)
    for running, updated in zip(given[:2], each, strict=False):
        if running is not None and updated is not None and batches:
            running.copy_(updated.reshape(batches, channels).mean(0))
    return result


def local_response_norm(
    input: Any, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> Tensor:
    """`x / (k + alpha * m) ** beta`, where m is the mean square of `size` nearby channels."""
    x = as_input(input)
    if x.ndim < 3:
        raise ValueError(f"local_response_norm: needs (batch, channel, ...), not {x.shape}")

    def normalised(x: Tensor) -> Tensor:
        squares = pad((x * x).flatten(2)[:, None], (0, 0, size // 2, (size - 1) // 2))
        return x / (avg_pool2d(squares, (size, 1), 1).reshape(x.shape) * alpha + k) ** beta

    result: Tensor = in_float32(normalised, x) if x.numel() else x
    return result


@with_out
def normalize(
    input: Any, p: float = 2.0, dim: int | Sequence[int] = 1, eps: float = 1e-12
) -> Tensor:
    """`input` divided by its `p`-norm along `dim`, or by `eps` if that is larger."""
    (x,) = full_precision(as_input(input))
    result: Tensor = in_float32(lambda x: x / x.norm(p, dim, keepdim=True).clamp_min(eps), x)
    return result
