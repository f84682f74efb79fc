"""Attention from matrix products, a block of queries at a time, in memory linear in the length."""

import math
from collections.abc import Iterator

from grilly import _native
from grilly._native import Array
from grilly._ops.creation import counting
from grilly._ops.layers import steps
from grilly._ops.layers.attention_kernels import Problem, drop_threshold, keep_scale
from grilly._ops.product.product import product
from grilly._ops.reduce import reduce
from grilly._runtime import _dtypes, _views

_BLOCK_SCORES = 1 << 22
_FEWEST_QUERIES = 32


def _scramble(bits: Array) -> Array:
    bits = (bits ^ bits >> 16) * 0x85EBCA6B
    bits = (bits ^ bits >> 13) * 0xC2B2AE35
    return bits ^ bits >> 16


def kept(seed: Array, query_numbers: Array, keys: int, dropout: float) -> Array:
    """The choices of shaders/nn/attention/scores.glsl, with the keys as a new last axis."""
    low, high = (steps.cast(word, _dtypes.uint32) for word in (seed, seed >> 32))
    streams = _scramble(_scramble(steps.cast(query_numbers, _dtypes.uint32) ^ low) + high)
    columns = steps.cast(counting(keys, seed.device), _dtypes.uint32) * 0x9E3779B9
    return _scramble(streams[..., None] ^ columns) >= drop_threshold(dropout)


def _by_key_head(x: Array, problem: Problem) -> Array:
    """The rows of all the query heads that share a key head, as one matrix."""
    batches, heads, rows, columns = x.shape
    key_heads = problem.key.shape[1]
    return _views.reshaped(x, (batches, key_heads, heads // max(key_heads, 1) * rows, columns))


def _times(x: Array, shared: Array, problem: Problem) -> Array:
    return _views.reshaped(
        product(_by_key_head(x, problem), shared), (*x.shape[:3], shared.shape[3])
    )


def _summed_over_queries(x: Array, y: Array, problem: Problem) -> Array:
    return product(_views.transposed(_by_key_head(x, problem)), _by_key_head(y, problem))


def _shift_for(maximum: Array) -> Array:
    return steps.where(maximum == -math.inf, 0.0, maximum)


def _blocks(problem: Problem) -> Iterator[tuple[slice, Array, Array | float]]:
    """For each block of queries: its rows, its scores and its dropout factors."""
    if 0 in problem.scores_shape:
        return
    batches, heads, queries, keys = problem.scores_shape
    device, mask = problem.query.device, problem.mask
    transposed = _views.transposed(steps.widened(problem.key))
    step = max(_BLOCK_SCORES // (batches * heads * keys), _FEWEST_QUERIES)
    for first in range(0, queries, step):
        rows = slice(first, min(first + step, queries))
        scores = _times(
            steps.widened(problem.query[:, :, rows]) * problem.scale, transposed, problem
        )
        if mask is not None:
            part = _views.broadcast(mask, problem.scores_shape)[:, :, rows]
            is_boolean = mask.dtype == _dtypes.bool_
            scores = (
                steps.where(part, scores, -math.inf)
                if is_boolean
                else scores + steps.cast(part, scores.dtype)
            )
        positions = counting(rows.stop - first, device) + first
        if problem.causal:
            scores = steps.where(counting(keys, device) <= positions[:, None], scores, -math.inf)
        factors: Array | float = 1.0
        if problem.seed is not None:
            heads_before = _views.reshaped(counting(batches * heads, device), (batches, heads, 1))
            keeps = kept(problem.seed, heads_before * queries + positions, keys, problem.dropout)
            factors = steps.cast(keeps, scores.dtype) * keep_scale(problem.dropout)
        yield rows, scores, factors


def forward(problem: Problem) -> tuple[Array, Array]:
    query, value = problem.query, steps.widened(problem.value)
    output = _native.full(query.device._context, problem.output_shape, query.dtype, 0)
    statistics = steps.filled(query, (*query.shape[:3], 2), 0)
    for rows, scores, factors in _blocks(problem):
        maximum = reduce("maximum", scores, (3,), True, scores.dtype)
        terms = steps.exp(scores - _shift_for(maximum))
        total = steps.total(terms, 3, keepdims=True)
        total = steps.where(total == 0, 1.0, total)
        output[:, :, rows] = _times(terms * factors, value, problem) / total
        statistics[:, :, rows, :1], statistics[:, :, rows, 1:] = maximum, steps.log(total)
    return output, statistics


def backward(
    problem: Problem, gradient: Array, output: Array, statistics: Array, for_scores: bool
) -> tuple[Array, Array, Array, Array | None]:
    query, key, value, gradient = map(steps.widened, (*problem[:3], gradient))
    of_query, of_key, of_value = (steps.filled(x, x.shape, 0) for x in (query, key, value))
    of_scores = steps.filled(query, problem.scores_shape, 0) if for_scores else None
    deltas = steps.total(gradient * output, 3, keepdims=True)
    for rows, scores, factors in _blocks(problem):
        saved, incoming = statistics[:, :, rows], gradient[:, :, rows]
        weights = steps.exp(scores - _shift_for(saved[..., :1]) - saved[..., 1:])
        block = weights * (
            _times(incoming, _views.transposed(value), problem) * factors - deltas[:, :, rows]
        )
        of_query[:, :, rows] = _times(block, key, problem) * problem.scale
        scaled = query[:, :, rows] * problem.scale
        of_key += _summed_over_queries(block, scaled, problem)
        of_value += _summed_over_queries(weights * factors, incoming, problem)
        if of_scores is not None:
            of_scores[:, :, rows] = block
    return of_query, of_key, of_value, of_scores
