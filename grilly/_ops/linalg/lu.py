"""LU with partial pivoting, and the solutions and determinants that come of it.

The right-hand sides are eliminated along with the matrix, so the factors are not kept. What is
kept are the pivots: U's diagonal, negated where rows were exchanged. Their product is the
determinant, and a zero among them marks a singular matrix.
"""

from grilly._compiler.shader import ceiling_divide, shader, workgroups_for
from grilly._native import Array
from grilly._ops.linalg.blocking import blocks, panel_width, panels, subtract_product
from grilly._ops.linalg.teams import launch_teams, tile_fits, workgroup_size
from grilly._ops.linalg.triangular import solve_unit_lower, solve_upper
from grilly._ops.pieces import long_shader, work_in
from grilly._runtime import _dtypes, _views

_LARGEST_SMALL = 64
_PANEL_INVOCATIONS = 1024
# Matrices up to this size do not keep so many invocations busy.
_LARGEST_MEDIUM = 256


def _solve_small(a: Array, b: Array, pivots: Array, chunk_columns: int) -> Array:
    matrices, size, columns = b.shape
    x = _views.allocate(b, b.shape, b.dtype)
    chunks = ceiling_divide(columns, chunk_columns) if columns else 1
    launch_teams(
        "linalg/lu_small.comp",
        matrices * chunks,
        (size, size + chunk_columns),
        {"a": a, "b": b, "x": x},
        pivots=pivots,
        columns=columns,
        chunks=chunks,
        chunk_columns=chunk_columns,
        size=size,
    )
    return x


def _factor_panel(rows: Array, first: int, last: int, pivots: Array, invocations: int) -> None:
    """Factors columns `first` to `last` of `rows`, and exchanges rows in all other columns too."""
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
        panel=rows[:, :, first:last],
        pivots=pivots,
        moves=moves,
        pivots_stride=pivots._strides[0],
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
            panel_start=first,
            panel_width=last - first,
            **layout,
        )


def _eliminate(system: Array, first: int, last: int, end: int) -> None:
    """Brings the columns from `last` to `end` up to date with the factored ones before them."""
    if last < end:
        upper = system[:, first:last, last:end]
        solve_unit_lower(system[:, first:last, first:last], upper)
        subtract_product(system[:, last:, last:end], system[:, last:, first:last], upper)


def _solve_blocked(a: Array, b: Array, pivots: Array) -> Array:
    matrices, size, columns = b.shape
    # Columns are contiguous, for the search for pivots.
    system = _views.allocate(a, (matrices, size + columns, size), a.dtype).mT
    x = system[:, :, size:]
    system[:, :, :size] = a
    x[...] = b
    wanted = _PANEL_INVOCATIONS if size > _LARGEST_MEDIUM else _LARGEST_MEDIUM
    invocations = workgroup_size(a.device, wanted)
    for start, end in blocks(size):
        is_last = end == size
        for first, last in panels(start, end, panel_width(a)):
            # Only a block's own update reads the multipliers of its earlier panels.
            left = first if is_last else start
            rows = system[:, first:, left:]
            _factor_panel(rows, first - left, last - left, pivots[:, first:last], invocations)
            _eliminate(system, first, last, size + columns if is_last else end)
        if not is_last:
            _eliminate(system, start, end, size + columns)
    if columns:
        solve_upper(system[:, :, :size], x)
    # A copy, so that the solution does not keep the factors alive.
    return x.copy()


def solve(a: Array, b: Array) -> tuple[Array, Array]:
    """The solutions of A X = B, and the pivots. B may have no columns."""
    matrices, size, columns = b.shape
    pivots = _views.allocate(a, (matrices, size), a.dtype)
    chunk_columns = min(columns, max(size, panel_width(a)))
    if size <= _LARGEST_SMALL and tile_fits(a, size, size + chunk_columns):
        return _solve_small(a, b, pivots, chunk_columns), pivots
    return _solve_blocked(a, b, pivots), pivots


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
