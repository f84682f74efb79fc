"""Rows for interpolation: of images by splines, and on a rectilinear grid."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks import checks
from benchmarks.inputs import Inputs
from benchmarks.workloads.scipy.common import row, scipys

# CuPy's coordinates are float32 for a float32 image, so they are off by a thousandth of a sample.
_SINGLE_COORDINATES = checks.close(5e-3)


def _image(inputs: Inputs) -> list[NDArray[Any]]:
    return [inputs.uniform(inputs.side(4096), inputs.side(4096))]


def _image_and_warp(inputs: Inputs) -> list[NDArray[Any]]:
    """Waves that move each point by up to a hundredth of the side, and some past the edges."""
    (image,) = _image(inputs)
    places = np.indices(image.shape, dtype=np.float32)
    return [image, places + len(image) / 100 * np.sin(places[::-1] * (20 / len(image)))]


def _table_and_points(inputs: Inputs) -> list[NDArray[Any]]:
    axis = np.linspace(0, 1, 128) ** 2
    return [axis, inputs.fractions(128, 128, 128), inputs.fractions(inputs.count(4_000_000), 3)]


def _interpolator(xp: Any, axis: Any, table: Any, points: Any) -> list[Any]:
    return [scipys(xp, "interpolate").RegularGridInterpolator((axis,) * 3, table), points]


WORKLOADS = [
    row(
        "map_coordinates",
        lambda xp, image, warp: scipys(xp, "ndimage").map_coordinates(image, warp),
        _image_and_warp,
        check=checks.close(1e-5),
        targets={"cupy": 1.0},
    ),
    row(
        "map_coordinates_linear",
        lambda xp, image, warp: scipys(xp, "ndimage").map_coordinates(image, warp, order=1),
        _image_and_warp,
        check=checks.close(1e-5),
        targets={"cupy": 1.0},
    ),
    row(
        "rotate",
        lambda xp, image: scipys(xp, "ndimage").rotate(image, 30, mode="mirror"),
        _image,
        check=_SINGLE_COORDINATES,
    ),
    row(
        "regular_grid",
        lambda xp, interpolator, points: interpolator(points),
        _table_and_points,
        prepare=_interpolator,
    ),
]
