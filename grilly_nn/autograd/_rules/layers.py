"""Tells tapes which function of `grilly.array.fused` gives the gradient of which layer.

The layers that are missing here have a composed form.
"""

from typing import Any

import grilly.array as xp
from grilly.array import fused
from grilly_nn.autograd._tape.table import define
from grilly_nn.autograd._tensor import Array

Shape = tuple[int, ...]


def options_of(geometry: Any) -> dict[str, Any]:
    return {name: getattr(geometry, name) for name in ("stride", "padding", "dilation", "groups")}


def convolved(x: Array, weight: Array, shape: Shape, geometry: Any, transposed: bool) -> Array:
    if transposed:
        return fused.convolution_input_gradient(x, weight, shape[2:], **options_of(geometry))
    return fused.convolution(x, weight, **options_of(geometry))


def _weights(g: Array, x: Array, geometry: Any, transposed: bool) -> Array:
    pair = (x, g) if transposed else (g, x)
    return fused.convolution_weight_gradient(*pair, geometry.kernel_size, **options_of(geometry))


def pooling_of(windows: Any, is_maximum: bool) -> fused.Pooling:
    if windows.adaptive:
        return fused.Pooling(output_size=windows.pooled_size)
    sizes = windows.kernel_size, windows.stride, windows.padding, windows.dilation
    rounded_down = tuple(
        (extent + 2 * side - gap * (taps - 1) - 1) // step + 1
        for extent, taps, step, side, gap in zip(windows.input_size, *sizes, strict=True)
    )
    return fused.Pooling(
        *sizes,
        ceil_mode=rounded_down != windows.pooled_size,
        count_include_pad=is_maximum or windows.counts_padding,
        divisor_override=windows.divisor or None,
    )


def _pooled_again(g: Array, indices: Array | None, windows: Any) -> Array:
    if indices is None:
        return fused.average_pool(g, pooling_of(windows, False))
    images, places = (xp.reshape(x, (*x.shape[:2], -1)) for x in (g, indices))
    return xp.reshape(xp.take_along_axis(images, places, -1), indices.shape)


def _scanned_back(g: Array, decay: Array, out: Array, backwards: bool) -> tuple[Array, Array]:
    """The gradients of the inputs and of the decays. Each direction is the other's adjoint."""
    if not backwards:
        return fused.linear_scan_backward(g, decay, out)
    of_x, of_decay = fused.linear_scan(g, decay), xp.zeros_like(g)
    of_decay[:, 1:] = of_x[:, :-1] * out[:, 1:]
    return of_x, of_decay


define(
    "convolve",
    "x weight bias shape geometry transposed",
    x=lambda g, weight, x_shape, geometry, transposed: convolved(
        g, weight, x_shape, geometry, not transposed
    ),
    weight=_weights,
    bias=lambda g: xp.sum(g, axis=(0, 2, 3)),
)
define(
    "convolution_weight_gradient",
    "gradient x geometry",
    gradient=lambda g, x, geometry: convolved(x, g, (), geometry, False),
    x=lambda g, gradient, x_shape, geometry: convolved(gradient, g, x_shape, geometry, True),
)
define(
    "max_pool",
    "x windows",
    x=lambda g, out, windows: fused.max_pool_backward(
        g[0], out[1], windows.input_size, pooling_of(windows, True)
    ),
)
define(
    "average_pool",
    "x windows",
    x=lambda g, windows: fused.average_pool_backward(
        g, windows.input_size, pooling_of(windows, False)
    ),
)
define("unpool", "gradient indices windows", gradient=_pooled_again)
define(
    "linear_scan",
    "x decay backwards",
    x=lambda g, decay, out, backwards: _scanned_back(g, decay, out, backwards)[0],
    decay=lambda g, decay, out, backwards: _scanned_back(g, decay, out, backwards)[1],
)
