"""Tridiagonal systems, by a tree of eliminations; see linalg/tridiagonal/rows.glsl."""

from typing import Any

from grilly import _native
from grilly._compiler.shader import shader
from grilly._native import Array
from grilly._ops.indexing.offsets import positions
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide

_HEIGHT = 6
_INVOCATIONS = 1 << _HEIGHT
_MOST_CHUNK_ROWS = 15
_MOST_SHARED_BYTES = 32768
# As in the shaders.
_NODE_VALUES, _KEPT_VALUES = 12, 14
# With more right-hand sides side by side, a workgroup would use too little of what it loads.
_MOST_INTERLEAVED = 4


def _chunk_rows(b: Array) -> int:
    available_bytes = min(b.device.limits["shared_memory_bytes"], _MOST_SHARED_BYTES)
    fitting = available_bytes // (4 * _INVOCATIONS * b.itemsize)
    return min((fitting - 1) | 1, _MOST_CHUNK_ROWS)


def solve(
    bands: tuple[Array, Array, Array], b: Array, definite: bool, checks_finite: bool
) -> tuple[Array, Array]:
    """The solutions for `b`, shaped (systems, right-hand sides, rows), and LAPACK's `info`.

    `bands` are the lower, main and upper diagonals, with a row for each system. `info` is positive
    for a matrix that is singular, or not `definite`, and -1 if the check for finite input fails.
    """
    _, columns, size = b.shape
    if columns > _MOST_INTERLEAVED and abs(b._strides[2]) > _MOST_INTERLEAVED:
        b = _views.contiguous(b)
    chunk_rows = _chunk_rows(b)
    chunks = ceiling_divide(b.size + 2, chunk_rows)
    workgroups = ceiling_divide(chunks, _INVOCATIONS)
    common: dict[str, Any] = {
        "b": b,
        "b_strides": b._strides,
        "count": b.size,
        "padded_count": max(workgroups * _INVOCATIONS * chunk_rows, 2 * chunks),
        "size": size,
        "columns": columns,
        "definite": int(definite),
        "pivot_rows": _views.allocate(b, (chunks, _KEPT_VALUES), b.dtype),
    }
    for name, band in zip(("lower", "diagonal", "upper"), bands, strict=True):
        band = band if band.size else bands[1]  # which is loaded, and not used
        common |= {name: band, f"{name}_strides": band._strides}
    up, down = (
        shader(f"linalg/tridiagonal/{name}.comp", _INVOCATIONS, T=b.dtype, CHUNK=chunk_rows)
        for name in ("reduce", "substitute")
    )

    info = _native.convert(positions(b, (), ()), _dtypes.int32)
    levels, nodes, count = (chunks - 1).bit_length(), None, chunks
    for height in range(0, max(levels, 1), _HEIGHT):
        merged = _views.allocate(b, (ceiling_divide(count, _INVOCATIONS), _NODE_VALUES), b.dtype)
        up.launch(
            len(merged),
            nodes=nodes,
            merged=merged,
            info=info,
            node_count=count,
            height=height,
            checks_finite=int(checks_finite),
            **common,
        )
        nodes, count = merged, len(merged)
    x = _views.allocate(b, b.shape, b.dtype)
    down.launch(workgroups, x=x, chunks=chunks, levels=levels, **common)
    return x, info
