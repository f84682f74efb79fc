"""Exhaustive similarity search."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import grilly
import grilly.array as xp
from grilly.array import fused
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor, is_grad_enabled, namespace as ops
from grilly_nn.vsa._operands import divided, positive, read, unit, widened
from grilly_nn.vsa._selection import first_in_order, merged

_METRICS = ("euclidean", "cosine", "dot", "hamming")
# A search holds this many distances, and this many elements of converted vectors, at a time.
_BLOCK_DISTANCES = 1 << 24
_BLOCK_ELEMENTS = 1 << 26
_BLOCK_QUERIES = 4096
# A block's width is a multiple of this, so that tiles are full and rows aligned.
_COLUMN_STEP = 256
_CENTRE_SAMPLES = 9


class Neighbours(NamedTuple):
    """For each query, the int64 rows of the nearest items and their distances, nearest first."""

    indices: Any
    distances: Any


def _checked(name: str, queries: Tensor, items: Tensor, metric: str) -> Tensor:
    """The queries as a matrix, in the dtype in which distances are computed."""
    if metric not in _METRICS:
        raise ValueError(f"{name}: metric must be one of {', '.join(_METRICS)}, not {metric!r}")
    if items.ndim != 2 or queries.shape[-1:] != items.shape[1:] or items.shape[1] == 0:
        raise ValueError(
            f"{name}: needs queries (..., D) and items (N, D) with D > 0,"
            f" not {queries.shape} and {items.shape}"
        )
    for x in (queries, items):
        if x.is_complex() or (x.dtype == xp.uint32) != (metric == "hamming"):
            raise TypeError(
                f"{name}: 'hamming' takes packed uint32 words and the other metrics real vectors,"
                f" but {metric!r} got {x.dtype}"
            )
    rows: Tensor = ops.reshape(queries, (-1, items.shape[1]))
    if metric == "hamming":
        return rows
    return as_tensor(rows, xp.result_type(widened(rows[:0]).dtype, widened(items[:0]).dtype))


def _centre(items: Tensor) -> Tensor:
    """A point amid the items, so that their squared lengths cancel few digits of a distance.

    It is a median of a few: an outlier does not move it, and integer data stays exact.
    """
    sample = items.array[:: len(items) // _CENTRE_SAMPLES + 1]
    if len(sample) == 0:
        return Tensor(xp.zeros(items.shape[1], dtype=items.dtype, device=sample.device))
    median = xp.sort(sample, axis=0)[len(sample) // 2]
    return Tensor(xp.where(xp.isfinite(median), median, xp.zeros_like(median)))


def _measure(queries: Tensor, items: Tensor, metric: str) -> Callable[[Tensor], Tensor]:
    """The function that gives the distances from the queries to a block of the items."""
    if metric == "hamming":
        return lambda block: Tensor(fused.hamming_distances(queries.array, block.array))
    if metric == "euclidean":
        centre = as_tensor(_centre(items), queries.dtype)
        queries = queries - centre
        query_squares = ops.sum(queries * queries, axis=1, keepdims=True)
    elif metric == "cosine":
        queries = unit(queries)

    def distances(block: Tensor) -> Any:
        block = as_tensor(block, queries.dtype)
        if metric == "euclidean":
            block = block - centre
        products = ops.matmul(queries, block.T)
        if metric == "dot":
            return -products
        if metric == "cosine":
            return 1 - divided(products, ops.linalg.vector_norm(block, axis=1))
        squares = query_squares + ops.sum(block * block, axis=1) - 2 * products
        # The root has no derivative at zero, and rounding can make a square negative.
        coincide = squares <= 0
        return ops.where(coincide, 0, ops.sqrt(ops.where(coincide, 1, squares)))

    return distances


def _directly(queries: Tensor, items: Tensor, metric: str) -> Any:
    """Distances from each query (Q, D) to its own items (Q, k, D)."""
    queries, items = queries[:, None], as_tensor(items, queries.dtype)
    if metric == "euclidean":
        return ops.linalg.vector_norm(queries - items, axis=-1)
    if metric == "cosine":
        return 1 - ops.sum(unit(queries) * unit(items), axis=-1)
    return -ops.sum(queries * items, axis=-1)


def _measured_again(
    queries: Tensor, items: Tensor, found: xp.ndarray, metric: str
) -> tuple[xp.ndarray, Tensor]:
    """The rows that were found and their distances, differentiable and free of cancellation."""
    found = xp.sort(found, axis=1)
    step = max(_BLOCK_ELEMENTS // (found.shape[1] * items.shape[1]), 1)
    parts = []
    for start in range(0, len(found), step):
        rows = slice(start, start + step)
        parts.append(_directly(queries[rows], items[Tensor(found[rows])], metric))
        grilly.evaluate(parts[-1].array)
    distances = ops.concat(parts)
    order = first_in_order(distances.array, found.shape[1])
    return xp.take_along_axis(found, order, axis=1), ops.take_along_axis(distances, Tensor(order))


def _search(queries: Tensor, items: Tensor, k: int, metric: str) -> tuple[xp.ndarray, Tensor]:
    constant_items = items.detach()
    distances_to = _measure(queries.detach(), constant_items, metric)
    columns = min(_BLOCK_DISTANCES // len(queries), _BLOCK_ELEMENTS // items.shape[1])
    columns = columns - columns % _COLUMN_STEP or max(columns, 1)
    best = None
    for start in range(0, len(items), columns):
        best = merged(best, distances_to(constant_items[start : start + columns]).array, start, k)
    assert best is not None
    needs_gradient = is_grad_enabled() and (queries.requires_grad or items.requires_grad)
    if metric == "euclidean" or needs_gradient:
        return _measured_again(queries, items, best[0], metric)
    return best[0], Tensor(best[1])


def distances(queries: Any, items: Any, metric: str = "euclidean") -> Any:
    """All distances (..., N) from queries (..., D) to items (N, D). Nothing waits.

    `metric` is "euclidean", "cosine" (1 - cosine), "dot" (the negated product) or "hamming" (the
    int32 number of differing bits in packed vectors). Euclidean distances come from a matrix
    product: those far smaller than the spread of the items keep only half of their digits.

    >>> distances([[0.0, 0.0]], [[3.0, 4.0], [0.0, 1.0]]).tolist()
    [[5.0, 1.0]]
    """
    (queries, items), back = read(queries, items)
    found = _measure(_checked("distances", queries, items, metric), items, metric)(items)
    return back(ops.reshape(found, (*queries.shape[:-1], len(items))))


def nearest(queries: Any, items: Any, k: int = 1, metric: str = "euclidean") -> Neighbours:
    """The indices and distances (..., k) of the items (N, D) nearest to each query (..., D).

    The metrics are those of `distances`, but only a block of them is held at a time. Of equal
    distances the lower index comes first, and NaN ranks as infinity. Nothing waits.

    >>> nearest([0.0, 0.0], [[3.0, 4.0], [0.0, 1.0], [9.0, 9.0]], k=2).indices.tolist()
    [1, 0]
    """
    (queries, items), back = read(queries, items)
    rows = _checked("nearest", queries, items, metric)
    if positive("nearest", "k", k) > len(items):
        raise ValueError(f"nearest: k is {k}, but there are only {len(items)} items")
    shape = (*queries.shape[:-1], int(k))
    if math.prod(shape) == 0:
        nothing = ops.reshape(_measure(rows, items, metric)(items[:k]), shape)
        return Neighbours(back(ops.zeros_like(nothing, dtype=xp.int64)), back(nothing))
    parts = [
        _search(rows[start : start + _BLOCK_QUERIES], items, int(k), metric)
        for start in range(0, len(rows), _BLOCK_QUERIES)
    ]
    indices = Tensor(xp.concat([part[0] for part in parts]))
    values = ops.concat([part[1] for part in parts])
    return Neighbours(back(ops.reshape(indices, shape)), back(ops.reshape(values, shape)))
