"""The launches for distances. The operands are contiguous, of one floating dtype, and not empty."""

from typing import Any, NamedTuple

import numpy as np

from grilly._compiler.shader import WORKGROUP_SIZE, shader, workgroups_for
from grilly._native import Array
from grilly._ops.distance.metrics import Metric
from grilly._ops.pieces import UNTILED_WORK, long_shader, work_in
from grilly._ops.reduce import reduce
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide
from grilly._runtime._dtypes import DType


class _Tiling(NamedTuple):
    across: int  # invocations
    own_rows: int
    own_columns: int

    @property
    def rows(self) -> int:
        return WORKGROUP_SIZE // self.across * self.own_rows

    @property
    def columns(self) -> int:
        return self.across * self.own_columns


_SQUARE, _SMALL_SQUARE = _Tiling(16, 8, 4), _Tiling(16, 4, 2)
_TALL, _FLAT = _Tiling(2, 2, 4), _Tiling(128, 4, 1)
# A long step would only take longer to compile if it were repeated.
_LEAST_LONG_COST, _FOR_LONG_STEPS = 16, _Tiling(16, 1, 1)
# Work of this many pairs times features does not repay the compilation of a larger tile.
_MOST_SMALL_STEPS = 1 << 20
_SHARED_BYTES = 16000
_MOST_SLAB_FEATURES = 16
# The features are cut into parts until there are this many workgroups, and to bound their loops.
_WANTED_WORKGROUPS = 1024
_SHORTEST_PART, _LONGEST_PART = 512, 8192


def _tiling(metric: Metric, rows: int, columns: int, features: int) -> _Tiling:
    if metric.cost >= _LEAST_LONG_COST or rows * columns * features <= _MOST_SMALL_STEPS:
        return _FOR_LONG_STEPS
    if columns <= 3 * _TALL.columns and columns < rows:
        return _TALL
    if rows <= 3 * _FLAT.rows:
        return _FLAT
    return _SQUARE if metric.sums * metric.planes == 1 else _SMALL_SQUARE


def _slab_features(tiling: _Tiling, metric: Metric, dtype: DType) -> int:
    room = (_SHARED_BYTES // ((tiling.rows + tiling.columns) * dtype.itemsize) - 1) // metric.planes
    return min(1 << room.bit_length() - 1, _MOST_SLAB_FEATURES)


def _bits(value: float, dtype: DType) -> int:
    with np.errstate(over="ignore"):
        return int(np.array(value, dtype).view(f"u{dtype.itemsize}"))


def distances(
    metric: Metric, a: Array, b: Array | None, weights: Array | None, power: float
) -> Array:
    """Without `b`, those among the rows of `a` in condensed form."""
    dtype, rows, features = a.dtype, len(a), a.shape[1]
    columns = rows if b is None else len(b)
    tiling = _tiling(metric, rows, columns, features)
    tiles = ceiling_divide(rows, tiling.rows), ceiling_divide(columns, tiling.columns)
    wanted_features = ceiling_divide(features * tiles[0] * tiles[1], _WANTED_WORKGROUPS)
    part_features = min(max(wanted_features, _SHORTEST_PART), _LONGEST_PART)
    parts = ceiling_divide(features, part_features)
    choices: dict[str, Any] = {"T": dtype, "SUMS": metric.sums, "FINISH": metric.finish}
    choices["WEIGHTED"] = int(weights is not None)
    fields = {
        "total_weight": None if weights is None else reduce("add", weights, (0,), False, dtype),
        "rows": rows,
        "columns": columns,
        "features": features,
        "parts": parts,
        "reach": max((rows + WORKGROUP_SIZE) * (columns + WORKGROUP_SIZE), 4 * features),
        "power_bits": _bits(power, dtype),
        "inverse_power_bits": _bits(1 / power if power else np.inf, dtype),
        "is_condensed": int(b is None),
    }
    shape = (rows * (rows - 1) // 2,) if b is None else (rows, columns)
    result = partials = _views.allocate(a, shape, dtype)
    if parts > 1:
        partials = _views.allocate(a, (parts, metric.sums, rows, columns), dtype)
    pairs = tiles[0] * tiling.rows * tiles[1] * tiling.columns
    long_shader(
        "distance/pairs.comp",
        work_in(dtype, pairs * features * metric.cost),
        STEP=metric.step,
        WEIGHT=metric.weight,
        PLANES=metric.planes,
        ACROSS=tiling.across,
        OWN_ROWS=tiling.own_rows,
        OWN_COLUMNS=tiling.own_columns,
        SLAB=_slab_features(tiling, metric, dtype),
        IN_PARTS=int(parts > 1),
        **choices,
    ).launch(
        parts * tiles[0] * tiles[1],
        a=a,
        b=a if b is None else b,
        weights=weights,
        result=partials,
        part_features=part_features,
        row_tiles=tiles[0],
        column_tiles=tiles[1],
        **fields,
    )
    if parts > 1:
        shader("distance/join_parts.comp", JOIN=metric.join, **choices).launch(
            workgroups_for(rows * columns), partials=partials, result=result, **fields
        )
    return result


def with_transform(x: Array, matrix: Array) -> Array:
    """The planes of shaders/distance/transform.comp."""
    planes = _views.allocate(x, (*x.shape, 3), x.dtype)
    work = work_in(x.dtype, UNTILED_WORK * x.size * len(matrix))
    pair = "dvec2" if x.dtype == _dtypes.float64 else "vec2"
    long_shader("distance/transform.comp", work, T=x.dtype, PAIR=pair).launch(
        workgroups_for(x.size), x=x, matrix=matrix, planes=planes, count=x.size, features=x.shape[1]
    )
    return planes
