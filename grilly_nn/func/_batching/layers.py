"""Convolution and pooling of a batch of samples, each of which is a batch of images."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from typing import Any

import grilly.array as xp
from grilly.array import fused
from grilly_nn.autograd._rules.layers import convolved, options_of, pooling_of
from grilly_nn.autograd._tensor import Array
from grilly_nn.func._batching.twins import Rule, Twins


def _as_images(twins: Twins, x: Array) -> Array:
    return xp.reshape(twins.spread(x), (-1, *x.shape[1:]))


def _as_groups(twins: Twins, x: Array) -> Array:
    """The samples side by side along the channels, for when each has its own weights."""
    return xp.reshape(xp.moveaxis(twins.spread(x), 0, 1), (len(x), -1, *x.shape[2:]))


def _convolve(
    twins: Twins,
    out: Array,
    x: Array,
    weight: Array,
    bias: Any,
    shape: Any,
    geometry: Any,
    back: bool,
) -> Any:
    if twins.is_batched(weight):
        grouped = geometry._replace(groups=geometry.groups * twins.size)
        found = convolved(_as_groups(twins, x), _as_images(twins, weight), shape, grouped, back)
        found = xp.moveaxis(xp.reshape(found, (len(x), twins.size, *out.shape[1:])), 1, 0)
    else:
        found = xp.reshape(
            convolved(_as_images(twins, x), weight, shape, geometry, back), (-1, *out.shape)
        )
    return found if bias is None else found + twins.lifted(bias)[:, None, :, None, None]


def _weight_gradient(twins: Twins, out: Array, gradient: Array, x: Array, geometry: Any) -> Any:
    options = options_of(geometry) | {"groups": geometry.groups * twins.size}
    pair = _as_groups(twins, gradient), _as_groups(twins, x)
    return fused.convolution_weight_gradient(*pair, geometry.kernel_size, **options)


def _unpool(twins: Twins, out: Array, gradient: Array, indices: Array | None, windows: Any) -> Any:
    images, pooling = _as_images(twins, gradient), pooling_of(windows, indices is not None)
    if indices is None:
        return fused.average_pool_backward(images, windows.input_size, pooling)
    return fused.max_pool_backward(images, _as_images(twins, indices), windows.input_size, pooling)


RULES: dict[str, Rule] = {
    "average_pool": lambda twins, out, x, windows: fused.average_pool(
        _as_images(twins, x), pooling_of(windows, False)
    ),
    "convolution_weight_gradient": _weight_gradient,
    "convolve": _convolve,
    "max_pool": lambda twins, out, x, windows: fused.max_pool(
        _as_images(twins, x), pooling_of(windows, True)
    ),
    "unpool": _unpool,
}
