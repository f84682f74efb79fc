"""The group and batch norms of (batch, channel, ...) arrays. Neither waits for the device.

A kernel finds the sums. The rest is elementwise, and so joins the operations that follow it.
Statistics are float32 for 16-bit input. A result has the dtype of `x`.
"""

import math
import operator

from grilly._native import Array
from grilly._ops.layers import batch_factors
from grilly._ops.layers.norms import channel_sums
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import ArrayLike
from grilly.array._common._conversion import cast
from grilly.array._math import _sums
from grilly.array._types._data_types import astype
from grilly.array.fused import _moments
from grilly.array.fused._moments import affine, gradient_sums, moments, parameter_gradient
from grilly.array.fused._operand_checks import (
    check_floats,
    check_shapes,
    has_kernel,
    optional_arrays,
    widened,
)


def _extents(name: str, x: Array, **per_channel: Array | None) -> tuple[int, int, int]:
    """The batches, the channels, and the elements of one channel of one batch."""
    shape = x.shape
    channels, fits = shape[1:2], len(shape) > 1 and x.dtype.kind in "fV"
    for it in per_channel.values():
        fits = fits and (it is None or (it.shape == channels and it.dtype.kind in "fV"))
    if not fits:
        check_floats(name, x=x, **per_channel)
        if len(shape) < 2:
            raise ValueError(f"{name}: needs the axes (batch, channel, ...), not shape {shape}")
        check_shapes(name, channels, **per_channel)
    return shape[0], shape[1], math.prod(shape[2:])


def _spread(per_channel: Array, x: Array) -> Array:
    return per_channel[(..., *(None,) * (x.ndim - 2))]


def _spread_shape(x: Array) -> tuple[int, ...]:
    return x.shape[1:2] + (1,) * (x.ndim - 2)


def _normalised(x: Array, mean: Array, scale: Array, bias: Array | None) -> Array:
    """`scale` is spread already. Subtracting first avoids cancellation."""
    result = (widened(x) - _spread(mean, x)) * scale
    return cast(affine(result, None, None if bias is None else _spread(bias, x)), x.dtype)


def _input_gradient(
    gradient: Array, x: Array, mean: Array, scale: Array, slope: Array, offset: Array
) -> Array:
    """The factors are spread already."""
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


