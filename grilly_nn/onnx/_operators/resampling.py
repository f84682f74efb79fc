"""Resizing, one axis at a time, and sampling at given points."""

# mypy: warn-return-any=False

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

import grilly.array as xp
from grilly_nn import functional as F
from grilly_nn._runtime._dtypes import FLOATING, float32, float64, int64
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.autograd._primitive import widened
from grilly_nn.onnx._operators.helpers import axis_of
from grilly_nn.onnx._operators.table import operator
from grilly_nn.onnx._values import cast

Transformation = Literal[
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
    "tf_half_pixel_for_nn",
    "tf_crop_and_resize",
]
_ROUNDINGS: dict[str, Callable[[xp.ndarray], xp.ndarray]] = {
    "round_prefer_floor": lambda x: xp.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: xp.floor(x + 0.5),
    "floor": xp.floor,
    "ceil": xp.ceil,
}


class _Axis(NamedTuple):
    number: int
    extent: int
    size: int  # of the result
    scale: float
    start: float  # of the region of interest, as a share of the extent
    end: float


def _sources(places: xp.ndarray, axis: _Axis, transformation: str) -> xp.ndarray:
    """Where in the input the result's pixels lie."""
    _, extent, size, scale, start, end = axis
    if transformation == "tf_crop_and_resize":
        if size == 1:
            return places + (start + end) * (extent - 1) / 2
        return places * ((end - start) * (extent - 1)) / (size - 1) + start * (extent - 1)
    if transformation == "align_corners":
        return places * (extent - 1) / max(size - 1, 1)
    if transformation == "asymmetric" or (transformation == "pytorch_half_pixel" and size == 1):
        return places / scale
    centres = (places + 0.5) / scale
    if transformation == "half_pixel_symmetric":
        centres = centres + (extent - size / scale) / 2
    return centres if transformation == "tf_half_pixel_for_nn" else centres - 0.5


def _taken(x: Tensor, axis: _Axis, places: xp.ndarray) -> Tensor:
    indices = xp.clip(xp.astype(places, int64), 0, axis.extent - 1)
    return ops.take(x, Tensor(indices), axis=axis.number)


def _cubic(distance: xp.ndarray, slope: float) -> xp.ndarray:
    near = ((slope + 2) * distance - (slope + 3)) * distance * distance + 1
    far = slope * (distance - 1) * xp.square(xp.minimum(distance, 2) - 2)
    return xp.where(distance <= 1, near, far)


def _blended(
    x: Tensor, axis: _Axis, sources: xp.ndarray, slope: float | None, antialias: int, exclude: int
) -> Tensor:
    """Cubic with this slope, or linear with None. Antialiasing widens the filter."""
    squeeze = min(axis.scale, 1) if antialias else 1
    reach = math.ceil((1 if slope is None else 2) / squeeze)
    taps = xp.arange(1 - reach, reach + 1, dtype=sources.dtype, device=sources.device)
    places = xp.floor(sources)[:, None] + taps
    distance = xp.abs(places - sources[:, None]) * squeeze
    weights = xp.maximum(1 - distance, 0) if slope is None else _cubic(distance, slope)
    if exclude:
        weights = xp.where((places < 0) | (places >= axis.extent), 0, weights)
    if exclude or antialias:
        weights = weights / xp.sum(weights, axis=1, keepdims=True)
    weights = xp.reshape(weights, (*weights.shape, *(1,) * (x.ndim - 1 - axis.number)))
    return ops.sum(_taken(x, axis, places) * Tensor(weights), axis=axis.number + 1)


