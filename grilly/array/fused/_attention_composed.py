"""Attention from matrix products, for the host and float64. Queries are taken in blocks, so that
memory stays linear in the length.
"""

from collections.abc import Iterator

import numpy as np

from grilly._native import Array
from grilly._ops.layers.attention import Problem, drop_threshold, keep_scale
from grilly._runtime import _dtypes, _views
from grilly.array._common._conversion import cast
from grilly.array._creation._filled import zeros, zeros_like
from grilly.array._creation._ranges import arange
from grilly.array._manipulation._joining import concat
from grilly.array._manipulation._shapes import reshape
from grilly.array._math import _extrema, _sums
from grilly.array._sorting._searching import where
from grilly.array._ufuncs._catalogue import exp, log
from grilly.array.fused._operand_checks import widened

_BLOCK_SCORES = 1 << 22
_FEWEST_QUERIES = 32


def _scramble(bits: Array) -> Array:
    bits = (bits ^ bits >> 16) * 0x85EBCA6B
    bits = (bits ^ bits >> 13) * 0xC2B2AE35
    return bits ^ bits >> 16


def kept(seed: Array, query_numbers: Array, keys: int, dropout: float) -> Array:
    """The choices of shaders/nn/attention/scores.glsl, with the keys as a new last axis."""
    low, high = (cast(word, _dtypes.uint32) for word in (seed, seed >> 32))
    streams = _scramble(_scramble(cast(query_numbers, _dtypes.uint32) ^ low) + high)
    columns = arange(keys, dtype=_dtypes.uint32, device=seed.device) * 0x9E3779B9
    return _scramble(streams[..., None] ^ columns) >= drop_threshold(dropout)


def _by_key_head(x: Array, problem: Problem) -> Array:
    """The rows of all the query heads that share a key head, as one matrix."""
    batches, heads, rows, columns = x.shape
    key_heads = problem.key.shape[1]
    return reshape(x, (batches, key_heads, heads // max(key_heads, 1) * rows, columns))


def _times(x: Array, shared: Array, problem: Problem) -> Array:
    return reshape(_by_key_head(x, problem) @ shared, (*x.shape[:3], shared.shape[3]))


def _shift_for(maximum: Array) -> Array:
    return where(maximum == -np.inf, 0.0, maximum)


def _blocks(problem: Problem) -> Iterator[tuple[slice, Array, Array | float]]:
    """For each block of queries: its rows, its scores and its dropout factors."""
    batches, heads, queries, keys = problem.scores_shape
    device, mask = problem.query.device, problem.mask
    transposed = widened(problem.key).mT
    step = max(_BLOCK_SCORES // (batches * heads * keys), _FEWEST_QUERIES)
    for first in range(0, queries, step):
        rows = slice(first, min(first + step, queries))
        scores = _times(widened(problem.query[:, :, rows]) * problem.scale, transposed, problem)
        if mask is not None:
            part = _views.broadcast(mask, problem.scores_shape)[:, :, rows]
            is_boolean = mask.dtype == _dtypes.bool_
            scores = (
                where(part, scores, -np.inf) if is_boolean else scores + cast(part, scores.dtype)
            )
        positions = arange(rows.start, rows.stop, device=device)
        if problem.causal:
            scores = where(arange(keys, device=device) <= positions[:, None], scores, -np.inf)
        factors: Array | float = 1.0
        if problem.seed is not None:
            heads_before = reshape(arange(batches * heads, device=device), (batches, heads, 1))
            keeps = kept(problem.seed, heads_before * queries + positions, keys, problem.dropout)
            factors = cast(keeps, scores.dtype) * keep_scale(problem.dropout)
        yield rows, scores, factors


def _is_empty(problem: Problem) -> bool:
    return 0 in problem.scores_shape


def forward(problem: Problem) -> tuple[Array, Array]:
    query, value = problem.query, widened(problem.value)
    output = zeros(problem.output_shape, dtype=query.dtype, device=query.device)
    statistics = zeros((*query.shape[:3], 2), dtype=value.dtype, device=query.device)
    for rows, scores, factors in () if _is_empty(problem) else _blocks(problem):
        maximum = _extrema.max(scores, axis=3, keepdims=True)
        terms = exp(scores - _shift_for(maximum))
        total = _sums.sum(terms, axis=3, keepdims=True)
        total = where(total == 0, 1.0, total)
        output[:, :, rows] = _times(terms * factors, value, problem) / total
        statistics[:, :, rows] = concat([maximum, log(total)], axis=3)
    return output, statistics


def backward(
    problem: Problem, gradient: Array, output: Array, statistics: Array, for_scores: bool
) -> tuple[Array, Array, Array, Array | None]:
    query, key, value, gradient = map(widened, (*problem[:3], gradient))
    of_query, of_key, of_value = (zeros_like(x) for x in (query, key, value))
    of_scores = (
        zeros(problem.scores_shape, dtype=query.dtype, device=query.device) if for_scores else None
    )
    deltas = _sums.sum(gradient * output, axis=3, keepdims=True)
    for rows, scores, factors in () if _is_empty(problem) else _blocks(problem):
        saved, incoming = statistics[:, :, rows], gradient[:, :, rows]
        weights = exp(scores - _shift_for(saved[..., :1]) - saved[..., 1:])
        block = weights * (_times(incoming, value.mT, problem) * factors - deltas[:, :, rows])
        of_query[:, :, rows] = _times(block, key, problem) * problem.scale
        scaled = query[:, :, rows] * problem.scale
        of_key += _by_key_head(block, problem).mT @ _by_key_head(scaled, problem)
        of_value += _by_key_head(weights * factors, problem).mT @ _by_key_head(incoming, problem)
        if of_scores is not None:
            of_scores[:, :, rows] = block
    dtype = problem.query.dtype
    return cast(of_query, dtype), cast(of_key, dtype), cast(of_value, dtype), of_scores
