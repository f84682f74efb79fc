"""Convolutions, over one to three axes."""

# mypy: warn-return-any=False

import math
from collections.abc import Callable

import grilly.array as xp
from grilly_nn import functional as F
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd._graph import Group
from grilly_nn.autograd._rules.indexing import added_at
from grilly_nn.onnx._operators.helpers import counting
from grilly_nn.onnx._operators.shapes import padded
from grilly_nn.onnx._operators.table import operator
from grilly_nn.onnx._operators.windows import AutoPad, shared, windows_of


def functional(name: str, x: Tensor) -> Callable[..., Tensor]:
    """The function of that name for as many spatial axes as `x` has."""
    if not 3 <= x.ndim <= 5:
        raise NotImplementedError(f"{name} takes one to three spatial axes, not shape {x.shape}")
    return getattr(F, f"{name}{x.ndim - 2}d")


@operator("Conv", ignores="kernel_shape", trains="weight bias")
def convolve(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    auto_pad: AutoPad,
    dilations: list[int] | None = None,
    group: int,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Tensor:
    windows = windows_of(x.shape[2:], weight.shape[2:], strides, dilations, pads, auto_pad)
    _, _, stride, dilation, before, after = zip(*windows, strict=True)
    even = tuple(max(min(pair), 0) for pair in zip(before, after, strict=True))
    if not before == after == even:
        x = padded(x, [(it.before - n, it.after - n) for it, n in zip(windows, even, strict=True)])
    return functional("conv", x)(x, weight, bias, stride, even, dilation, group)


@operator("ConvTranspose", ignores="kernel_shape", trains="weight bias")
def convolve_transposed(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    auto_pad: AutoPad,
    dilations: list[int] | None = None,
    group: int,
    output_padding: list[int] | None = None,
    output_shape: list[int] | None = None,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Tensor:
    pads = pads if auto_pad == "NOTSET" else None
    windows = windows_of(x.shape[2:], weight.shape[2:], strides, dilations, pads)
    even, sides = [], []
    for axis, (extent, _, stride, _, before, after) in enumerate(windows, -len(windows)):
        extra = output_padding[axis] if output_padding else 0
        if output_shape or auto_pad.startswith("SAME"):
            wanted = output_shape[axis] if output_shape else extent * stride
            total = (extent - 1) * stride + windows[axis].span + extra - wanted
            before, after = shared(total, auto_pad) if total >= 0 else (0, total)
        even.append(max(min(before, after - extra), 0))
        sides.append((even[-1] - before, even[-1] - after + extra))
    _, _, steps, gaps, _, _ = zip(*windows, strict=True)
    # What lies beyond every window holds the bias alone.
    late = bias if max(map(max, sides)) > 0 else None
    transposed = functional("conv_transpose", x)
    result = transposed(x, weight, bias if late is None else None, steps, even, 0, group, gaps)
    result = padded(result, sides)
    return result if late is None else result + late.reshape(-1, *(1,) * len(windows))


@operator("Col2Im")
def sum_blocks(
    x: Tensor,
    image_shape: list[int],
    block_shape: list[int],
    *,
    dilations: list[int] | None = None,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Tensor:
    windows = windows_of(image_shape, block_shape, strides, dilations, pads)
    axes, channels = len(windows), x.shape[1] // math.prod(block_shape)
    places = [
        counting(it.taps, x, 2 * axes - 1 - at) * it.dilation
        + counting(it.count(), x, axes - 1 - at) * it.stride
        for at, it in enumerate(windows)
    ]
    blocks = x.reshape(len(x), channels, *block_shape, *(it.count() for it in windows))
    shape = (len(x), channels, *(it.before + it.extent + it.after for it in windows))
    image = Tensor(xp.zeros(shape, dtype=x.dtype, device=x.array.device))
    image = added_at(image, blocks, key=Group((slice(None), slice(None), *places)))
    return padded(image, [(-it.before, -it.after) for it in windows])
