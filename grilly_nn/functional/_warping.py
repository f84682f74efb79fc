"""Reads images and volumes at arbitrary points, which run from -1 to 1 along each axis."""

import math
from collections.abc import Sequence
from typing import Any

import grilly.array as xp
from grilly_nn._tensor.shapes import stack
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import full_precision
from grilly_nn.autograd._conversion import in_float32
from grilly_nn.functional._fused_rules import operands
from grilly_nn.functional._operands import computing_dtype, floating_input
from grilly_nn.functional._resampling import cubic_weight

_MODES = ("bilinear", "nearest", "bicubic")
_PADDINGS = ("zeros", "border", "reflection")


def _bounded(at: Tensor, extent: int, padding: str, aligned: bool) -> Tensor:
    """Positions in pixels, brought inside unless the padding is zeros."""
    if padding == "zeros":
        return at
    low, span = (0, extent - 1) if aligned else (-0.5, extent)
    if padding == "reflection" and span:
        distance = (at - low).abs().fmod(2 * span)
        at = distance.where(distance < span, 2 * span - distance) + low
    # A point on the border has no gradient either.
    return at.where((at > 0) & (at < extent - 1), at.detach().clamp(0, extent - 1))


def _taps(at: Tensor, extent: int, mode: str, padding: str, aligned: bool) -> tuple[Tensor, Tensor]:
    """Along one axis, the pixels that each point reads and their weights, on a new axis 1."""
    at = (at + 1) / 2 * (extent - 1) if aligned else ((at + 1) * extent - 1) / 2
    if mode != "bicubic":
        at = _bounded(at, extent, padding, aligned)
    if mode == "nearest":
        return at.detach().round()[:, None], at.where(at.new_zeros((), dtype=xp.bool), 1)[:, None]
    left = at.detach().floor()
    beyond = at - left
    if mode == "bilinear":
        return stack([left, left + 1], 1), stack([1 - beyond, beyond], 1)
    pixels = stack([left + tap for tap in range(-1, 3)], 1)
    distances = beyond + 1, beyond, 1 - beyond, 2 - beyond
    weights = [cubic_weight(it, tap in (1, 2)) for tap, it in enumerate(distances)]
    return _bounded(pixels, extent, padding, aligned), stack(weights, 1)


def _sampled(x: Tensor, grid: Tensor, *how: Any) -> Any:
    batch, channels, *extents = x.shape
    points = grid.flatten(1, -2).unbind(2)[::-1]
    places: Any = x.new_zeros((), dtype=xp.int64)
    weights: Any = 1
    inside: Any = True
    for axis, (at, extent) in enumerate(zip(points, extents, strict=True)):
        pixels, shares = _taps(at, extent, *how)
        # Each axis has its taps on an axis of their own, so that products give every corner.
        key = (slice(None), *(None,) * axis, slice(None), *(None,) * (len(extents) - 1 - axis))
        fits = (pixels >= 0) & (pixels < extent)
        places = places * extent + pixels.where(fits, 0).long()[key]
        weights, inside = shares[key] * weights, fits[key] & inside
    flat = places.flatten(1)[:, None].expand(-1, channels, -1)
    values = x.flatten(2).gather(2, flat).reshape(batch, channels, *places.shape[1:])
    terms = values.where(inside[:, None], 0) * weights.where(inside, 0)[:, None]
    return terms.flatten(2, -2).sum(2).unflatten(2, grid.shape[1:-1])


def grid_sample(
    input: Any,
    grid: Any,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    """Images or volumes, read at the points `(x, y[, z])` along the last axis of `grid`.

    `mode` is "bilinear", "nearest" or, for images, "bicubic". Outside, `padding_mode` gives
    "zeros", the "border" or a "reflection".
    """
    if mode not in _MODES or padding_mode not in _PADDINGS:
        raise ValueError(
            f"grid_sample: mode must be one of {_MODES} and padding_mode one of {_PADDINGS},"
            f" not {mode!r} and {padding_mode!r}"
        )
    x, grid = full_precision(*operands(floating_input("grid_sample", input), grid))
    axes = x.ndim - 2
    if axes not in (2, 3) or (grid.ndim, *grid.shape[:1], *grid.shape[-1:]) != (
        x.ndim,
        len(x),
        axes,
    ):
        raise RuntimeError(f"grid_sample: a grid of shape {grid.shape} does not suit {x.shape}")
    if x.dtype != grid.dtype:
        raise RuntimeError(f"grid_sample: the input is {x.dtype}, but the grid is {grid.dtype}")
    if not math.prod(x.shape[2:]) or (mode == "bicubic" and axes == 3):
        raise RuntimeError(f"grid_sample: mode {mode!r} cannot read shape {x.shape}")
    how = mode, padding_mode, bool(align_corners)
    result: Tensor = in_float32(lambda x, grid: _sampled(x, grid, *how), x, grid)
    return result


def affine_grid(theta: Any, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    """The grid with which `grid_sample` applies each matrix of `theta`, for a result of `size`."""
    matrices, axes = floating_input("affine_grid", theta), len(size) - 2
    if axes not in (2, 3) or min(size) < 1 or matrices.shape != (size[0], axes, axes + 1):
        raise ValueError(
            f"affine_grid: matrices of shape {matrices.shape} do not suit size {tuple(size)}"
        )
    dtype = computing_dtype(matrices.dtype)
    *columns, grid = matrices.to(dtype).reshape(size[0], *(1,) * axes, axes, axes + 1).unbind(-1)
    for axis, (column, extent) in enumerate(zip(columns, size[:1:-1], strict=True)):
        steps = xp.arange(extent, dtype=dtype, device=matrices.array.device)
        at = (2 * steps + (1 - extent)) / (max(extent - 1, 1) if align_corners else extent)
        grid = grid + column * Tensor(at.reshape(extent, *(1,) * (axis + 1)))
    return grid.to(matrices.dtype)
