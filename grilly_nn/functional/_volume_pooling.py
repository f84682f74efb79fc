"""Pooling of volumes: of each layer as an image, and then in depth."""

import math
from collections.abc import Callable
from typing import Any

from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd._conversion import in_float32
from grilly_nn.functional._operands import as_input
from grilly_nn.functional._pooling import (
    OutputSize,
    adaptive_avg_pool2d,
    adaptive_max_pool2d,
    avg_pool2d,
    max_pool2d,
)
from grilly_nn.functional._spatial import Sizes, is_batched, per_axis

Options = dict[str, Any]
# What leaves an axis as it is.
_NEUTRAL = {"kernel_size": 1, "stride": 1, "padding": 0, "dilation": 1, "output_size": None}


def _passes(name: str, x: Tensor, sizes: Options, **both: Any) -> tuple[Options, Options]:
    """The options for the layers, and for images of depth by the pixels of a pooled layer."""
    is_batched(name, x, 3)
    if "stride" in sizes and sizes["stride"] in (None, [], ()):
        sizes["stride"] = sizes["kernel_size"]
    given = {key: per_axis(name, key, value, 3) for key, value in sizes.items()}
    across = {key: value[1:] for key, value in given.items()}
    deep = {key: (value[0], _NEUTRAL[key]) for key, value in given.items()}
    return across | both, deep | both


def _in_columns(layers: Tensor, x: Tensor) -> Tensor:
    return layers.reshape(*x.shape[:-2], math.prod(layers.shape[-2:]))


def _averages(pool: Callable[..., Tensor], x: Tensor, across: Options, deep: Options) -> Tensor:
    def both(x: Tensor) -> Tensor:
        layers = pool(x.flatten(-4, -3), **across)
        return pool(_in_columns(layers, x), **deep).unflatten(-1, layers.shape[-2:])

    result: Tensor = in_float32(both, x)
    return result


def _maxima(
    pool: Callable[..., Any], x: Tensor, across: Options, deep: Options, return_indices: bool
) -> Any:
    layers, within = pool(x.flatten(-4, -3), **across, return_indices=True)
    columns, size = _in_columns(layers, x), layers.shape[-2:]
    maxima, chosen = pool(columns, **deep, return_indices=True)
    if not return_indices:
        return maxima.unflatten(-1, size)
    pixel = _in_columns(within, x).flatten(-2).gather(-1, chosen.flatten(-2)).view_as(chosen)
    indices = chosen // columns.shape[-1] * math.prod(x.shape[-2:]) + pixel
    return maxima.unflatten(-1, size), indices.unflatten(-1, size)


def max_pool3d(
    input: Any,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """The maximum of each window, and with `return_indices` its place in the flattened volume."""
    x = as_input(input)
    sizes = {"kernel_size": kernel_size, "stride": stride, "padding": padding, "dilation": dilation}
    across, deep = _passes("max_pool3d", x, sizes, ceil_mode=ceil_mode)
    return _maxima(max_pool2d, x, across, deep, return_indices)


@with_out
def avg_pool3d(
    input: Any,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    """The average of each window."""
    x, sizes = as_input(input), {"kernel_size": kernel_size, "stride": stride, "padding": padding}
    across, deep = _passes(
        "avg_pool3d", x, sizes, ceil_mode=ceil_mode, count_include_pad=count_include_pad
    )
    if divisor_override is not None:
        across["divisor_override"], deep["divisor_override"] = divisor_override, 1
    return _averages(avg_pool2d, x, across, deep)


def adaptive_max_pool3d(input: Any, output_size: OutputSize, return_indices: bool = False) -> Any:
    """The maxima of `output_size` windows that divide the input as evenly as they can."""
    x = as_input(input)
    across, deep = _passes("adaptive_max_pool3d", x, {"output_size": output_size})
    return _maxima(adaptive_max_pool2d, x, across, deep, return_indices)


def adaptive_avg_pool3d(input: Any, output_size: OutputSize) -> Tensor:
    """The averages of `output_size` windows that divide the input as evenly as they can."""
    x = as_input(input)
    across, deep = _passes("adaptive_avg_pool3d", x, {"output_size": output_size})
    return _averages(adaptive_avg_pool2d, x, across, deep)
