"""The launches for the product of a CSR matrix with a vector or a dense matrix.

They keep nothing between calls and wait for nothing. The operands are contiguous and not empty.
"""

import math
from typing import Any

from grilly._compiler.shader import WORKGROUP_SIZE, shader, workgroups_for
from grilly._native import Array
from grilly._ops.pieces import Work, long_shader
from grilly._ops.sparse.csr_operand import Rows, corrupt, entry_choices, index_dtype
from grilly._runtime import _views
from grilly._runtime._counts import ceiling_divide, next_power_of_two

# The entries of an invocation. Those of complex128 must fit the least shared memory. On an H100,
# 12 is a twentieth quicker than 8 for csr_vector_laplacian.
_OWN, _OWN_IF_WIDEST = 12, 4
_OVERHANG = 64
# Up to this many rows and entries, a second launch costs more than the longest row can.
_LONGEST_UNPREPARED_PATH = 1 << 16
# On an H100, more slow csr_vector_laplacian, and fewer csr_vector_power_law.
_PREPARING_WORKGROUPS = 8192
_FEWEST_PREPARED_TILES = 4

_SHORTEST_CHUNK, _LONGEST_CHUNK = 128, 2048
_FEWEST_CHUNKS_IN_GROUP = 32
_MOST_LANES = 32
_IN_FLIGHT = 4


def _fields(matrix: Rows, x: Array) -> dict[str, Any]:
    """Those of shaders/sparse/csr_fields.glsl, but for `reach`."""
    sizes = {"rows": matrix.indptr.size - 1, "depth": len(x), "count": matrix.data.size}
    return matrix._asdict() | sizes | {"x": x, "fault": corrupt()}


def times_vector(matrix: Rows, x: Array) -> Array:
    rows = matrix.indptr.size - 1
    path = rows + matrix.data.size
    own = _OWN_IF_WIDEST if x.itemsize == 16 else _OWN
    tiles = ceiling_divide(path, own * WORKGROUP_SIZE - _OVERHANG)
    reach = path + 4 * own * WORKGROUP_SIZE
    place = index_dtype(reach)
    choices = entry_choices(matrix, x.dtype) | {"OWN": own, "OVERHANG": _OVERHANG, "PLACE": place}
    fields = _fields(matrix, x) | {"reach": reach, "tiles": tiles, "borders": None, "spills": None}
    is_prepared = path > _LONGEST_UNPREPARED_PATH
    if is_prepared:
        fields["borders"] = _views.allocate(x, (tiles + 1, 3), place)
        fields["spills"] = _views.allocate(x, (tiles,), x.dtype)
        wanted = min(ceiling_divide(tiles, _FEWEST_PREPARED_TILES), _PREPARING_WORKGROUPS)
        workgroups = max(wanted, workgroups_for(tiles + 1))
        shader("sparse/vector_spills.comp", **choices).launch(
            workgroups, workgroups=workgroups, **fields
        )
    result = _views.allocate(x, (rows,), x.dtype)
    shader("sparse/vector_product.comp", PREPARED=int(is_prepared), **choices).launch(
        tiles, result=result, **fields
    )
    return result


def _chunk_entries(count: int, rows: int, columns: int) -> int:
    """So many that the chunks' sums take no more room than the entries and the result."""
    needed = next_power_of_two(count * columns // (count + rows * columns))
    return min(max(needed, _SHORTEST_CHUNK), _LONGEST_CHUNK)


def times_matrix(matrix: Rows, x: Array) -> Array:
    rows, count, columns = matrix.indptr.size - 1, matrix.data.size, x.shape[1]
    quads = ceiling_divide(columns, 4)
    slabs = ceiling_divide(quads, _MOST_LANES)
    lanes = ceiling_divide(quads, slabs)
    chunk = _chunk_entries(count, rows, columns)
    group = max(math.isqrt(count // chunk) // 4, _FEWEST_CHUNKS_IN_GROUP)
    is_aligned = columns % 4 == 0 and x._offset % 4 == 0
    choices = entry_choices(matrix, x.dtype) | {"ALIGNED": int(is_aligned), "IN_FLIGHT": _IN_FLIGHT}
    sums: list[Array] = []
    for span in [*(it for it in (chunk, chunk * group) if it <= count), 0]:
        lines = count // span if span else rows
        terms = count // chunk if span > chunk else count
        work = Work((terms + lines) * columns * x.itemsize, "bytes")
        result = _views.allocate(x, (lines, columns), x.dtype)
        # Any address stands in for a level that is missing; see docs/kernels.md.
        chunk_sums, group_sums = [*sums, x, x][:2]
        long_shader("sparse/matrix_product.comp", work, **choices).launch(
            workgroups_for(slabs * lines * lanes),
            result=result,
            chunk_sums=chunk_sums,
            group_sums=group_sums,
            levels=len(sums),
            columns=columns,
            span=span,
            lines=lines,
            lanes=lanes,
            chunk=chunk,
            group=group,
            reach=max(count + chunk * group, 4 * (slabs * lanes * lines + WORKGROUP_SIZE * lanes)),
            **_fields(matrix, x),
        )
        sums.append(result)
    return sums[-1]
