"""Rows of a table by their indices, alone or in bags, and the table's gradient."""

from typing import Any

import grilly.array as xp
from grilly_nn.torch_device._dtypes import Declined, cast, widened
from grilly_nn.torch_device._table.defining import defines
from grilly_nn.torch_device._table.indexing import from_start

_SUM, _MEAN, _MAXIMUM = range(3)


@defines("embedding")
def _embedding(table: Any, indices: Any, *_: Any) -> Any:
    if table.ndim != 2:
        raise ValueError(f"the weight must be a matrix, not of shape {table.shape}")
    rows = xp.take(table, from_start(indices.reshape(-1), len(table)), axis=0)
    return rows.reshape(*indices.shape, table.shape[1])


@defines("embedding_dense_backward")
def _table_gradient(g: Any, indices: Any, rows: int, padding: int, by_frequency: bool) -> Any:
    terms, indices = widened(g).reshape(indices.size, g.shape[-1]), indices.reshape(-1)
    if padding >= 0:
        terms = xp.where(indices[:, None] == padding, 0, terms)
    sums = xp.zeros((rows, g.shape[-1]), dtype=terms.dtype)
    xp.add.at(sums, indices, terms)
    if by_frequency:
        counts = xp.zeros(rows, dtype=xp.int32)
        xp.add.at(counts, indices, 1)
        sums = sums / cast(xp.maximum(counts, 1), sums.dtype)[:, None]
    return cast(sums, g.dtype)


@defines("embedding_renorm_")
def _limit_norms(table: Any, indices: Any, most: float, order: float) -> None:
    rows = widened(table[indices])
    norms = xp.linalg.vector_norm(rows, axis=-1, keepdims=True, ord=order)
    table[indices] = xp.where(norms > most, rows * (most / (norms + 1e-7)), rows)


@defines("_embedding_bag _embedding_bag_forward_only")
def _bags(table: Any, indices: Any, starts: Any, _: bool, mode: int, *rest: Any) -> Any:
    """The bags, each index's bag, each bag's size, and the index of each maximum."""
    _, weights, has_end, padding = rest
    count, places = len(starts) - has_end, xp.arange(len(indices), dtype=starts.dtype)
    if count < 1 or indices.size == 0:
        raise Declined("no bags")
    bags = cast(xp.searchsorted(starts[:count], places, side="right") - 1, indices.dtype)
    counted = (indices != padding) & (places < (starts[-1] if has_end else len(indices)))
    sizes = xp.zeros(count, dtype=indices.dtype)
    xp.add.at(sizes, bags, cast(counted, sizes.dtype))
    rows = widened(_embedding(table, indices))
    totals = xp.full((count, table.shape[1]), -xp.inf if mode == _MAXIMUM else 0, dtype=rows.dtype)
    if mode != _MAXIMUM:
        rows = rows if weights is None else rows * weights[:, None]
        xp.add.at(totals, bags, xp.where(counted[:, None], rows, 0))
        totals = (
            totals / cast(xp.maximum(sizes, 1), rows.dtype)[:, None] if mode == _MEAN else totals
        )
        return cast(totals, table.dtype), bags, sizes, sizes
    xp.maximum.at(totals, bags, xp.where(counted[:, None], rows, -xp.inf))
    firsts = xp.full(totals.shape, len(indices) - 1, dtype=places.dtype)
    is_best = counted[:, None] & (rows == totals[bags])
    xp.minimum.at(firsts, bags, xp.where(is_best, places[:, None], len(indices) - 1))
    return cast(xp.where(sizes[:, None] > 0, totals, 0), table.dtype), bags, sizes, indices[firsts]


@defines("_embedding_bag_backward")
def _bags_gradient(g: Any, indices: Any, starts: Any, bags: Any, sizes: Any, *rest: Any) -> Any:
    winners, rows, by_frequency, mode, sparse, weights, padding = rest
    if sparse or by_frequency or bags.size == 0:
        raise Declined("a sparse or scaled gradient")
    if mode == _MAXIMUM:
        sums = xp.zeros((rows, g.shape[1]), dtype=g.dtype)
        xp.add.at(sums, (winners, xp.arange(g.shape[1])), xp.where(sizes[:, None] > 0, g, 0))
        return sums
    terms = widened(g)
    terms = terms / cast(xp.maximum(sizes, 1), terms.dtype)[:, None] if mode == _MEAN else terms
    terms = terms[bags] if weights is None else terms[bags] * weights[:, None]
    if len(starts) > len(g):
        terms = xp.where(xp.arange(len(indices))[:, None] < starts[-1], terms, 0)
    return cast(_table_gradient(terms, indices, rows, padding, False), g.dtype)


@defines("_embedding_bag_per_sample_weights_backward")
def _weights_gradient(g: Any, table: Any, indices: Any, _: Any, bags: Any, *rest: Any) -> Any:
    if bags.size == 0:
        raise Declined("no bags")
    return xp.where(indices == rest[-1], 0, xp.sum(g[bags] * table[indices], axis=1))
