"""The group and batch norms of (batch, channel, ...) arrays. Neither waits for the device.

A kernel finds the sums. The rest is elementwise, and so joins the operations that follow it.
Statistics are float32 for 16-bit input. A result has the dtype of `x`.
"""

import math
import operator

from grilly import _native
from grilly._native import Array
from grilly._ops.layers import batch_factors, steps
from grilly._ops.layers.channel_sums import gradient_sums, moments
from grilly._runtime import _dtypes, _views
from grilly.array._common._conversion import cast
from grilly.array._common._function import Operand, planned
from grilly.array.fused._operands import (
    check_floats,
    check_shapes,
    parameter_gradient,
)


def _extents(name: str, x: Array, **per_channel: Array | None) -> tuple[int, int, int]:
    """The batches, the channels, and the elements of one channel of one batch."""
    check_floats(name, x=x, **per_channel)
    if x.ndim < 2:
        raise ValueError(f"{name}: needs the axes (batch, channel, ...), not shape {x.shape}")
    check_shapes(name, x.shape[1:2], **per_channel)
    return x.shape[0], x.shape[1], math.prod(x.shape[2:])


def _spread(per_channel: Array, x: Array) -> Array:
    return per_channel[(..., *(None,) * (x.ndim - 2))]


def _normalised(x: Array, mean: Array, scale: Array, bias: Array | None) -> Array:
    # Subtracting first avoids cancellation.
    result = (steps.widened(x) - _spread(mean, x)) * _spread(scale, x)
    return cast(steps.weighted(result, None, None if bias is None else _spread(bias, x)), x.dtype)


def _input_gradient(gradient: Array, x: Array, *factors: Array) -> Array:
    mean, scale, slope, offset = [_spread(it, x) for it in factors]
    return cast(gradient * scale - (x - mean) * slope - offset, x.dtype)


def _saved(x: Array, mean: Array, inverse: Array) -> tuple[Array, Array]:
    dtype = _dtypes.computing_dtype(x.dtype)
    return _views.contiguous(cast(mean, dtype)), _views.contiguous(cast(inverse, dtype))


