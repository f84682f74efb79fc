"""Cholesky factors: one launch for small matrices, else two for each panel."""

from grilly import _native
from grilly._native import Array
from grilly._ops.linalg.blocking import blocks, panel_width, panels, subtract_product, working_copy
from grilly._ops.linalg.teams import launch_teams, tile_fits
from grilly._runtime import _views
from grilly._runtime._counts import ceiling_divide

_LARGEST_SMALL = 64


def _factor_panel(a: Array, factor: Array) -> None:
    matrices, rows, width = a.shape
    chunk_rows = min(rows - width, width)
    chunks = ceiling_divide(rows - width, width) or 1
    launch_teams(
        "linalg/cholesky.comp",
        matrices * chunks,
        (width + chunk_rows, width),
        {"a": a, "factor": factor},
        rows=rows,
        chunks=chunks,
        chunk_rows=chunk_rows,
        width=width,
    )


def cholesky(a: Array) -> Array:
    """The lower factors, from the lower triangles of `a`.

    A matrix that is not positive definite gets a zero somewhere on its factor's diagonal.
    """
    size = a.shape[-1]
    if size <= _LARGEST_SMALL and tile_fits(a, size, size):
        factor = _views.allocate(a, a.shape, a.dtype)
        _factor_panel(a, factor)
        return factor
    rest = working_copy(a)
    factor = _native.full(a.device._context, a.shape, a.dtype, 0)
    for start, end in blocks(size):
        for first, last in panels(start, end, panel_width(a)):
            _factor_panel(rest[:, first:, first:last], factor[:, first:, first:last])
            below = factor[:, last:, first:last]
            subtract_product(rest[:, last:, last:end], below, below[:, : end - last].mT, True)
        below = factor[:, end:, start:end]
        subtract_product(rest[:, end:, end:], below, below.mT, hermitian=True)
    return factor
