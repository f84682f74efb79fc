"""Moves elements between the channels and the pixels of images."""

from typing import Any

from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd._conversion import contiguous
from grilly_nn.functional._operands import as_input


def pixel_shuffle(input: Any, upscale_factor: int) -> Tensor:
    """A copy of (..., C r², H, W) as (..., C, H r, W r), for the factor r."""
    x, factor = as_input(input), upscale_factor
    if x.ndim < 3 or factor < 1 or x.shape[-3] % factor**2:
        raise RuntimeError(f"pixel_shuffle: cannot enlarge shape {x.shape} by {factor}")
    *batch, channels, height, width = x.shape
    cells = x.reshape(*batch, channels // factor**2, factor, factor, height, width)
    return contiguous(cells.movedim((-4, -3), (-3, -1)).clone()).flatten(-2).flatten(-3, -2)


def pixel_unshuffle(input: Any, downscale_factor: int) -> Tensor:
    """A copy of (..., C, H r, W r) as (..., C r², H, W), for the factor r."""
    x, factor = as_input(input), downscale_factor
    if x.ndim < 3 or factor < 1 or x.shape[-2] % factor or x.shape[-1] % factor:
        raise RuntimeError(f"pixel_unshuffle: cannot shrink shape {x.shape} by {factor}")
    *leading, height, width = x.shape
    cells = x.reshape(*leading, height // factor, factor, width // factor, factor)
    return contiguous(cells.movedim((-3, -1), (-4, -3)).clone()).flatten(-5, -3)


def channel_shuffle(input: Any, groups: int) -> Tensor:
    """A copy of (batch, channels, ...) that takes a channel from each group in turn."""
    x = as_input(input)
    if x.ndim < 3 or groups < 1 or x.shape[1] % groups:
        raise RuntimeError(f"channel_shuffle: shape {x.shape} has no {groups} groups of channels")
    grouped = x.unflatten(1, (groups, x.shape[1] // groups))
    return contiguous(grouped.transpose(1, 2).clone()).flatten(1, 2)
