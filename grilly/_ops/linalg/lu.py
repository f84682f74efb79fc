"""LU with partial pivoting, and the solutions and determinants that come of it.

The right-hand sides are eliminated along with the matrix. The pivots are U's diagonal, negated
where rows were exchanged. Their product is the determinant, and a zero among them marks a singular
matrix.
"""

from typing import NamedTuple

from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._ops.linalg.blocking import blocks, panel_width, panels, subtract_product
from grilly._ops.linalg.teams import launch_teams, tile_fits, workgroup_size
from grilly._ops.linalg.triangular import solve_unit_lower, solve_upper
from grilly._ops.pieces import long_shader, work_in
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide

_LARGEST_SMALL = 64
_PANEL_INVOCATIONS = 1024
# Matrices up to this size do not keep so many invocations busy.
_LARGEST_MEDIUM = 256


class _Pivots(NamedTuple):
    """A row for each matrix."""

    values: Array
    exchanges: Array | None = None


def _chunk_columns(a: Array, b: Array) -> int | None:
    """How many columns of `b` a tile holds beside `a`, or None if `a` is not small."""
    _, rows, size = a.shape
    columns = min(b.shape[2], max(size, panel_width(a)))
    return columns if rows <= _LARGEST_SMALL and tile_fits(a, rows, size + columns) else None


def _eliminate_small(stacks: dict[str, Array], pivots: _Pivots, chunk_columns: int) -> None:
    matrices, rows, size = stacks["a"].shape
    columns = stacks["b"].shape[2]
    chunks = ceiling_divide(columns, chunk_columns) if columns else 1
    launch_teams(
        "linalg/lu_small.comp",
        matrices * chunks,
        (rows, size + chunk_columns),
        stacks,
        pivots=pivots.values,
        exchanges=pivots.exchanges,
        columns=columns,
        chunks=chunks,
        chunk_columns=chunk_columns,
        rows=rows,
        size=size,
    )


def _factor_panel(
    system: Array, first: int, last: int, left: int, pivots: _Pivots, invocations: int
) -> None:
    """Factors columns `first` to `last`, and exchanges rows in all others from `left` on."""
    rows = system[:, first:, left:]
    matrices, height, columns = rows.shape
    layout = {
        "matrices": matrices,
        "matrix_stride": rows._strides[0],
        "column_stride": rows._strides[2],
    }
    widest = panel_width(rows)
    moves = _views.allocate(rows, (matrices, 2 * widest), _dtypes.uint64)
    work = work_in(rows.dtype, matrices * height * widest**2)
    long_shader("linalg/lu_panel.comp", work, invocations, T=rows.dtype, WIDTH=widest).launch(
        matrices,
        panel=system[:, first:, first:last],
        pivots=pivots.values[:, first:last],
        exchanges=None if pivots.exchanges is None else pivots.exchanges[:, first:last],
        moves=moves,
        pivots_stride=pivots.values._strides[0],
        first_row=first,
        rows=height,
        width=last - first,
        **layout,
    )
    if others := columns - (last - first):
        shader("linalg/lu_exchange.comp", T=rows.dtype, WIDTH=widest).launch(
            workgroups_for(matrices * others * 2 * widest),
            a=rows,
            moves=moves,
            columns=others,
            panel_start=first - left,
            panel_width=last - first,
            **layout,
        )


def _eliminate(system: Array, first: int, last: int, end: int) -> None:
    """Brings the columns from `last` to `end` up to date with the factored ones before them."""
    if last < end:
        upper = system[:, first:last, last:end]
        solve_unit_lower(system[:, first:last, first:last], upper)
        subtract_product(system[:, last:, last:end], system[:, last:, first:last], upper)


def _eliminate_blocked(a: Array, b: Array, pivots: _Pivots) -> Array:
    """The factors of `a`, beside `b` as the elimination leaves it."""
    matrices, rows, size = a.shape
    columns = size + b.shape[2]
    # Columns are contiguous, for the search for pivots.
    system = _views.allocate(a, (matrices, columns, rows), a.dtype).mT
    system[:, :, :size] = a
    system[:, :, size:] = b
    wanted = _PANEL_INVOCATIONS if rows > _LARGEST_MEDIUM else _LARGEST_MEDIUM
    invocations = workgroup_size(a.device, wanted)
    for start, end in blocks(size):
        is_last = end == size
        for first, last in panels(start, end, panel_width(a)):
            # Only a block's own update reads the multipliers of its earlier panels.
            left = first if is_last else start
            left = left if pivots.exchanges is None else 0
            _factor_panel(system, first, last, left, pivots, invocations)
            _eliminate(system, first, last, columns if is_last else end)
        if not is_last:
            _eliminate(system, start, end, columns)
    return system


def solve(a: Array, b: Array) -> tuple[Array, Array]:
    """The solutions of A X = B, and the pivots. B may have no columns."""
    matrices, size, columns = b.shape
    pivots = _Pivots(_views.allocate(a, (matrices, size), a.dtype))
    if (chunk_columns := _chunk_columns(a, b)) is not None:
        x = _views.allocate(b, b.shape, b.dtype)
        _eliminate_small({"a": a, "b": b, "x": x, "factors": x[:, :, :0]}, pivots, chunk_columns)
        return x, pivots.values
    system = _eliminate_blocked(a, b, pivots)
    x = system[:, :, size:]
    if columns:
        solve_upper(system[:, :, :size], x)
    # A copy, so that the solution does not keep the factors alive.
    return x.copy(), pivots.values


def factor(system: Array, size: int) -> tuple[Array, Array, Array]:
    """Eliminates below the diagonal in the first `size` columns, as LAPACK does.

    Gives the matrices with L in place of those zeros, the pivots, and the row that each came from.
    """
    a, b, shape = system[:, :, :size], system[:, :, size:], (system.shape[0], size)
    exchanges = _views.allocate(a, shape, _dtypes.int32)
    pivots = _Pivots(_views.allocate(a, shape, a.dtype), exchanges)
    if (chunk_columns := _chunk_columns(a, b)) is None:
        return _eliminate_blocked(a, b, pivots), pivots.values, exchanges
    packed = _views.allocate(a, system.shape, a.dtype)
    stacks = {"a": a, "b": b, "x": packed[:, :, size:], "factors": packed[:, :, :size]}
    _eliminate_small(stacks, pivots, chunk_columns)
    return packed, pivots.values, exchanges


def _multiply_pivots(a: Array, logarithms: Array | None) -> Array:
    matrices, size, _ = a.shape
    _, pivots = solve(a, a[:, :, :0])
    values = _views.allocate(a, (matrices,), a.dtype)
    shader("linalg/determinant.comp", T=a.dtype, REAL=_dtypes.real_dtype(a.dtype)).launch(
        workgroups_for(matrices),
        pivots=pivots,
        values=values,
        logarithms=logarithms,
        matrices=matrices,
        size=size,
    )
    return values


def det(a: Array) -> Array:
    return _multiply_pivots(a, None)


def slogdet(a: Array) -> tuple[Array, Array]:
    logarithms = _views.allocate(a, a.shape[:1], _dtypes.real_dtype(a.dtype))
    return _multiply_pivots(a, logarithms), logarithms