def group_norm(
    x: ArrayLike,
    groups: int,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    /,
    *,
    eps: float = 1e-5,
) -> tuple[Array, Array, Array]:
    """Normalises each group of channels of each batch, with a weight and a bias to a channel.

    The mean and the inverse deviation follow, as (batch, group), for `group_norm_backward`.
    """
    name = "group_norm"
    data, factor, offset = optional_arrays(name, x, weight, bias)
    batches, channels, inner = _extents(name, data, weight=factor, bias=offset)
    _check_groups(name, groups, channels)
    rows = _views.reshaped(data, (1, batches * groups, channels // groups * inner))
    mean, variance = (_views.reshaped(it, (batches, groups)) for it in moments(name, rows))
    inverse = _moments.inverse_deviation(variance, eps)
    scale = _spread(affine(_for_channels(inverse, channels), factor, None), data)
    return _normalised(data, _for_channels(mean, channels), scale, offset), mean, inverse


def group_norm_backward(
    gradient: ArrayLike,
    x: ArrayLike,
    mean: ArrayLike,
    inverse_deviation: ArrayLike,
    weight: ArrayLike | None = None,
    /,
) -> tuple[Array, Array, Array]:
    """The gradients of `x`, the weight and the bias."""
    name = "group_norm_backward"
    incoming, data, centre, inverse, factor = optional_arrays(
        name, gradient, x, mean, inverse_deviation, weight
    )
    batches, channels, inner = _extents(name, data, weight=factor)
    groups = centre.shape[-1] if centre.ndim else 1
    _check_groups(name, groups, channels)
    check_shapes(name, data.shape, gradient=incoming)
    check_shapes(name, (batches, groups), mean=centre, inverse_deviation=inverse)
    centre, inverse = _saved(data, centre, inverse)
    incoming = cast(incoming, data.dtype)
    flat = [_views.reshaped(it, (1, batches * channels, inner)) for it in (incoming, data)]
    sums = gradient_sums(name, flat[0], flat[1], _views.reshaped(centre, (centre.size,)))
    total, product = (_views.reshaped(it, (batches, channels)) for it in sums)
    inverse = _for_channels(inverse, channels)
    scale = affine(inverse, factor, None)

    def group_mean(terms: Array) -> Array:
        grouped = _views.reshaped(terms, (batches, groups, channels // groups))
        return _for_channels(_sums.sum(grouped, axis=2) / (channels // groups * inner), channels)

    slope, offset = group_mean(product * scale * inverse * inverse), group_mean(total * scale)
    factors = _for_channels(centre, channels), scale, slope, offset
    return (
        _input_gradient(incoming, data, *[_spread(it, data) for it in factors]),
        parameter_gradient(_sums.sum(product * inverse, axis=0), factor),
        parameter_gradient(_sums.sum(total, axis=0), factor),
    )


def batch_norm(
    x: ArrayLike,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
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
    data, factor, offset, *_ = optional_arrays(name, x, weight, bias, *running.values())
    batches, channels, inner = _extents(name, data, weight=factor, bias=offset, **running)
    count = batches * inner
    if training:
        if count == 1:
            raise ValueError(
                f"{name}: training needs more than one value to a channel, not shape {data.shape}"
            )
        flat = _views.reshaped(data, (batches, channels, inner))
        plain = type(momentum) is float and type(eps) is float
        state = running_mean, running_variance
        if plain and batch_factors.takes(factor, *state) and has_kernel(name, flat):
            sums, spread = channel_sums(flat), _spread_shape(data)
            inverse, scale = batch_factors.forward(
                sums, factor, state, spread, count, float(momentum), eps
            )
            return _normalised(data, sums[0], scale, offset), sums[0], inverse
        mean, variance = moments(name, flat)
        if running_mean is not None and count:
            running_mean[...] = running_mean * (1 - momentum) + mean * momentum
        if running_variance is not None and count:
            share = momentum * (count / (count - 1))
            running_variance[...] = running_variance * (1 - momentum) + variance * share
    elif running_mean is None or running_variance is None:
        raise ValueError(f"{name}: outside training, the running statistics are needed")
    else:
        # A copy, since later training changes the running mean before backward may read this.
        dtype = _dtypes.computing_dtype(data.dtype)
        mean, variance = astype(running_mean, dtype, copy=True), cast(running_variance, dtype)
    inverse = _moments.inverse_deviation(variance, eps)
    return (
        _normalised(data, mean, _spread(affine(inverse, factor, None), data), offset),
        mean,
        inverse,
    )


def batch_norm_backward(
    gradient: ArrayLike,
    x: ArrayLike,
    mean: ArrayLike,
    inverse_deviation: ArrayLike,
    weight: ArrayLike | None = None,
    /,
    *,
    training: bool = True,
) -> tuple[Array, Array, Array]:
    """The gradients of `x`, the weight and the bias."""
    name = "batch_norm_backward"
    incoming, data, centre, inverse, factor = optional_arrays(
        name, gradient, x, mean, inverse_deviation, weight
    )
    shape = _extents(name, data, weight=factor, mean=centre, inverse_deviation=inverse)
    check_shapes(name, data.shape, gradient=incoming)
    centre, inverse = _saved(data, centre, inverse)
    incoming = cast(incoming, data.dtype)
    flat, count = (
        (_views.reshaped(incoming, shape), _views.reshaped(data, shape)),
        shape[0] * shape[2],
    )
    if training and batch_factors.takes(factor) and has_kernel(name, data):
        sums = channel_sums(flat[1], flat[0], centre)
        of_weight, *factors = batch_factors.backward(
            sums, inverse, factor, _spread_shape(data), count
        )
        return _input_gradient(incoming, data, _spread(centre, data), *factors), of_weight, sums[0]
    total, product = gradient_sums(name, flat[0], flat[1], centre)
    scale, of_weight = affine(inverse, factor, None), product * inverse
    if training:
        share = scale * (1 / max(count, 1))
        factors = [centre, scale, of_weight * inverse * share, total * share]
        of_x = _input_gradient(incoming, data, *[_spread(it, data) for it in factors])
    else:
        of_x = cast(incoming * _spread(scale, data), data.dtype)
    return of_x, parameter_gradient(of_weight, factor), parameter_gradient(total, factor)
