"""What the kernels that evaluate a spline share: see shaders/resampling/spline.glsl."""

import math
from collections.abc import Sequence
from typing import Any

from grilly import _native
from grilly._native import Array
from grilly._ops.pieces import long_shader, work_in
from grilly._ops.resampling.spline import MODES, Spline, bits_of, edge_of, period_of
from grilly._runtime._dtypes import DType

# One invocation loops over the rows of taps, and lavapipe stops a loop at 65,535 turns.
MOST_ROWS = 1 << 15
# Of loading, placing and weighing a tap, in multiply-adds.
_TAP_WORK = 8


def rows_of(order: int, rank: int) -> int:
    return int((order + 1) ** (rank - 1))


def spline_kernel(
    path: str,
    source: Array,
    axes: Sequence[int],
    result: Array,
    spline: Spline,
    real: DType,
    **choices: Any,
) -> _native.Kernel:
    """The kernel with its shared numbers set. `source` holds the coefficients over `axes`."""
    extents, rows = [source.shape[axis] for axis in axes], rows_of(spline.order, len(axes))
    return long_shader(
        path,
        work_in(real, result.size * rows * (spline.order + 1) * _TAP_WORK),
        T=source.dtype,
        R=real,
        OUT=result.dtype,
        RANK=len(axes),
        ORDER=spline.order,
        ORDER_FACTORIAL=math.factorial(spline.order),
        ROWS=rows,
        HAS_CONSTANT_TAPS=spline.mode == "grid-constant",
        **choices,
    ).preset(
        constant=bits_of(spline.cval, real),
        mode=MODES.index(spline.mode),
        margin=spline.margin,
        count=result.size,
        extents=extents,
        strides=[source._strides[axis] for axis in axes],
        periods=[period_of(extent, edge_of(spline.mode)) for extent in extents],
        # A tap is folded from four periods on, and the last workgroup counts past the result.
        reach=max(10 * max(extents), result.size) + 1024,
    )
