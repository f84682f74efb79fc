"""The windows that slide along an axis, laid out side by side, and their sum where they overlap."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import grilly.array as xp
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd._conversion import contiguous
from grilly_nn.autograd._primitive import primitive
from grilly_nn.autograd._tensor import Operation
from grilly_nn.functional._operands import as_input, rounded_once
from grilly_nn.functional._padding import pad
from grilly_nn.functional._spatial import Sizes, is_batched, per_axis


class Slide(NamedTuple):
    """Windows of `taps` elements over an axis of `extent`, which includes any padding."""

    extent: int
    taps: int
    stride: int
    dilation: int

    @property
    def span(self) -> int:
        return self.dilation * (self.taps - 1) + 1

    @property
    def windows(self) -> int:
        return (self.extent - self.span) // self.stride + 1


def slide(name: str, extent: int, taps: int, stride: int, padding: int, dilation: int) -> Slide:
    if min(taps, stride, dilation) < 1 or padding < 0:
        raise RuntimeError(
            f"{name}: the kernel's size {taps}, stride {stride} and dilation {dilation} must be"
            f" positive, and padding {padding} not negative"
        )
    found = Slide(extent + 2 * padding, taps, stride, dilation)
    if found.windows < 1:
        raise RuntimeError(
            f"{name}: a kernel of {taps} with dilation {dilation} does not fit in {extent}"
            f" elements with padding {padding}"
        )
    return found


def _laid_out(x: xp.ndarray, axis: int, how: Slide) -> xp.ndarray:
    every = xp.lib.stride_tricks.sliding_window_view(x, how.span, axis)
    before = (slice(None),) * axis
    chosen = every[(*before, slice(None, None, how.stride), ..., slice(None, None, how.dilation))]
    return xp.moveaxis(chosen, -1, axis).copy("C")


def _terms(how: Slide) -> Iterator[tuple[tuple[Any, ...], slice]]:
    """Parts of the windows in which no element repeats, each with the places that it came from."""
    if how.taps <= how.windows:
        length = (how.windows - 1) * how.stride + 1
        for tap in range(how.taps):
            yield (tap,), slice(tap * how.dilation, tap * how.dilation + length, how.stride)
    else:
        for window in range(how.windows):
            start = window * how.stride
            yield (slice(None), window), slice(start, start + how.span, how.dilation)


def _summed(windows: xp.ndarray, axis: int, how: Slide) -> xp.ndarray:
    shape = (*windows.shape[:axis], how.extent, *windows.shape[axis + 2 :])
    if how.stride == how.taps == how.span and how.taps * how.windows == how.extent:
        return xp.reshape(xp.swapaxes(windows, axis, axis + 1).copy("C"), shape)
    total, before = xp.zeros(shape, windows.dtype, device=windows.device), (slice(None),) * axis
    for part, places in _terms(how):
        total[(*before, places)] += windows[(*before, *part)]
    return total


# Each is the other's gradient. The first turns `axis` into two: the taps, and then the windows.
laid_out: Operation = primitive(
    "im2col", _laid_out, lambda g, axis, how: overlapped(g, axis=axis, how=how)
)
overlapped: Operation = primitive(
    "col2im", rounded_once(_summed), lambda g, axis, how: laid_out(g, axis=axis, how=how)
)


def _slides(name: str, size: Sizes, **sizes: Sizes) -> tuple[list[Slide], list[int]]:
    """Down and across an image, and the counts that pad it."""
    columns = [per_axis(name, *item, 2) for item in {"size": size, **sizes}.items()]
    down, across = columns[3]
    return [slide(name, *row) for row in zip(*columns, strict=True)], [across, across, down, down]


def unfold(
    input: Any, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1
) -> Tensor:
    """A copy of each window of images as a column: `([batch,] channels * taps, windows)`.

    >>> unfold(nn.arange(6.0).reshape(1, 2, 3), 2).tolist()
    [[0.0, 1.0], [1.0, 2.0], [3.0, 4.0], [4.0, 5.0]]
    """
    x = as_input(input)
    is_batched("unfold", x, 2)
    sizes = {"kernel_size": kernel_size, "stride": stride, "padding": padding, "dilation": dilation}
    (down, across), counts = _slides("unfold", x.shape[-2:], **sizes)
    rows = laid_out(pad(x, counts) if any(counts) else x, axis=x.ndim - 2, how=down)
    cells = laid_out(rows, axis=x.ndim, how=across)
    return contiguous(cells.transpose(-3, -2)).flatten(-5, -3).flatten(-2)


def fold(
    input: Any,
    output_size: Sizes,
    kernel_size: Sizes,
    dilation: Sizes = 1,
    padding: Sizes = 0,
    stride: Sizes = 1,
) -> Tensor:
    """Images from columns such as `unfold` gives. Where windows overlap, they add up."""
    x = as_input(input)
    is_batched("fold", x, 1)
    sizes = {"kernel_size": kernel_size, "stride": stride, "padding": padding, "dilation": dilation}
    (down, across), counts = _slides("fold", output_size, **sizes)
    taps, windows = (down.taps, across.taps), (down.windows, across.windows)
    channels, rest = divmod(x.shape[-2], math.prod(taps))
    if rest or x.shape[-1] != math.prod(windows):
        raise RuntimeError(
            f"fold: shape {tuple(x.shape)} does not hold {windows} windows of size {taps}"
        )
    cells = x.reshape(*x.shape[:-2], channels, *taps, *windows).transpose(-3, -2)
    images = overlapped(overlapped(cells, axis=x.ndim + 1, how=across), axis=x.ndim - 1, how=down)
    return pad(images, [-count for count in counts]) if any(counts) else images
