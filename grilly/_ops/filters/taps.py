"""Launches the kernel that joins the elements under a window of any shape."""

import enum
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from grilly._compiler.glsl_types import conversion
from grilly._compiler.shader import WORKGROUP_SIZE
from grilly._native import Array
from grilly._ops.filters.edges import as_element, in_dtype, places
from grilly._ops.pieces import long_shader, work_in
from grilly._ops.reduce import identity_of
from grilly._runtime import _views
from grilly._runtime._counts import ceiling_divide
from grilly._runtime._dtypes import DType

_SPAN, _SPAN_IN_SOFTWARE = 8, 2
# This bounds an invocation's loop.
_TAPS_IN_LAUNCH = 1 << 14
# Walks over fewer axes share a kernel.
_LEAST_RANK = 3
# A term's element is loaded for it alone, from a cache.
WORK_OF_TAP = 8

_Walk = list[tuple[int, tuple[int, ...]]]


class Join(enum.IntEnum):
    SUM = 0
    SUM_IN_ORDER = 1  # as a C loop rounds it
    EXTREME = 2


def bits_of(value: Any, dtype: DType) -> int:
    return int(np.asarray(as_element(value, dtype)).view(f"u{dtype.itemsize}"))


def reversing_bits(dtype: DType) -> int:
    """Inverting these bits reverses the order of real numbers."""
    return bits_of(-0.0 if dtype.kind == "f" else -1, dtype)


def _filled(walk: _Walk, rank: int, arrays: int) -> tuple[list[int], ...]:
    """The extents of `rank` axes, and each array's strides."""
    walk = [(1, (0,) * arrays)] * (rank - len(walk)) + walk
    strides = [[steps[array] for _, steps in walk] for array in range(arrays)]
    return [extent for extent, _ in walk], *strides


def walk_of_places(x: Array, shape: Sequence[int], rank: int = 0) -> dict[str, Any]:
    """The arguments of places.glsl, for at least `rank` axes."""
    walk = _views.merged_axes(shape, x._strides)
    extents, strides = _filled(walk, max(rank, len(walk), _LEAST_RANK), 1)
    return {"places": extents, "place_strides": strides}


def join_taps(
    join: Join,
    x: Array,
    weights: Array,
    computing: DType,
    dtype: DType,
    *,
    skips_zeros: bool = False,
    heights: Array | None = None,
    is_least: bool = False,
) -> Array:
    """For each place of `weights` in `x`, as shaders/filters/taps.comp describes."""
    shape = places(x.shape, weights.shape)
    count = math.prod(shape)
    tables = weights, weights if heights is None else heights
    taps = _views.merged_axes(weights.shape, x._strides, *[it._strides for it in tables])
    arguments = walk_of_places(x, shape, len(taps))
    rank = len(arguments["places"])
    names = "window", "tap_strides", "weight_strides", "height_strides"
    arguments |= zip(names, _filled(taps, rank, 3), strict=True)
    is_extreme = join is Join.EXTREME
    arguments["flip"] = reversing_bits(computing) if is_least else 0
    arguments["lowest"] = bits_of(identity_of("maximum", computing), computing) if is_extreme else 0
    stored = dtype if dtype == x.dtype and weights.size <= _TAPS_IN_LAUNCH else computing
    span = _SPAN_IN_SOFTWARE if x.device.kind == "software" else _SPAN
    choices: dict[str, Any] = {"FROM_WEIGHT": conversion("value", weights.dtype, computing)}
    if is_extreme:
        choices["FROM_WEIGHT"] = f"A({conversion('value', weights.dtype, np.dtype(bool))})"
    if heights is not None:
        choices["H"] = heights.dtype
        choices["FROM_HEIGHT"] = conversion("value", heights.dtype, computing)
        choices["TO_INPUT"] = conversion("value", computing, x.dtype)
    kernel = long_shader(
        "filters/taps.comp",
        work_in(computing, WORK_OF_TAP * count * min(weights.size, _TAPS_IN_LAUNCH)),
        JOIN=int(join),
        T=x.dtype,
        W=weights.dtype,
        A=computing,
        R=stored,
        FROM_INPUT=conversion("value", x.dtype, computing),
        FROM_RESULT=conversion("value", stored, computing),
        TO_RESULT=conversion("value", computing, stored),
        HAS_HEIGHTS=int(heights is not None),
        RANK=rank,
        SPAN=span,
        **choices,
    )
    result = None
    for first_tap in range(0, weights.size, _TAPS_IN_LAUNCH):
        earlier, result = result, _views.allocate(x, shape, stored)
        kernel.launch(
            ceiling_divide(count, span * WORKGROUP_SIZE),
            x=x,
            weights=weights,
            heights=heights,
            earlier=earlier,
            result=result,
            count=count,
            first_tap=first_tap,
            end_tap=min(first_tap + _TAPS_IN_LAUNCH, weights.size),
            skips_zeros=int(skips_zeros),
            **arguments,
        )
    assert result is not None
    return in_dtype(result, dtype)
