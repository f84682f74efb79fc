"""What describes a spline, and the precision in which it is computed."""

from typing import Any, NamedTuple

import numpy as np

from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType

# In the order of shaders/resampling/locate.glsl.
MODES = ("constant", "grid-constant", "nearest", "mirror", "reflect", "wrap", "grid-wrap")
# These continue the samples without repeating them, so the prefilter needs a margin.
CONTINUING = ("grid-constant", "nearest")
# From here on a double has no fraction, and SciPy's arithmetic on indices is no longer exact.
FAR = 2.0**52
_MARGIN = 12


class Spline(NamedTuple):
    """SciPy's arguments for real input, with the dtype of the result as `output`."""

    output: DType
    order: int
    mode: str
    cval: float
    prefilter: bool

    @property
    def filters(self) -> bool:
        return self.prefilter and self.order > 1

    @property
    def margin(self) -> int:
        return _MARGIN if self.filters and self.mode in CONTINUING else 0


def fits_single(dtype: DType) -> bool:
    return _dtypes.can_cast(dtype, _dtypes.float32)


def precision(source: DType, output: DType, order: int) -> DType:
    """Single where the result is, or is only picked. Rounding to integers needs SciPy's double."""
    is_enough = output == _dtypes.float32 or (order == 0 and fits_single(output))
    return _dtypes.float32 if is_enough and fits_single(source) else _dtypes.float64


def edge_of(mode: str) -> str:
    """How the prefilter continues a line, in the words of `numpy.pad`."""
    return {"grid-wrap": "wrap", "reflect": "symmetric", "nearest": "symmetric"}.get(
        mode, "reflect"
    )


def period_of(extent: int, edge: str) -> int:
    return max({"wrap": extent, "symmetric": 2 * extent, "reflect": 2 * extent - 2}[edge], 1)


def bits_of(value: Any, real: DType) -> int:
    """For `real_parameter` in a shader."""
    with np.errstate(over="ignore"):
        return int(np.array(value, real).view(f"u{real.itemsize}"))
