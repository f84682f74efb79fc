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
from grilly_nn.functional._volume_pooling import adaptive_avg_pool3d

# The numbers of spatial axes that each mode takes.
_MODES = {
    "nearest": (1, 2, 3),
    "nearest-exact": (1, 2, 3),
    "area": (1, 2, 3),
    "linear": (1,),
    "bilinear": (2,),
    "bicubic": (2,),
    "lanczos": (2,),
    "trilinear": (3,),
}
# Keys's cubic convolution has one free number, for which PyTorch takes this.
_CUBIC_SLOPE = -0.75
_ANTIALIASED_SLOPE = -0.5
# The modes that can antialias, and the pixels that their filters reach to either side.
_FILTER_REACH = {"bilinear": 1, "bicubic": 2, "lanczos": 3}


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


def cubic_weight(distance: Any, near: bool, slope: float = _CUBIC_SLOPE) -> Any:
    """Of a pixel that is `near`, within one of the point, or else within two."""
    if near:
        return ((slope + 2) * distance - (slope + 3)) * distance * distance + 1
    return slope * (distance - 1) * (distance - 2) * (distance - 2)


def _filter(distance: xp.ndarray, mode: str) -> xp.ndarray:
    if mode == "bilinear":
        return 1 - distance
    if mode == "lanczos":
        return xp.sinc(distance) * xp.sinc(distance / 3)
    near, far = (cubic_weight(distance, it, _ANTIALIASED_SLOPE) for it in (True, False))
    return xp.where(distance < 1, near, far)


def _filtered(x: Tensor, axis: int, size: int, step: float, aligned: bool, mode: str) -> Tensor:
    """With the filter widened as much as the axis shrinks, as Pillow does it."""
    extent = x.shape[axis]
    placed: dict[str, Any] = {"dtype": x.array.dtype, "device": x.array.device}
    if aligned:
        step = (extent - 1) / (size - 1) if size > 1 else 0
    width = max(step, 1)
    reach = _FILTER_REACH[mode] * width
    centres = (xp.arange(size, **placed)[:, None] + 0.5) * step
    first = xp.maximum(xp.floor(centres - reach + 0.5), 0)
    pixels = first + xp.arange(min(2 * math.ceil(reach) + 1, extent), **placed)
    distances = xp.abs(pixels + 0.5 - centres)
    weights = xp.where((distances < reach) & (pixels < extent), _filter(distances / width, mode), 0)
    weights = weights / xp.sum(weights, axis=1, keepdims=True)
    values = _taken(x, axis, pixels.reshape(-1)).unflatten(axis, pixels.shape)
    shares = Tensor(weights.reshape(*pixels.shape, *(1,) * (x.ndim - 1 - axis)))
    return (values * shares).sum(axis + 1)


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
        weights = {tap: cubic_weight(xp.abs(beyond - tap), tap in (0, 1)) for tap in range(-1, 3)}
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
    `antialias` is for "bilinear", "bicubic", and "lanczos", which needs it.
    """
    x = as_input(input)
    axes, dtype = x.ndim - 2, x.dtype
    if axes not in _MODES.get(mode, ()):
        raise NotImplementedError(f"interpolate: there is no mode {mode!r} for {x.ndim}D input")
    if mode not in _FILTER_REACH if antialias else mode == "lanczos":
        raise ValueError(f"interpolate: mode {mode!r} does not go with antialias={antialias}")
    blends = mode.endswith(("linear", "cubic", "lanczos"))
    if align_corners is not None and not blends:
        raise ValueError(f"interpolate: align_corners cannot be set with mode {mode!r}")
    sizes, steps = _sizes_and_steps(x.shape[2:], size, scale_factor, recompute_scale_factor)
    if mode == "area":
        return (adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d)[axes - 1](x, sizes)
    if blends and not x.is_floating_point():
        raise NotImplementedError(f"interpolate: mode {mode!r} needs floats, not {dtype}")
    result = x.float() if blends and dtype.itemsize == 2 else x
    for axis, wanted, step in zip(range(2, x.ndim), sizes, steps, strict=True):
        if not blends:
            result = _nearest(result, axis, wanted, step, 0.5 if mode == "nearest-exact" else 0)
        elif antialias:
            if wanted != x.shape[axis]:
                result = _filtered(result, axis, wanted, step, bool(align_corners), mode)
        elif mode == "bicubic" or wanted != x.shape[axis]:
            result = _blended(result, axis, wanted, step, bool(align_corners), mode == "bicubic")
    resized: Tensor = x.clone() if result is x else result.to(dtype)
    return resized


def upsample(
    input: Any,
    size: Sizes | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
) -> Tensor:
    """The older name of `interpolate`."""
    return interpolate(input, size, scale_factor, mode, align_corners)


def upsample_nearest(input: Any, size: Sizes | None = None, scale_factor: Any = None) -> Tensor:
    """`interpolate` in the mode "nearest"."""
    return interpolate(input, size, scale_factor)


def upsample_bilinear(input: Any, size: Sizes | None = None, scale_factor: Any = None) -> Tensor:
    """`interpolate` in the mode "bilinear", with the corners aligned."""
    return interpolate(input, size, scale_factor, "bilinear", True)
