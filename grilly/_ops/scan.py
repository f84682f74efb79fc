"""Running sums, products and other associative folds along an axis.

Workgroups cannot wait for one another, so a long axis is cut into parts: one launch totals each
part, the totals are scanned in the same way, and a last launch scans each part from its carry.
shaders/scan/rows.comp and carry.glsl say why a sum never moves against the sign of its term.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.glsl_types import literal
from grilly._compiler.shader import WORKGROUP_SIZE, shader, workgroups_for
from grilly._native import Array
from grilly._ops.elementwise.operations import ROWS
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.reduce import identity_of, is_scaled
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide, next_power_of_two
from grilly._runtime._dtypes import DType, kind_of

# Each invocation has this many quads in flight.
_QUADS, _SCALED_QUADS = 4, 2
# Cutting an axis reads the source twice, so it is avoided where this many invocations are busy
# without it, or the axis is hardly longer than a part.
_ENOUGH_INVOCATIONS = 65536
_FEWEST_SPLITS = 3
# The length of a part, and of the longest uncut axis, which bounds the rounding error. Rows count
# in tiles and columns in elements.
_PART_TILES, _MOST_TILES = 4, 32
_PART_STEPS, _MOST_STEPS = 32, 256
# Where a matrix has few columns, short parts keep neighbouring invocations close in memory.
_NARROW_COLUMNS, _NARROW_PART_STEPS = 16, 8


class _Plan(NamedTuple):
    workgroups: int
    splits: int
    aligned_quads: bool
    arguments: dict[str, int]


@functools.lru_cache(maxsize=1024)
def _plan(outer: int, extent: int, inner: int, quads: int) -> _Plan:
    if inner == 1:
        lanes = min(next_power_of_two(ceiling_divide(extent, 4 * quads)), WORKGROUP_SIZE)
        tile = 4 * quads * lanes
        part, longest = _PART_TILES * tile, _MOST_TILES * tile
        aligned_quads = outer == 1 or extent % 4 == 0
    else:
        lanes = ceiling_divide(inner, 4)
        part = _NARROW_PART_STEPS if inner < _NARROW_COLUMNS else _PART_STEPS
        longest = _MOST_STEPS
        aligned_quads = inner % 4 == 0
    if extent <= (longest if outer * lanes >= _ENOUGH_INVOCATIONS else (_FEWEST_SPLITS - 1) * part):
        part = extent
    splits = ceiling_divide(extent, part)
    workgroups = (
        workgroups_for(outer * lanes) * splits
        if inner == 1
        else workgroups_for(outer * lanes * splits)
    )
    sizes = {"outer": outer, "extent": extent, "inner": inner}
    cuts = {"split_length": part, "splits": splits, "lanes": lanes}
    return _Plan(workgroups, splits, aligned_quads, sizes | cuts)


class _Partials(NamedTuple):
    """Sums or products, with any exponents that are apart; see shaders/common/partial.glsl."""

    values: Array
    exponents: Array | None = None


@functools.cache
def _kernel(by_rows: bool, operation: str, dtype: DType, quads: int) -> _native.Kernel:
    computing = _dtypes.computing_dtype(dtype)
    return shader(
        "scan/rows.comp" if by_rows else "scan/columns.comp",
        FETCHED=computing,
        RESULT=dtype,
        COMBINE=ROWS[operation].resolve((computing, computing)).glsl,
        INITIAL=literal(identity_of(operation, computing), computing),
        SCALED=int(is_scaled(operation, dtype)),
        SUMS=int(operation == "add" and kind_of(dtype) in "fc"),
        QUADS=quads,
    )


def _allocate(beside: Array, shape: tuple[int, ...], dtype: DType, scaled: bool) -> _Partials:
    exponents = _views.allocate(beside, shape, _dtypes.int32) if scaled else None
    return _Partials(_views.allocate(beside, shape, dtype), exponents)


def _scan_into(result: _Partials, operation: str, source: _Partials, axis: int) -> None:
    x, dtype = source.values, result.values.dtype
    outer, extent, inner = math.prod(x.shape[:axis]), x.shape[axis], math.prod(x.shape[axis + 1 :])
    scaled = is_scaled(operation, dtype)
    quads = _SCALED_QUADS if scaled else _QUADS
    workgroups, splits, aligned_quads, arguments = _plan(outer, extent, inner, quads)
    launch = functools.partial(
        _kernel(inner == 1, operation, dtype, quads).launch_fused,
        workgroups,
        x,
        aligned_quads,
        source_exponents=source.exponents,
        leading=result.values.shape[axis] - extent,
        earlier_totals=None,
        total_exponents=None,
        carries=None,
        carry_exponents=None,
        **arguments,
    )
    carried: dict[str, Array | None] = {}
    if splits > 1:
        layout = (x, (outer, splits, inner), _dtypes.computing_dtype(dtype), scaled)
        totals, carries = _allocate(*layout), _allocate(*layout)
        launch(result=None, totals=totals.values, exponents=totals.exponents)
        _scan_into(carries, operation, totals, 1)
        carried = {"carries": carries.values, "carry_exponents": carries.exponents}
        carried |= {"earlier_totals": totals.values, "total_exponents": totals.exponents}
    launch(result=result.values, totals=None, exponents=result.exponents, **carried)


def scanned_shape(shape: tuple[int, ...], axis: int, include_initial: bool) -> tuple[int, ...]:
    return (*shape[:axis], shape[axis] + include_initial, *shape[axis + 1 :])


def _rule(
    operation: str, x: Array, axis: int, dtype: DType, include_initial: bool = False
) -> Outline:
    """The inclusive scan by an associative operation, after a cast to `dtype`.

    `include_initial` puts the operation's identity first, and needs an `x` that is not empty.
    """
    return Outline(Result(scanned_shape(x.shape, axis, include_initial), dtype))


def _on_host(
    operation: str, data: NDArray[Any], axis: int, dtype: DType, include_initial: bool = False
) -> NDArray[Any]:
    computing = _dtypes.computing_dtype(dtype)
    running = result = np.empty(scanned_shape(data.shape, axis, include_initial), computing)
    if include_initial:
        first, running = np.split(result, [1], axis)
        first[...] = identity_of(operation, computing)
    getattr(np, operation).accumulate(data, axis, computing, running)
    return result


def scan_on_device(
    operation: str, x: Array, axis: int, dtype: DType, include_initial: bool = False
) -> Array:
    """The launches of `scan`, for other device plans."""
    result = _views.allocate(x, scanned_shape(x.shape, axis, include_initial), dtype)
    _scan_into(_Partials(result), operation, _Partials(x), axis)
    return result


scan = primitive("scan", _rule, host=_on_host, device=scan_on_device)
