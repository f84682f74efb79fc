"""Triangular solves in place, by substitution."""

from grilly._native import Array
from grilly._ops.linalg.blocking import blocks, panel_width, panels, subtract_product
from grilly._ops.linalg.teams import launch_teams, most_lanes, workgroup_size
from grilly._ops.pieces import long_shader, work_in
from grilly._runtime._counts import ceiling_divide, next_power_of_two

_BLOCK_ROWS = 256
# Of a row of the right-hand sides, in one invocation's registers.
_HELD_BYTES = 64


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


def _solve_block(lower: Array, b: Array, unit_diagonal: bool, invocations: int) -> None:
    matrices, size, columns = b.shape
    held = _HELD_BYTES // max(b.itemsize, 8) if columns > 1 else 1
    chunks = ceiling_divide(columns, held)
    work = work_in(b.dtype, b.size * size)
    long_shader("linalg/triangular_block.comp", work, invocations, T=b.dtype, COLUMNS=held).launch(
        matrices * chunks,
        lower=lower,
        b=b,
        lower_strides=lower._strides,
        b_strides=b._strides,
        matrices=matrices,
        columns=columns,
        chunks=chunks,
        size=size,
        unit_diagonal=int(unit_diagonal),
    )


def substitute(a: Array, b: Array, lower: bool, unit_diagonal: bool) -> None:
    """Overwrites `b` with the solution for a triangle of `a`. Nearly all the work is products."""
    size, invocations = b.shape[1], workgroup_size(b.device, _BLOCK_ROWS)
    if size > invocations:
        half = next_power_of_two(size) // 2
        first, second = slice(half), slice(half, None)
        first, second = (first, second) if lower else (second, first)
        substitute(a[:, first, first], b[:, first], lower, unit_diagonal)
        subtract_product(b[:, second], a[:, second, first], b[:, first])
        substitute(a[:, second, second], b[:, second], lower, unit_diagonal)
        return
    is_panel = size <= panel_width(b)
    if lower == is_panel:
        a, b = a[:, ::-1, ::-1], b[:, ::-1]
    if is_panel:
        _solve_panel(a, b, unit_diagonal)
    else:
        _solve_block(a, b, unit_diagonal, invocations)
