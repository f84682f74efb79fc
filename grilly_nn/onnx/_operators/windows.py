"""The windows that convolution and pooling slide over their input."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

AutoPad = Literal["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]


class Window(NamedTuple):
    """Along one axis."""

    extent: int  # of the input
    taps: int
    stride: int
    dilation: int
    before: int
    after: int

    @property
    def span(self) -> int:
        return (self.taps - 1) * self.dilation + 1

    def count(self, ceil_mode: int = 0) -> int:
        room = self.before + self.extent + self.after - self.span
        last = -(-room // self.stride) if ceil_mode else room // self.stride
        # A window may run past the end, but must not start in the padding there.
        return last if ceil_mode and last * self.stride >= self.before + self.extent else last + 1


def shared(total: int, auto_pad: str) -> tuple[int, int]:
    """Padding before and after an axis."""
    before = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
    return before, total - before


def windows_of(
    extents: Sequence[int],
    taps: Sequence[int],
    strides: Sequence[int] | None,
    dilations: Sequence[int] | None,
    pads: Sequence[int] | None,
    auto_pad: str = "NOTSET",
) -> list[Window]:
    axes = len(extents)
    pads = pads if pads and auto_pad == "NOTSET" else [0] * 2 * axes
    columns = (
        extents,
        taps,
        strides or [1] * axes,
        dilations or [1] * axes,
        pads[:axes],
        pads[axes:],
    )
    if not axes or any(len(column) != axes for column in columns):
        raise ValueError(f"the kernel, strides, dilations and pads do not suit {axes} spatial axes")
    windows = [Window(*row) for row in zip(*columns, strict=True)]
    if any(min(it.taps, it.stride, it.dilation) < 1 for it in windows):
        raise ValueError("the kernel's size, the strides and the dilations must be positive")
    if not auto_pad.startswith("SAME"):
        return windows
    totals = [
        max((it.extent - 1) // it.stride * it.stride + it.span - it.extent, 0) for it in windows
    ]
    pairs = zip(windows, totals, strict=True)
    return [Window(*it[:4], *shared(total, auto_pad)) for it, total in pairs]