def _axes(
    shape: tuple[int, ...], numbers: list[int], roi: Any, scales: Any, sizes: Any, policy: str
) -> list[_Axis]:
    extents = [shape[number] for number in numbers]
    if bool(scales) == bool(sizes) or len(scales or sizes) != len(numbers):
        raise ValueError(f"needs scales or sizes for {len(numbers)} axes, not {scales} and {sizes}")
    if scales:
        if not all(0 < scale < math.inf for scale in scales):
            raise ValueError(f"the scales must be positive, not {scales}")
        # Rounded to float32 like the scale itself, so that 0.7 of 10 is 7.
        sizes = [int(np.float32(n * scale)) for n, scale in zip(extents, scales, strict=True)]
    else:
        scales = [size / n if n else 1 for size, n in zip(sizes, extents, strict=True)]
        if policy != "stretch":
            scales = [(min if policy == "not_larger" else max)(scales)] * len(numbers)
            sizes = [int(n * scales[0] + 0.5) for n in extents]
    roi = roi or [0] * len(numbers) + [1] * len(numbers)
    columns = numbers, extents, sizes, scales, roi[: len(numbers)], roi[len(numbers) :]
    return [_Axis(*row) for row in zip(*columns, strict=True)]


@operator("Resize", since=11)
def resize(
    x: Tensor,
    roi: list[float] | None = None,
    scales: list[float] | None = None,
    sizes: list[int] | None = None,
    *,
    antialias: int = 0,
    axes: list[int] | None = None,
    coordinate_transformation_mode: Transformation,
    cubic_coeff_a: float = -0.75,
    exclude_outside: int = 0,
    extrapolation_value: float = 0,
    keep_aspect_ratio_policy: Literal["stretch", "not_larger", "not_smaller"] = "stretch",
    mode: Literal["nearest", "linear", "cubic"],
    nearest_mode: Literal["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"],
) -> Tensor:
    numbers = [axis_of(number, x.ndim) for number in axes or range(x.ndim)]
    crops = coordinate_transformation_mode == "tf_crop_and_resize"
    dtype, is_floating = x.dtype, x.dtype.kind in FLOATING
    if mode != "nearest":
        x = widened(x) if is_floating else cast(x, float32)
    found = _axes(x.shape, numbers, crops and roi, scales, sizes, keep_aspect_ratio_policy)
    outside = None
    for axis in found:
        if axis[2:] == (axis.extent, 1, 0, 1):
            continue
        wide = float64 if dtype == float64 else float32
        places = xp.arange(axis.size, dtype=wide, device=x.array.device)
        sources = _sources(places, axis, coordinate_transformation_mode)
        if mode == "nearest" or not axis.size:
            x = _taken(x, axis, _ROUNDINGS[nearest_mode](sources))
        else:
            slope = cubic_coeff_a if mode == "cubic" else None
            x = _blended(x, axis, sources, slope, antialias, exclude_outside)
        if crops:
            beyond = (sources < 0) | (sources > axis.extent - 1)
            beyond = xp.reshape(beyond, (axis.size, *(1,) * (x.ndim - 1 - axis.number)))
            outside = beyond if outside is None else outside | beyond
    if outside is not None:
        x = x.masked_fill(Tensor(outside), extrapolation_value)
    if x.dtype != dtype and not is_floating:
        x = x.round().clamp(xp.iinfo(dtype).min, xp.iinfo(dtype).max)
    return cast(x, dtype)


@operator("Resize", "Upsample")
def upsample(
    x: Tensor, scales: list[float], *, mode: Literal["nearest", "linear", "bilinear"]
) -> Tensor:
    return resize(
        x,
        scales=scales,
        coordinate_transformation_mode="asymmetric",
        mode="nearest" if mode == "nearest" else "linear",
        nearest_mode="floor" if min(scales) >= 1 else "ceil",
    )


@operator("GridSample")
def grid_sample(
    x: Tensor,
    grid: Tensor,
    *,
    align_corners: int,
    mode: Literal["nearest", "linear", "bilinear", "cubic", "bicubic"],
    padding_mode: Literal["zeros", "border", "reflection"],
) -> Tensor:
    name = {"linear": "bilinear", "cubic": "bicubic"}.get(mode, mode)
    data = x if x.dtype.kind in FLOATING else cast(x, grid.dtype)
    result = F.grid_sample(data, cast(grid, data.dtype), name, padding_mode, bool(align_corners))
    return cast(result, x.dtype)
