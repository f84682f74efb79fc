"""Matrix products, with and without cooperative matrices, and factorisations."""

from collections.abc import Callable
from typing import Any

import grilly
from grilly._cli._doctor.report.checks.agreement import overall
from grilly._cli._doctor.report.checks.check import COMPLEX, FLOATS, WIDE_FLOATS, Data, check
from grilly._ops.product.halves import halves_gain
from grilly._ops.product.residue_plan import residues_gain


@check("product", [*FLOATS, *COMPLEX, "int32", "int8"], overall(32), portable=True)
def ragged_tiles(xp: Any, data: Data) -> Any:
    return data.spread(131, 203) @ data.spread(203, 149)


@check("product", FLOATS, overall(32))
def large_and_transposed(xp: Any, data: Data) -> Any:
    return data.spread(1024, 512) @ data.spread(1024, 512).T


@check("product", ["float16", "float32"], overall(32))
def batches_and_vectors(xp: Any, data: Data) -> Any:
    batches = data.spread(6, 96, 64).mT @ data.spread(6, 96, 80)
    return batches, data.spread(301, 999) @ data.spread(999)


def _smallest_that(gains: Callable[..., bool], data: Data) -> tuple[Any, Any]:
    """The smallest matrices for which a way to multiply is chosen on this device, if it is."""
    device = grilly.default_device()
    sides = (side for side in (256, 512, 1024, 2048) if gains(device, (side, side), side))
    side = 256 if device.kind == "host" else next(sides, 256)
    return data.spread(side, side), data.spread(side, side)


@check("product", ["float64"], overall(32), portable=True)
def from_bytes_where_quicker(xp: Any, data: Data) -> Any:
    return xp.matmul(*_smallest_that(residues_gain, data))


@check("product", ["float32"], overall(512), needs="cooperative_matrix")
def from_float16_where_quicker(xp: Any, data: Data) -> Any:
    a, b = _smallest_that(halves_gain, data)
    grilly.set_float32_matmul_precision("high")
    try:
        return a @ b
    finally:
        grilly.set_float32_matmul_precision("highest")


def _well_conditioned(xp: Any, data: Data, side: int) -> Any:
    """Hermitian and positive definite. It is made of sums, so it has the same bits everywhere."""
    noise = data.whole(9, side, side) - 4
    return noise + noise.T + data.given(xp.eye(side) * 16 * side**0.5 // 1)


@check("linalg", ["float32", "float64", "complex64"], overall(256), portable=True)
def solve(xp: Any, data: Data) -> Any:
    """The rows are reversed, so that pivots are exchanged."""
    small, large = (_well_conditioned(xp, data, side)[::-1] for side in (13, 300))
    return xp.linalg.solve(large, data.spread(300, 3)), xp.linalg.inv(small), xp.linalg.det(small)


@check("linalg", WIDE_FLOATS, overall(256))
def cholesky(xp: Any, data: Data) -> Any:
    return xp.linalg.cholesky(_well_conditioned(xp, data, 150))


@check("linalg", WIDE_FLOATS, overall(256))
def qr(xp: Any, data: Data) -> Any:
    factors = [xp.linalg.qr(data.spread(*shape)) for shape in ((150, 70), (9, 7))]
    return [part for q, r in factors for part in (q @ r, xp.abs(r))]


@check("linalg", WIDE_FLOATS, overall(512))
def eigh(xp: Any, data: Data) -> Any:
    pairs = [xp.linalg.eigh(_well_conditioned(xp, data, side)) for side in (70, 9)]
    return [part for values, q in pairs for part in (values, (q * values) @ q.T)]


@check("linalg", WIDE_FLOATS, overall(512))
def svd(xp: Any, data: Data) -> Any:
    triples = [xp.linalg.svd(data.spread(side, side)) for side in (70, 9)]
    return [part for u, values, vh in triples for part in (values, (u * values) @ vh)]
