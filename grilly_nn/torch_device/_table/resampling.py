"""Resizing and warping images, and their gradients."""

import math
from typing import Any

import grilly.array as xp
from grilly_nn import functional as F
from grilly_nn._runtime._dtypes import FLOATING
from grilly_nn.torch_device._dtypes import Declined
from grilly_nn.torch_device._table.defining import define, defines, on_tensors, only, pulled_back

_MODES = {
    **{f"upsample_nearest{axes}d": "nearest" for axes in (1, 2, 3)},
    **{f"_upsample_nearest_exact{axes}d": "nearest-exact" for axes in (1, 2, 3)},
    "upsample_linear1d": "linear",
    "upsample_bilinear2d": "bilinear",
    "upsample_bicubic2d": "bicubic",
    "upsample_trilinear3d": "trilinear",
    "_upsample_bilinear2d_aa": "bilinear",
    "_upsample_bicubic2d_aa": "bicubic",
}


def _define_resizing(name: str, mode: str) -> None:
    def resize(x: Any, size: Any, *rest: Any) -> Any:
        options: dict[str, Any] = {"mode": mode, "antialias": name.endswith("_aa")}
        if not mode.startswith("nearest"):
            if x.dtype.kind not in FLOATING:
                raise Declined(f"blending {x.dtype}")
            options["align_corners"], rest = rest[0], rest[1:]
        if not any(rest):
            return F.interpolate(x, tuple(size), **options)
        pairs = zip(x.shape[2:], rest, strict=True)
        if not all(rest) or [math.floor(n * factor) for n, factor in pairs] != list(size):
            raise Declined("the factors do not give the size")
        return F.interpolate(x, scale_factor=rest, **options)

    def gradient(g: Any, size: Any, shape: Any, *rest: Any) -> Any:
        zeros = xp.zeros(tuple(shape), dtype=g.dtype)
        return pulled_back(lambda x: resize(x, size, *rest), g, zeros)[0]

    define(f"{name}.default", on_tensors(resize))
    define(f"{name}_backward.default", gradient)


def _sample(x: Any, grid: Any, mode: int, padding: int, align_corners: bool) -> Any:
    names = ("bilinear", "nearest", "bicubic")[mode], ("zeros", "border", "reflection")[padding]
    return F.grid_sample(x, grid, *names, align_corners)


@defines("grid_sampler_2d_backward grid_sampler_3d_backward")
def _sample_gradients(g: Any, x: Any, grid: Any, *rest: Any) -> Any:
    *options, wanted = rest
    found = pulled_back(lambda x, grid: _sample(x, grid, *options), g, x, grid)
    return only((wanted[0], True), found)


for _name, _mode in _MODES.items():
    _define_resizing(_name, _mode)
define("grid_sampler_2d grid_sampler_3d", on_tensors(_sample))
