"""What the filters along one axis share: the window, and how shaders/filters/lines.glsl is cut."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grilly._compiler.glsl_types import conversion
from grilly._compiler.shader import WORKGROUP_SIZE, workgroups_for
from grilly._native import Array
from grilly._ops.filters.edges import Edges
from grilly._ops.filters.taps import bits_of
from grilly._ops.pieces import long_shader, work_in
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide
from grilly._runtime._dtypes import DType

# The results that an invocation holds, by their size in bytes.
_SPANS = {4: 9, 8: 5}
# Software drivers are slow to compile that many unrolled steps, and gain nothing by them.
_SPAN_IN_SOFTWARE = 3
# So many doubles fit into the shared memory of any device.
_CAPACITY = 2000
# Staging pays for lines that lie at most this far apart, and if it keeps these invocations busy.
_WIDEST_STAGED, _FEWEST_BUSY, _LEAST_STAGED_SIZE = 16, 32, 4096
# A direct workgroup that is this narrow and deep finds most of its elements in its own cache.
_LANES, _DEPTH = 32, 4
_EDGES = {"nearest": 1, "constant": 2}


class Line(NamedTuple):
    """A window of `size` elements along an axis, `before` of them ahead of its result."""

    axis: int
    size: int
    before: int
    mode: str
    fill: float = 0.0

    def edges(self, ndim: int) -> Edges:
        margins = [(0, 0)] * ndim
        margins[self.axis] = self.before, self.size - 1 - self.before
        return Edges(tuple(margins), self.mode, self.fill)

    def window(self, ndim: int) -> tuple[int, ...]:
        return tuple([self.size if axis == self.axis else 1 for axis in range(ndim)])

    def by_scipy(
        self, function: Callable[..., Any], data: NDArray[Any], window: Any, dtype: DType
    ) -> Any:
        origin = self.before - self.size // 2
        return function(data, window, self.axis, dtype, self.mode, self.fill, origin)


def passing_dtype(source: DType, dtype: DType) -> DType:
    """For a kernel that reads and writes one dtype, so that a pair needs no kernel of its own."""
    return dtype if np.can_cast(source, dtype) else _dtypes.float64


def summing_dtype(source: DType, dtype: DType) -> DType:
    """SciPy sums in doubles, and truncated results show it. Results in float32 hardly do."""
    is_single = passing_dtype(source, dtype) == _dtypes.float32
    return _dtypes.float32 if is_single else _dtypes.float64


def _continuation(line: Line, extent: int) -> dict[str, int]:
    period = {"reflect": 2 * extent, "mirror": max(2 * extent - 2, 1)}.get(line.mode, extent)
    return {
        "edge": _EDGES.get(line.mode, 0),
        "period": period,
        "shift": ceiling_divide(line.before, period) * period,
        "turn": period - (line.mode == "reflect"),
    }


def _staged(
    outer: int, extent: int, inner: int, size: int, span: int
) -> tuple[int, dict[str, int]] | None:
    """The workgroups and their layout, if staging pays."""
    most = min(WORKGROUP_SIZE // inner, (_CAPACITY // inner - size + 1) // span)
    if inner > _WIDEST_STAGED or most < 1 or outer * extent * inner < _LEAST_STAGED_SIZE:
        return None
    pieces = ceiling_divide(extent, most * span)
    segments = ceiling_divide(extent, pieces * span)
    pitch = (segments * span + size - 1) * inner
    lines = 1 if pieces > 1 else min(WORKGROUP_SIZE // (segments * inner), _CAPACITY // pitch)
    if lines * segments * inner < _FEWEST_BUSY:
        return None
    layout = {"pieces": pieces, "segments": segments, "pitch": pitch, "lines": lines}
    return ceiling_divide(outer, lines) * pieces, layout | {"lanes": 1, "strips": 1}


def _direct(outer: int, extent: int, inner: int, span: int) -> tuple[int, dict[str, int]]:
    is_large = inner >= 8 * _LANES and extent >= 4 * _DEPTH * span
    lanes, segments = (_LANES, _DEPTH) if is_large else (inner, 1)
    strips, pieces = ceiling_divide(inner, lanes), ceiling_divide(extent, segments * span)
    layout = {"lanes": lanes, "segments": segments, "strips": strips, "pieces": pieces}
    return workgroups_for(outer * math.prod(layout.values())), layout | {"pitch": 1, "lines": 1}


def launch_on_lines(
    path: str, x: Array, line: Line, computing: DType, choices: dict[str, Any], **arguments: Any
) -> Array:
    """The result has the shape and dtype of `x`."""
    x, result = _views.contiguous(x), _views.allocate(x, x.shape, x.dtype)
    extent, inner = x.shape[line.axis], math.prod(x.shape[line.axis + 1 :])
    outer = x.size // (extent * inner)
    span = _SPAN_IN_SOFTWARE if x.device.kind == "software" else _SPANS[max(computing.itemsize, 4)]
    staged = _staged(outer, extent, inner, line.size, span)
    workgroups, layout = staged or _direct(outer, extent, inner, span)
    long_shader(
        path,
        work_in(computing, 2 * x.size * line.size),
        T=x.dtype,
        A=computing,
        FROM_INPUT=conversion("value", x.dtype, computing),
        TO_INPUT=conversion("value", computing, x.dtype),
        SPAN=span,
        STAGED=int(staged is not None),
        CAPACITY=_CAPACITY,
        **choices,
    ).launch(
        workgroups,
        x=x,
        result=result,
        fill=bits_of(line.fill, computing),
        outer=outer,
        extent=extent,
        inner=inner,
        before=line.before,
        size=line.size,
        reach=max(3 * extent + 2 * line.size + _CAPACITY, workgroups * WORKGROUP_SIZE),
        **_continuation(line, extent),
        **layout,
        **arguments,
    )
    return result
