"""Softmax attention in memory that is linear in the length."""

import math

from grilly._native import Array
from grilly._ops.layers import attention as primitives
from grilly._ops.layers.attention_composed import kept
from grilly._ops.layers.attention_kernels import Problem
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import ShapeLike, integers_of
from grilly.array._common._conversion import cast
from grilly.array._common._function import Operand, planned
from grilly.array._creation._ranges import arange
from grilly.array._manipulation._shapes import reshape
from grilly.array._math import _sums
from grilly.array.fused._operands import (
    check_floats,
    check_shapes,
)


def _checked_seed(name: str, dropout: float, seed: Array | None) -> Array:
    if not 0 <= dropout <= 1:
        raise ValueError(f"{name}: dropout must be between 0 and 1, not {dropout}")
    if seed is None or seed.size != 1 or seed.dtype not in (_dtypes.int64, _dtypes.uint64):
        raise ValueError(f"{name}: dropout needs a seed, an array of one 64-bit integer")
    return _views.reshaped(seed, ())


def _check_operands(name: str, query: Array, key: Array, value: Array) -> None:
    check_floats(name, query=query, key=key, value=value)
    if not query.dtype == key.dtype == value.dtype:
        raise TypeError(f"{name}: the dtypes differ, {query.dtype}, {key.dtype} and {value.dtype}")
    if not query.ndim == key.ndim == value.ndim == 4:
        fault = "need the axes (batch, head, position, width)"
    elif query.shape[0] != key.shape[0] or key.shape[:3] != value.shape[:3]:
        fault = "need one batch size, and keys and values with the same heads and length"
    elif query.shape[3] != key.shape[3]:
        fault = "need queries as wide as keys"
    elif query.shape[1] % key.shape[1] if key.shape[1] else query.shape[1]:
        fault = "need query heads that are a multiple of the key heads"
    else:
        return
    raise ValueError(
        f"{name}: query {query.shape}, key {key.shape} and value {value.shape} {fault}"
    )


def _problem(
    name: str,
    query: Array,
    key: Array,
    value: Array,
    mask: Array | None,
    causal: bool,
    scale: float | None,
    dropout: float,
    seed: Array | None,
) -> Problem:
    _check_operands(name, query, key, value)
    if mask is not None:
        if _dtypes.kind_of(mask.dtype) not in "bf":
            raise TypeError(f"{name}: the mask must hold booleans or floats, not {mask.dtype}")
        shape = (*query.shape[:3], key.shape[2])
        pairs = zip(mask.shape[::-1], shape[::-1], strict=False)
        if mask.ndim > 4 or any(own not in (1, extent) for own, extent in pairs):
            raise ValueError(f"{name}: a mask of {mask.shape} does not broadcast to {shape}")
        if mask.dtype == _dtypes.float64:
            mask = cast(mask, _dtypes.computing_dtype(query.dtype))
    seed = _checked_seed(name, dropout, seed) if dropout else None
    scale = 1 / math.sqrt(max(query.shape[3], 1)) if scale is None else float(scale)
    return Problem(query, key, value, mask, bool(causal), scale, float(dropout), seed)


@planned
def attention(
    query: Operand,
    key: Operand,
    value: Operand,
    /,
    *,
    mask: Operand | None = None,
    causal: bool = False,
    scale: float | None = None,
    dropout: float = 0.0,
    seed: Operand | None = None,
) -> tuple[Array, Array]:
    """`softmax(scale * query @ key.mT + mask) @ value`, and statistics for `attention_backward`.

    The axes are (batch, head, position, width). Neighbouring query heads share a key head if those
    are fewer. A boolean mask says which keys a query may see, and with `causal` query i sees keys
    up to i. A query that sees none gives zeros. `scale` is `1 / sqrt(width)` by default. `dropout`
    needs `seed`, an array of one 64-bit integer. Nothing waits.

    >>> zeros = xp.zeros((1, 1, 2, 1), dtype=xp.float32)
    >>> values = xp.asarray([[[[2.0], [4.0]]]], dtype=xp.float32)
    >>> attention(zeros, zeros, values, causal=True)[0].tolist()
    [[[[2.0], [3.0]]]]
    """
    problem = _problem("attention", query, key, value, mask, causal, scale, dropout, seed)
    return primitives.forward(problem)


@planned
def attention_backward(
    gradient: Operand,
    query: Operand,
    key: Operand,
    value: Operand,
    output: Operand,
    statistics: Operand,
    /,
    *,
    mask: Operand | None = None,
    causal: bool = False,
    scale: float | None = None,
    dropout: float = 0.0,
    seed: Operand | None = None,
    mask_gradient: bool = False,
) -> tuple[Array, Array, Array, Array | None]:
    """The gradients of the query, key, value and mask, given that of `attention`'s output.

    The other arguments are that call's arguments and results. The mask's gradient is None unless
    asked for, since it takes memory for every score.
    """
    name = "attention_backward"
    problem = _problem(name, query, key, value, mask, causal, scale, dropout, seed)
    if mask_gradient and (mask is None or mask.dtype == _dtypes.bool_):
        raise ValueError(f"{name}: only a mask of floats has a gradient")
    check_shapes(name, problem.output_shape, gradient=gradient, output=output)
    check_shapes(name, (*problem.output_shape[:3], 2), statistics=statistics)
    gradient, output = cast(gradient, query.dtype), cast(output, query.dtype)
    statistics = cast(statistics, _dtypes.computing_dtype(query.dtype))
    of_query, of_key, of_value, of_mask = primitives.backward(
        problem, gradient, output, statistics, bool(mask_gradient)
    )
    if of_mask is not None and mask is not None:
        shape = (1,) * (4 - mask.ndim) + mask.shape
        axes = tuple(axis for axis in range(4) if shape[axis] == 1)
        of_mask = cast(reshape(_sums.sum(of_mask, axis=axes), mask.shape), mask.dtype)
    return of_query, of_key, of_value, of_mask


@planned
def attention_dropout_mask(seed: Operand, shape: ShapeLike, dropout: float, /) -> Array:
    """Which weights of (batch, head, query, key) `attention` keeps with this seed and dropout."""
    name = "attention_dropout_mask"
    checked = _checked_seed(name, dropout, seed)
    extents = integers_of(shape)
    if not extents or min(extents) < 0:
        raise ValueError(f"{name}: {extents} is not a shape of weights")
    numbers = reshape(arange(math.prod(extents[:-1]), device=checked.device), extents[:-1])
    return kept(checked, numbers, extents[-1], dropout) & (dropout < 1)
