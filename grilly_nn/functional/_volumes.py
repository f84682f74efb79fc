"""Convolution of volumes, as one convolution of images whose channels hold the taps in depth."""

from typing import Any

from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd._conversion import contiguous
from grilly_nn.functional._convolution import (
    conv2d,
    conv_transpose2d,
    padded_as_named,
    read_operands,
    transposed_size,
)
from grilly_nn.functional._padding import pad
from grilly_nn.functional._spatial import Sizes, per_axis
from grilly_nn.functional._windows import Slide, laid_out, overlapped, slide


def _in_depth(x: Tensor, count: int) -> Tensor:
    return pad(x, (0, 0, 0, 0, count, count)) if count else x


def _check_channels(name: str, x: Tensor, weight: Tensor, channels: int) -> None:
    if x.shape[1] != channels:
        raise RuntimeError(
            f"{name}: weights of shape {tuple(weight.shape)} need {channels} channels,"
            f" but the input has shape {tuple(x.shape)}"
        )


def conv3d(
    input: Any,
    weight: Any,
    bias: Any = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Tensor:
    """The convolution of volumes, `([batch,] channels, depth, height, width)`.

    It holds a copy of the input for each tap in depth.
    """
    name = "conv3d"
    x, weight, bias, batched = read_operands(name, 3, input, weight, bias)
    _check_channels(name, x, weight, weight.shape[1] * groups)
    x, padding = padded_as_named(name, x, weight.shape[2:], stride, padding, dilation)
    sizes = {"stride": stride, "padding": padding, "dilation": dilation}
    steps, sides, gaps = (per_axis(name, *item, 3) for item in sizes.items())
    how = slide(name, x.shape[2], weight.shape[2], steps[0], sides[0], gaps[0])
    layers = laid_out(_in_depth(x, sides[0]), axis=2, how=how)
    images = layers.movedim(3, 1).flatten(0, 1).flatten(1, 2)
    found = conv2d(images, weight.flatten(1, 2), bias, steps[1:], sides[1:], gaps[1:], groups)
    result = contiguous(found.unflatten(0, (x.shape[0], how.windows)).transpose(1, 2))
    return result if batched else result.squeeze(0)


def conv_transpose3d(
    input: Any,
    weight: Any,
    bias: Any = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> Tensor:
    """The transposed convolution: the gradient of `conv3d` for its input."""
    name = "conv_transpose3d"
    x, weight, bias, batched = read_operands(name, 3, input, weight, bias)
    _check_channels(name, x, weight, weight.shape[0])
    sizes = {"stride": stride, "padding": padding, "output_padding": output_padding}
    steps, sides, extra = (per_axis(name, *item, 3) for item in sizes.items())
    gaps, (batch, _, depth), taps = (
        per_axis(name, "dilation", dilation, 3),
        x.shape[:3],
        weight.shape[2],
    )
    whole = transposed_size(depth, taps, steps[0], 0, gaps[0])
    if min(steps[0], gaps[0]) < 1 or sides[0] < 0 or not 0 <= extra[0] < max(steps[0], gaps[0]):
        raise RuntimeError(
            f"{name}: stride {steps} and dilation {gaps} must be positive, padding {sides} not"
            f" negative, and output_padding {extra} smaller than either stride or dilation"
        )
    if whole + extra[0] <= 2 * sides[0]:
        raise RuntimeError(f"{name}: padding {sides} leaves nothing of the output")
    images, filters = x.transpose(1, 2).flatten(0, 1), weight.flatten(1, 2)
    found = conv_transpose2d(
        images, filters, None, steps[1:], sides[1:], extra[1:], groups, gaps[1:]
    )
    channels = weight.shape[1] * groups
    layers = found.reshape(batch, depth, channels, taps, *found.shape[2:]).movedim(1, 3)
    result = overlapped(layers, axis=2, how=Slide(whole, taps, steps[0], gaps[0]))
    if sides[0] or extra[0]:
        result = pad(result, (0, 0, 0, 0, -sides[0], extra[0] - sides[0]))
    if bias is not None:
        if bias.shape != (channels,):
            raise RuntimeError(f"{name}: the bias must have shape ({channels},), not {bias.shape}")
        result = result + bias[:, None, None, None]
    return result if batched else result.squeeze(0)
