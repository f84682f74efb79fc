"""The places at which either of two CSR matrices has an entry."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.shader import workgroups_for
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing.gather import gather
from grilly._ops.pieces import Work, long_shader
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.scan import scan
from grilly._runtime import _views

_MARK, _PLACE_LEFT, _PLACE_RIGHT = range(3)
# Neighbours bisect alike, so most steps stay in the cache.
_STEP_BYTES = 4


def _rule(left: Array, left_pointers: Array, right: Array, right_pointers: Array) -> Outline:
    """Takes the `indices` and `indptr` of two matrices whose rows are sorted, without duplicates.

    All have one dtype, and neither matrix is empty. Gives those of the union, and for each of its
    entries the position in the left matrix and in the right, or -1. A device waits.
    """
    if left_pointers.shape != right_pointers.shape or left_pointers.size < 2:
        raise ValueError("indptr does not fit the shape of its matrix")
    unknown = Result(None, left.dtype)
    return Outline((unknown, Result(left_pointers.shape, left.dtype), unknown, unknown))


def _on_host(
    left: NDArray[Any],
    left_pointers: NDArray[Any],
    right: NDArray[Any],
    right_pointers: NDArray[Any],
) -> Any:
    sides = (left, left_pointers), (right, right_pointers)
    rows = np.concatenate(
        [ends[1:].searchsorted(np.arange(it.size), "right") for it, ends in sides]
    )
    columns = np.concatenate([left, right])
    width = max(int(columns.max()), 0) + 1
    if width * left_pointers.size < 2**63:
        order = (rows * width + columns).argsort(kind="stable")
    else:
        order = np.lexsort((columns, rows))
    rows, columns = rows[order], columns[order]
    is_new = np.ones(order.size + 1, bool)
    is_new[1:-1] = (rows[1:] != rows[:-1]) | (columns[1:] != columns[:-1])
    firsts, lasts = order[is_new[:-1]], order[is_new[1:]]
    return (
        columns[is_new[:-1]],
        rows[is_new[:-1]].searchsorted(np.arange(left_pointers.size)),
        np.where(firsts < left.size, firsts, -1),
        np.maximum(lasts - left.size, -1),
    )


def _on_device(
    left: Array, left_pointers: Array, right: Array, right_pointers: Array
) -> tuple[Array, Array, Array, Array]:
    dtype, rows = left.dtype, left_pointers.size - 1
    sides = [
        tuple(map(_views.contiguous, it)) for it in ((left, left_pointers), (right, right_pointers))
    ]

    def launch(stage: int, before: Array, **outputs: Array) -> None:
        (own, own_pointers), (other, other_pointers) = sides[:: 1 if stage == _PLACE_LEFT else -1]
        work = Work(_STEP_BYTES * own.size * (rows * other.size).bit_length(), "bytes")
        long_shader("sparse/union.comp", work, PLACE=dtype).launch(
            workgroups_for(own.size),
            own=own,
            own_pointers=own_pointers,
            other=other,
            other_pointers=other_pointers,
            before=before,
            own_count=own.size,
            other_count=other.size,
            rows=rows,
            total=outputs["indices"].size if "indices" in outputs else 0,
            stage=stage,
            **dict.fromkeys(("marks", "indices", "in_left", "in_right")) | outputs,
        )

    marks = _views.allocate(left, (right.size + 1,), dtype)
    launch(_MARK, right_pointers, marks=marks)
    before = scan("add", marks, 0, dtype)
    total = left.size + int(before[-1])
    outputs = {
        it: _views.allocate(left, (total,), dtype) for it in ("indices", "in_left", "in_right")
    }
    launch(_PLACE_LEFT, before, **outputs)
    if total > left.size:
        launch(_PLACE_RIGHT, before, **outputs)
    inside = OPERATIONS["minimum"](OPERATIONS["maximum"](right_pointers, 0), right.size)
    pointers = _native.convert(left_pointers + gather(before, (inside,), 0), dtype)
    return outputs["indices"], pointers, outputs["in_left"], outputs["in_right"]


union = primitive("union", _rule, host=_on_host, device=_on_device)
