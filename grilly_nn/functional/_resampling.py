"""Resizes signals, images and volumes, one axis at a time."""

import math
from collections.abc import Sequence
from typing import Any

import grilly.array as xp
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.functional._operands import as_input
from grilly_nn.functional._pooling import adaptive_avg_pool1d, adaptive_avg_pool2d
from grilly_nn.functional._spatial import Sizes

# The numbers of spatial axes that each mode takes.
_MODES = {
    "nearest": (1, 2, 3),
    "nearest-exact": (1, 2, 3),
    "area": (1, 2),
    "linear": (1,),
    "bilinear": (2,),
    "bicubic": (2,),
    "trilinear": (3,),
}
# Keys's cubic convolution has one free number, for which PyTorch takes this.
_CUBIC_SLOPE = -0.75


def _taken(x: Tensor, axis: int, positions: xp.ndarray) -> Tensor:
    indices = xp.clip(xp.astype(positions, xp.int64), 0, x.shape[axis] - 1)
    result: Tensor = ops.take(x, Tensor(indices), axis=axis)
    return result


def _nearest(x: Tensor, axis: int, size: int, step: float, offset: float) -> Tensor:
    extent = x.shape[axis]
    repeats = size // extent
    if not offset and size in (extent, 2 * extent):
        # PyTorch repeats evenly here, whichever scale factor rounded down to this size.
        step = extent / size
    if size == repeats * extent and repeats.bit_count() == 1 and step == 1 / repeats:
        # The gradient of a repetition is a plain sum, which is quicker than a scatter.
        shape = (*x.shape[: axis + 1], repeats, *x.shape[axis + 1 :])
        repeated: Tensor = x.unsqueeze(axis + 1).expand(shape).flatten(axis, axis + 1).clone()
        return repeated
    positions = xp.arange(size, dtype=xp.float32, device=x.array.device)
    return _taken(x, axis, (positions + offset) * step)


def _cubic_weight(distance: xp.ndarray, near: bool) -> xp.ndarray:
    if near:
        return ((_CUBIC_SLOPE + 2) * distance - (_CUBIC_SLOPE + 3)) * distance * distance + 1
    return _CUBIC_SLOPE * (distance - 1) * (distance - 2) * (distance - 2)


def _blended(x: Tensor, axis: int, size: int, step: float, aligned: bool, cubic: bool) -> Tensor:
    positions = xp.arange(size, dtype=x.dtype, device=x.array.device)
    if aligned:
        positions = positions * ((x.shape[axis] - 1) / max(size - 1, 1))
    else:
        positions = (positions + 0.5) * step - 0.5
    positions = positions if cubic else xp.maximum(positions, 0)
    left = xp.floor(positions)
    beyond = xp.reshape(positions - left, (size, *(1,) * (x.ndim - 1 - axis)))
    weights = {0: 1 - beyond, 1: beyond}
    if cubic:
        weights = {tap: _cubic_weight(xp.abs(beyond - tap), tap in (0, 1)) for tap in range(-1, 3)}
    terms = (_taken(x, axis, left + tap) * Tensor(weight) for tap, weight in weights.items())
    return sum(terms, next(terms))


def _for_each_axis(argument: str, given: Any, axes: int) -> tuple[Any, ...]:
    if not isinstance(given, tuple | list):
        return (given,) * axes
    if len(given) != axes:
        raise ValueError(
            f"interpolate: the input has {axes} spatial axes, but {argument} is {given}"
        )
    return tuple(given)


def _sizes_and_steps(
    extents: Sequence[int], size: Any, scale_factor: Any, recompute: bool | None
) -> tuple[Sequence[int], Sequence[float]]:
    """For each axis, the result's size and the distance of its pixels in the input."""
    if (size is None) == (scale_factor is None):
        raise ValueError("interpolate: exactly one of size and scale_factor must be given")
    if size is None:
        factors = _for_each_axis("scale_factor", scale_factor, len(extents))
        sizes = tuple(
            math.floor(own * factor) for own, factor in zip(extents, factors, strict=True)
        )
    elif recompute:
        raise ValueError("interpolate: recompute_scale_factor has no meaning with a size")
    else:
        sizes = _for_each_axis("size", size, len(extents))
    if min(*sizes, *extents) < 1:
        raise RuntimeError(f"interpolate: sizes must be positive, not {tuple(extents)} to {sizes}")
    if size is None and not recompute:
        return sizes, [1 / factor for factor in factors]
    return sizes, [own / wanted for own, wanted in zip(extents, sizes, strict=True)]


def interpolate(
    input: Any,
    size: Sizes | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """A copy of `(batch, channels, ...)` with its spatial axes resized to `size` or by a factor.

    `mode` is "nearest", "nearest-exact", "linear", "bilinear", "trilinear", "bicubic" or "area".
    """
    x = as_input(input)
    axes, dtype = x.ndim - 2, x.dtype
    if axes not in _MODES.get(mode, ()):
        raise NotImplementedError(f"interpolate: there is no mode {mode!r} for {x.ndim}D input")
    if antialias:
        raise NotImplementedError("interpolate: antialias is not supported; mode 'area' averages")
    blends = mode.endswith(("linear", "cubic"))
    if align_corners is not None and not blends:
        raise ValueError(f"interpolate: align_corners cannot be set with mode {mode!r}")
    sizes, steps = _sizes_and_steps(x.shape[2:], size, scale_factor, recompute_scale_factor)
    if mode == "area":
        return (adaptive_avg_pool1d if axes == 1 else adaptive_avg_pool2d)(x, sizes)
    if blends and not x.is_floating_point():
        raise NotImplementedError(f"interpolate: mode {mode!r} needs floats, not {dtype}")
    result = x.float() if blends and dtype.itemsize == 2 else x
    for axis, wanted, step in zip(range(2, x.ndim), sizes, steps, strict=True):
        if not blends:
            result = _nearest(result, axis, wanted, step, 0.5 if mode == "nearest-exact" else 0)
        elif mode == "bicubic" or wanted != x.shape[axis]:
            result = _blended(result, axis, wanted, step, bool(align_corners), mode == "bicubic")
    resized: Tensor = x.clone() if result is x else result.to(dtype)
    return resized