def _for_channels(per_group: Array, channels: int) -> Array:
    batches, groups = per_group.shape
    repeated = _views.broadcast(per_group[..., None], (batches, groups, channels // groups))
    return _views.reshaped(repeated, (batches, channels))


def _check_groups(name: str, groups: int, channels: int) -> None:
    if operator.index(groups) < 1 or channels % groups:
        raise ValueError(f"{name}: {channels} channels do not divide into {groups} groups")


@planned
def group_norm(
    x: Operand,
    groups: int,
    weight: Operand | None = None,
    bias: Operand | None = None,
    /,
    *,
    eps: float = 1e-5,
) -> tuple[Array, Array, Array]:
    """Normalises each group of channels of each batch, with a weight and a bias to a channel.

    The mean and the inverse deviation follow, as (batch, group), for `group_norm_backward`.
    """
    name = "group_norm"
    batches, channels, inner = _extents(name, x, weight=weight, bias=bias)
    _check_groups(name, groups, channels)
    rows = _views.reshaped(x, (1, batches * groups, channels // groups * inner))
    mean, variance = (_views.reshaped(it, (batches, groups)) for it in moments(rows))
    inverse = steps.inverse_deviation(variance, eps)
    scale = steps.weighted(_for_channels(inverse, channels), weight)
    return _normalised(x, _for_channels(mean, channels), scale, bias), mean, inverse


@planned
def group_norm_backward(
    gradient: Operand,
    x: Operand,
    mean: Operand,
    inverse_deviation: Operand,
    weight: Operand | None = None,
    /,
) -> tuple[Array, Array, Array]:
    """The gradients of `x`, the weight and the bias."""
    name = "group_norm_backward"
    batches, channels, inner = _extents(name, x, weight=weight)
    groups = mean.shape[-1] if mean.ndim else 1
    _check_groups(name, groups, channels)
    check_shapes(name, x.shape, gradient=gradient)
    check_shapes(name, (batches, groups), mean=mean, inverse_deviation=inverse_deviation)
    mean, inverse = _saved(x, mean, inverse_deviation)
    gradient = cast(gradient, x.dtype)
    flat = [_views.reshaped(it, (1, batches * channels, inner)) for it in (x, gradient)]
    sums = gradient_sums(flat[0], flat[1], _views.reshaped(mean, (mean.size,)))
    total, product = (_views.reshaped(it, (batches, channels)) for it in sums)
    inverse = _for_channels(inverse, channels)
    scale = steps.weighted(inverse, weight)

    def group_mean(terms: Array) -> Array:
        grouped = _views.reshaped(terms, (batches, groups, channels // groups))
        return _for_channels(steps.total(grouped, 2) / (channels // groups * inner), channels)

    slope, offset = group_mean(product * scale * inverse * inverse), group_mean(total * scale)
    return (
        _input_gradient(gradient, x, _for_channels(mean, channels), scale, slope, offset),
        parameter_gradient(steps.total(product * inverse, 0), weight),
        parameter_gradient(steps.total(total, 0), weight),
    )


@planned
def batch_norm(
    x: Operand,
    weight: Operand | None = None,
    bias: Operand | None = None,
    /,
    *,
    running_mean: Array | None = None,
    running_variance: Array | None = None,
    training: bool = True,
    momentum: float | Array = 0.1,
    eps: float = 1e-5,
) -> tuple[Array, Array, Array]:
    """Normalises each channel. Its mean and inverse deviation follow, for `batch_norm_backward`.

    In training the statistics are the batch's, and running ones move toward them in place by
    `momentum`, which may be a 0-d array; the running variance is unbiased. Otherwise the running
    statistics are used.
    """
    name = "batch_norm"
    running = {"running_mean": running_mean, "running_variance": running_variance}
    for label, given in running.items():
        if given is not None and type(given) is not Array:
            raise TypeError(f"{name}: {label} must be a Grilly array, not {type(given).__name__}")
    shape = _extents(name, x, weight=weight, bias=bias, **running)
    count = shape[0] * shape[2]
    if training:
        if count == 1:
            raise ValueError(
                f"{name}: training needs more than one value to a channel, not shape {x.shape}"
            )
        mean, variance = moments(_views.reshaped(x, shape))
        moved = (running_mean, running_variance) if count else (None, None)
        inverse, scale = batch_factors.forward(mean, variance, weight, *moved, count, momentum, eps)
    elif running_mean is None or running_variance is None:
        raise ValueError(f"{name}: outside training, the running statistics are needed")
    else:
        dtype = _dtypes.computing_dtype(x.dtype)
        # A copy, since later training changes the running mean before backward may read this.
        mean = _native.convert(running_mean, dtype)
        inverse = steps.inverse_deviation(cast(running_variance, dtype), eps)
        scale = steps.weighted(inverse, weight)
    return _normalised(x, mean, scale, bias), mean, inverse


@planned
def batch_norm_backward(
    gradient: Operand,
    x: Operand,
    mean: Operand,
    inverse_deviation: Operand,
    weight: Operand | None = None,
    /,
    *,
    training: bool = True,
) -> tuple[Array, Array, Array]:
    """The gradients of `x`, the weight and the bias."""
    name = "batch_norm_backward"
    shape = _extents(name, x, weight=weight, mean=mean, inverse_deviation=inverse_deviation)
    check_shapes(name, x.shape, gradient=gradient)
    mean, inverse = _saved(x, mean, inverse_deviation)
    gradient = cast(gradient, x.dtype)
    total, product = gradient_sums(
        _views.reshaped(x, shape), _views.reshaped(gradient, shape), mean
    )
    if training:
        count = shape[0] * shape[2]
        of_weight, *factors = batch_factors.backward(total, product, inverse, weight, count)
        of_x = _input_gradient(gradient, x, mean, *factors)
    else:
        of_weight = product * inverse
        of_x = cast(gradient * _spread(steps.weighted(inverse, weight), x), x.dtype)
    return of_x, parameter_gradient(of_weight, weight), parameter_gradient(total, weight)
