"""Triangular solves in place, by substitution a panel at a time."""

from grilly._compiler.shader import ceiling_divide
from grilly._native import Array
from grilly._ops.linalg.blocking import blocks, panel_width, panels, subtract_product
from grilly._ops.linalg.teams import launch_teams, most_lanes


def _solve_panel(u: Array, b: Array, unit_diagonal: bool) -> None:
    matrices, size, columns = b.shape
    chunk_columns = min(columns, panel_width(b), most_lanes(b.device) // size)
    chunks = ceiling_divide(columns, chunk_columns)
    launch_teams(
        "linalg/triangular.comp",
        matrices * chunks,
        (size, size + chunk_columns),
        {"u": u, "b": b},
        least_lanes=size * chunk_columns,
        columns=columns,
        chunks=chunks,
        chunk_columns=chunk_columns,
        size=size,
        unit_diagonal=int(unit_diagonal),
    )


def solve_upper(u: Array, b: Array) -> None:
    """Overwrites `b` with the solution of U X = B, where U is the upper triangle of `u`."""
    for start, end in reversed(list(blocks(b.shape[1]))):
        for first, last in reversed(panels(start, end, panel_width(b))):
            solved = b[:, first:last]
            _solve_panel(u[:, first:last, first:last], solved, unit_diagonal=False)
            subtract_product(b[:, start:first], u[:, start:first, first:last], solved)
        subtract_product(b[:, :start], u[:, :start, start:end], b[:, start:end])


def solve_unit_lower(lower: Array, b: Array) -> None:
    """The same for the triangle below the diagonal, with ones on it, of at most one block."""
    size = b.shape[1]
    for first, last in panels(0, size, panel_width(b)):
        solved = b[:, first:last]
        # Reversing both axes makes a lower triangle an upper one.
        triangle = lower[:, first:last, first:last][:, ::-1, ::-1]
        _solve_panel(triangle, solved[:, ::-1], unit_diagonal=True)
        if last < size:
            subtract_product(b[:, last:], lower[:, last:, first:last], solved)
