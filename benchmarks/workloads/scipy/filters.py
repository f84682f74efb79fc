"""Rows for the filters and the morphology of `ndimage`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks import checks
from benchmarks.inputs import Inputs
from benchmarks.workload import Workload, one_pass
from benchmarks.workloads.scipy.common import row, scipys


def _calling(name: str, **options: Any) -> Callable[..., Any]:
    return lambda xp, *arrays: getattr(scipys(xp, "ndimage"), name)(*arrays, **options)


def _image(inputs: Inputs, side: int, dtype: type = np.float32) -> NDArray[Any]:
    return inputs.uniform(inputs.side(side), inputs.side(side), dtype=dtype)


def _photograph(inputs: Inputs) -> NDArray[Any]:
    return inputs.integers(inputs.side(4096), inputs.side(4096), below=256, dtype=np.uint8)


def _volume(inputs: Inputs) -> NDArray[Any]:
    side = max(round(inputs.count(384**3) ** (1 / 3)), 16)
    return inputs.uniform(side, side, side)


def _blobs(inputs: Inputs) -> NDArray[Any]:
    """Squares of 16 pixels a side, of which two in five are set."""
    side = max(inputs.side(4096) // 16, 1)
    return (inputs.fractions(side, side) < 0.4).repeat(16, axis=0).repeat(16, axis=1)


def _diffuse(xp: Any, field: Any) -> Any:
    for _ in range(10):
        field = field + 0.2 * scipys(xp, "ndimage").laplace(field, mode="wrap")
    return field


_SINGLE = checks.close(1e-5)

WORKLOADS: list[Workload] = [
    row(
        "gaussian_filter",
        _calling("gaussian_filter", sigma=3),
        lambda inputs: [_image(inputs, 8192)],
        check=_SINGLE,
        targets={"cupy": 1.5},
        bytes_moved=one_pass,
    ),
    row(
        "gaussian_filter_float64",
        _calling("gaussian_filter", sigma=1),
        lambda inputs: [_image(inputs, 8192, np.float64)],
        targets={"cupy": 1.5},
        bytes_moved=one_pass,
    ),
    row(
        "uniform_filter_3d",
        _calling("uniform_filter", size=5),
        lambda inputs: [_volume(inputs)],
        check=_SINGLE,
    ),
    row(
        "correlate_7x7",
        _calling("correlate"),
        lambda inputs: [_image(inputs, 4096), inputs.uniform(7, 7)],
        check=_SINGLE,
    ),
    row(
        "laplace_steps",
        _diffuse,
        lambda inputs: [_image(inputs, 2048, np.float64)],
        operations=10,
    ),
    row(
        "median_filter_5x5",
        _calling("median_filter", size=5),
        lambda inputs: [_photograph(inputs)],
        check=checks.equal,
    ),
    row(
        "binary_erosion",
        _calling("binary_erosion", iterations=3, brute_force=True),
        lambda inputs: [_blobs(inputs)],
        check=checks.equal,
    ),
]
