"""Adds a vector to an orthonormal basis, by up to three passes of classical Gram-Schmidt.

The first pass takes only the last two rows, which hold most of the vector if the operator is nearly
Hermitian. A later pass is enough if it leaves over half of the squared norm (Daniel, Gragg, Kaufman
and Stewart, 1976), and the norm then follows from Pythagoras's theorem. The device decides, so the
host launches every pass. A vector for which none is enough lies in the span, and becomes zero.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly._compiler.shader import shader
from grilly._native import Array
from grilly._ops.krylov.parts import IN_FLIGHT, STEP_ELEMENTS, split
from grilly._ops.primitive import Outline, primitive
from grilly._runtime import _views
from grilly._runtime._counts import ceiling_divide

PASSES = 3
PROGRESS_HEAD = 2  # see shaders/krylov/progress.glsl
_MOST_PARTS = 512
_SUMMED_BYTES = 64  # by an invocation


def _skipped(count: int, turn: int) -> int:
    return max(count - 2, 0) if turn == 0 else 0


def _rule(
    basis: Array,
    column: Array,
    progress: Array,
    count: int,
    turn: int,
    vector: Array | None,
    weighted: Array | None,
) -> Outline:
    """One pass, which leaves `vector` in row `count`, or without one refines that row.

    `column` gathers the `count` coefficients, and then the norm. `progress` is scratch for
    `PROGRESS_HEAD + count` elements. `weighted` is the vector times the matrix of the inner
    product, if there is one. All are contiguous, and of one dtype.
    """
    return Outline(None, basis.shape[1], [basis, column, progress])


def _on_host(
    basis: NDArray[Any],
    column: NDArray[Any],
    progress: NDArray[Any],
    count: int,
    turn: int,
    vector: Any,
    weighted: Any,
) -> None:
    if turn > 0 and progress[0] != 0:
        return
    vector = basis[count] if vector is None else vector
    weighted = vector if weighted is None else weighted
    skipped = _skipped(count, turn)
    rows = basis[skipped:count]
    with np.errstate(all="ignore"):
        coefficients = (rows @ weighted.conj()).conj()
        whole, removed = np.vdot(vector, weighted).real, np.vdot(coefficients, coefficients).real
        is_enough = turn > 0 and whole > 2 * removed
        is_last = is_enough or turn == PASSES - 1
        norm = np.sqrt(whole - removed) if is_enough else (whole + removed) * 0
        basis[count] = (vector - coefficients @ rows) * (
            1 / norm if is_enough else int(not is_last)
        )
        if turn == 0:
            column[:count] = 0
        column[skipped:count] += coefficients
    column[count], progress[0] = norm, turn if is_last else 0


def _on_device(
    basis: Array,
    column: Array,
    progress: Array,
    count: int,
    turn: int,
    vector: Array | None,
    weighted: Array | None,
) -> None:
    dtype, extent, skipped = basis.dtype, basis.shape[1], _skipped(count, turn)
    vector = basis[count] if vector is None else vector
    sums, sizes = min(_SUMMED_BYTES // dtype.itemsize, 8), split(extent, _MOST_PARTS)
    blocks, parts = ceiling_divide(count - skipped + 1, sums), sizes["parts"]
    partials = _views.allocate(basis, (blocks * sums, parts), dtype)
    shared: dict[str, Any] = {"progress": progress, "rows": count - skipped, "pass": turn}
    operands = shared | {"basis": basis[skipped : count + 1], "vector": vector}
    shader("krylov/project.comp", T=dtype, SUMS=sums).launch(
        blocks * parts,
        weighted=vector if weighted is None else weighted,
        partials=partials,
        blocks=blocks,
        **operands,
        **sizes,
    )
    shader("krylov/coefficients.comp", T=dtype, SUMS=sums, LAST_PASS=PASSES - 1).launch(
        1, partials=partials, column=column, skipped=skipped, parts=parts, **shared
    )
    shader("krylov/subtract.comp", T=dtype, IN_FLIGHT=IN_FLIGHT).launch(
        ceiling_divide(extent, STEP_ELEMENTS), result=basis[count], extent=extent, **operands
    )


orthogonalise = primitive("orthogonalise", _rule, host=_on_host, device=_on_device)
