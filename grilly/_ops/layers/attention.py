"""Softmax attention and its gradients, without the matrix of scores.

Primitives give C order, so these give their results with the axes as they are to lie in memory.
"""

import math
from typing import Any

from grilly._native import Array
from grilly._ops.layers import attention_composed as composed, attention_kernels as kernels, steps
from grilly._ops.layers.attention_kernels import Problem, axes_in_memory, by_heads
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes, _views

# BLAS does this many multiplications in the time of one elementwise addition, roughly.
_PRODUCTS_PER_ELEMENT = 8


def _count_steps(problem: Problem) -> int:
    widths = problem.key.shape[3] + problem.value.shape[3]
    return math.prod(problem.scores_shape) * widths // _PRODUCTS_PER_ELEMENT


def _stored_like(model: Array, shape: tuple[int, ...]) -> Result:
    return Result([shape[axis] for axis in axes_in_memory(model)], model.dtype)


def _as_stored(result: Array, model: Array) -> Array:
    return _views.permuted(result, axes_in_memory(model))


def _forward_rule(problem: Problem) -> Outline:
    """The output, and for each query its largest score and the log of its shifted sum."""
    query = problem.query
    statistics = Result((*query.shape[:3], 2), _dtypes.computing_dtype(query.dtype))
    return Outline((_stored_like(query, problem.output_shape), statistics), _count_steps(problem))


def _forward_composed(problem: Problem) -> tuple[Array, Array]:
    output, statistics = composed.forward(problem)
    return _as_stored(output, problem.query), statistics


def _forward_on_device(problem: Problem) -> tuple[Array, Array]:
    if not steps.have_shaders(*problem[:3]):
        return _forward_composed(problem)
    output, statistics = kernels.forward(problem)
    return _as_stored(output, problem.query), statistics


_forward = primitive(
    "attention", _forward_rule, device=_forward_on_device, composed=_forward_composed
)


def forward(problem: Problem) -> tuple[Array, Array]:
    output, statistics = _forward(problem)
    return by_heads(output, problem.query), statistics


def _backward_rule(
    problem: Problem, gradient: Array, output: Array, statistics: Array, for_scores: bool
) -> Outline:
    """The gradients of the query, key and value and, if asked, of every score."""
    of_scores = Result(problem.scores_shape, statistics.dtype) if for_scores else None
    results = (*[_stored_like(x, x.shape) for x in problem[:3]], of_scores)
    return Outline(results, _count_steps(problem))


def _backward_composed(
    problem: Problem, gradient: Array, output: Array, statistics: Array, for_scores: bool
) -> tuple[Any, ...]:
    found = composed.backward(problem, gradient, output, statistics, for_scores)
    return *map(_as_stored, found[:3], problem[:3]), found[3]


def _backward_on_device(
    problem: Problem, gradient: Array, output: Array, statistics: Array, for_scores: bool
) -> tuple[Any, ...]:
    if not steps.have_shaders(*problem[:3]):
        return _backward_composed(problem, gradient, output, statistics, for_scores)
    found = kernels.backward(problem, gradient, output, statistics, for_scores)
    return *map(_as_stored, found[:3], problem[:3]), found[3]


_backward = primitive(
    "attention_backward", _backward_rule, device=_backward_on_device, composed=_backward_composed
)


def backward(
    problem: Problem, gradient: Array, output: Array, statistics: Array, for_scores: bool
) -> tuple[Array, Array, Array, Array | None]:
    found = _backward(problem, gradient, output, statistics, for_scores)
    of_query, of_key, of_value = map(by_heads, found[:3], problem[:3])
    return of_query, of_key, of_value, found[3]
