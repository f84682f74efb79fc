"""Maxima, averages and norms over windows."""

# mypy: warn-return-any=False

import math
from typing import Literal

import grilly.array as xp
from grilly_nn._runtime._dtypes import FLOATING, float32
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.autograd._graph import Group
from grilly_nn.autograd._primitive import widened
from grilly_nn.autograd._rules.indexing import assigned
from grilly_nn.onnx._operators.convolution import functional
from grilly_nn.onnx._operators.helpers import counting
from grilly_nn.onnx._operators.shapes import padded
from grilly_nn.onnx._operators.table import operator
from grilly_nn.onnx._operators.windows import AutoPad, Window, windows_of
from grilly_nn.onnx._values import cast


def _is_pytorchs(windows: list[Window]) -> bool:
    """Whether the pooling functions can do this padding themselves."""
    return all(0 <= it.before == it.after <= it.taps // 2 for it in windows)


def _margins(windows: list[Window], ceil_mode: int) -> list[tuple[int, int]]:
    """The padding after which every window fits, with nothing left over."""
    reaches = [(it.count(ceil_mode) - 1) * it.stride + it.span for it in windows]
    return [(it.before, n - it.before - it.extent) for it, n in zip(windows, reaches, strict=True)]


def _sums(x: Tensor, windows: list[Window]) -> Tensor:
    for axis, it in enumerate(windows, x.ndim - len(windows)):
        x = ops.sum(x.unfold(axis, it.span, it.stride)[..., :: it.dilation], axis=-1)
    return x


@operator("MaxPool", outputs=2)
def max_pool(
    x: Tensor,
    *,
    auto_pad: AutoPad,
    ceil_mode: int = 0,
    dilations: list[int] | None = None,
    kernel_shape: list[int],
    pads: list[int] | None = None,
    storage_order: Literal[0, 1] = 0,
    strides: list[int] | None = None,
    outputs: int,
) -> list[Tensor]:
    windows = windows_of(x.shape[2:], kernel_shape, strides, dilations, pads, auto_pad)
    extents, taps, stride, dilation, before, _ = zip(*windows, strict=True)
    data, pool = x if x.dtype.kind in FLOATING else cast(x, float32), functional("max_pool", x)
    if _is_pytorchs(windows):
        found = pool(data, taps, stride, before, dilation, bool(ceil_mode), outputs > 1)
        before = (0,) * len(windows)
    else:
        data = padded(data, _margins(windows, ceil_mode), -math.inf)
        found = pool(data, taps, stride, 0, dilation, False, outputs > 1)
    if outputs == 1:
        return [cast(found, x.dtype)]
    maxima, places = found
    # The functions count within one padded image, and ONNX within the whole tensor.
    images = counting(x.shape[0] * x.shape[1], x).reshape(*x.shape[:2], *(1,) * len(windows))
    indices = images * math.prod(extents)
    for axis in reversed(range(len(windows))):
        step = math.prod(extents[:axis] if storage_order else extents[axis + 1 :])
        indices = indices + (places % data.shape[2 + axis] - before[axis]) * step
        places = places // data.shape[2 + axis]
    return [cast(maxima, x.dtype), indices]


@operator("AveragePool")
def average_pool(
    x: Tensor,
    *,
    auto_pad: AutoPad,
    ceil_mode: int = 0,
    count_include_pad: int,
    dilations: list[int] | None = None,
    kernel_shape: list[int],
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Tensor:
    windows = windows_of(x.shape[2:], kernel_shape, strides, dilations, pads, auto_pad)
    extents, taps, stride, dilation, before, _ = zip(*windows, strict=True)
    if _is_pytorchs(windows) and set(dilation) == {1}:
        pool = functional("avg_pool", x)
        return pool(x, taps, stride, before, bool(ceil_mode), bool(count_include_pad))
    margins, data = _margins(windows, ceil_mode), widened(x)
    counted = Tensor(xp.ones(extents, dtype=data.dtype, device=x.array.device))
    counted = padded(counted, [(it.before, it.after) for it in windows], count_include_pad)
    beyond = [(0, after - it.after) for it, (_, after) in zip(windows, margins, strict=True)]
    # What `ceil_mode` adds is not counted, as in PyTorch. With dilation, which PyTorch lacks, and
    # no pads, the standard's reference counts it; onnxruntime does not.
    counts_beyond = count_include_pad and not pads and max(dilation) > 1
    counts = _sums(padded(counted, beyond, int(counts_beyond)), windows)
    return cast(_sums(padded(data, margins), windows) / counts, x.dtype)


@operator("LpPool")
def norm_pool(
    x: Tensor,
    *,
    auto_pad: AutoPad,
    ceil_mode: int = 0,
    dilations: list[int] | None = None,
    kernel_shape: list[int],
    p: int,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Tensor:
    windows = windows_of(x.shape[2:], kernel_shape, strides, dilations, pads, auto_pad)
    powers = padded(widened(x).abs() ** p, _margins(windows, ceil_mode))
    return cast(_sums(powers, windows) ** (1 / p), x.dtype)


@operator("GlobalAveragePool")
def global_average(x: Tensor) -> Tensor:
    return ops.mean(x, axis=tuple(range(2, x.ndim)), keepdims=True)


@operator("GlobalMaxPool")
def global_maximum(x: Tensor) -> Tensor:
    return ops.max(x, axis=tuple(range(2, x.ndim)), keepdims=True)


@operator("GlobalLpPool")
def global_norm(x: Tensor, *, p: int) -> Tensor:
    return x.norm(p, tuple(range(2, x.ndim)), keepdim=True)


@operator("MaxUnpool")
def max_unpool(
    x: Tensor,
    indices: Tensor,
    output_shape: list[int] | None = None,
    *,
    kernel_shape: list[int],
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Tensor:
    windows = windows_of(x.shape[2:], kernel_shape, strides, None, pads)
    extents = [(it.extent - 1) * it.stride + it.span - it.before - it.after for it in windows]
    shape = output_shape or [*x.shape[:2], *extents]
    zeros = Tensor(xp.zeros(math.prod(shape), dtype=x.dtype, device=x.array.device))
    return assigned(zeros, x, key=Group((indices,))).reshape(shape)
