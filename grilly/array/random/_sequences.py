"""Reordering and choosing from arrays. An order is the one that sorts random 64-bit keys."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.random import continuous, discrete
from grilly._runtime import _dtypes, _views
from grilly._runtime._warnings import warn
from grilly.array._common._arguments import axis_of
from grilly.array._common._conversion import asarray, asnumpy, cast
from grilly.array._common._out import deliver
from grilly.array._creation._filled import empty
from grilly.array._indexing._taking import take, take_along_axis
from grilly.array._math._cumulative import cumulative_sum
from grilly.array._sorting._searching import searchsorted
from grilly.array._sorting._sorts import argsort
from grilly.array.random._draw import Draw, Source, lone


def as_population(draw: Draw, x: Any) -> Any:
    """A Grilly array, or a NumPy array for strings and other objects that no device can hold."""
    if type(x) is Array:
        return x
    if isinstance(x, list | tuple) and x and type(x[0]) is Array:
        return asarray(x, device=draw.device)
    data = np.asarray(x)
    is_numeric = data.dtype.kind in "biufc" or _dtypes.is_bfloat16(data.dtype)
    return asarray(x, device=draw.device) if is_numeric else data


def taken(population: Any, indices: Array, axis: int) -> Any:
    if type(population) is Array:
        return take(population, indices, axis=axis)
    return np.take(population, asnumpy(indices), axis)


def _order(draw: Draw, shape: tuple[int, ...], axis: int = -1) -> Array:
    return argsort(draw.sample(discrete.raw, shape=shape), axis)


def permutation(source: Source, x: Any, axis: int) -> Any:
    draw = Draw(source, "permutation", None, beside=[x])
    if isinstance(x, int) or (getattr(x, "ndim", 1) == 0 and x.dtype.kind in "iu"):
        axis_of(draw.name, axis, 1)
        order = _order(draw, (max(operator.index(x), 0),))
        # In NumPy's legacy function, a NumPy integer has a say in the dtype.
        is_wider = not isinstance(x, int) and not np.can_cast(x.dtype, draw.integer)
        return order if is_wider else draw.as_integers(order)
    x = as_population(draw, x)
    axis = axis_of(draw.name, axis, x.ndim)
    return taken(x, _order(draw, (x.shape[axis],)), axis)


def shuffle(source: Source, x: Any, axis: int) -> None:
    draw = Draw(source, "shuffle", None, beside=[x])
    if isinstance(x, Array | np.ndarray):
        if x.ndim == 0:
            raise TypeError("shuffle: len() of unsized object")
        axis = axis_of(draw.name, axis, x.ndim)
        draw.refuse(not (x._writable if type(x) is Array else x.flags.writeable), "x is read-only")
        x[...] = taken(x, _order(draw, (x.shape[axis],)), axis)
    elif not hasattr(x, "__setitem__"):
        raise TypeError(
            f"shuffle: x must be an array or a mutable sequence, not {type(x).__name__}"
        )
    elif axis != 0:
        raise NotImplementedError("shuffle: axis is only supported for arrays")
    else:
        if not isinstance(x, Sequence):
            message = f"shuffle: a {type(x).__name__} is no sequence, so items may be duplicated"
            warn(message, UserWarning)
        items = [x[place] for place in range(len(x))]
        for place, origin in enumerate(_order(draw, (len(items),)).tolist()):
            x[place] = items[origin]


def permuted(source: Source, x: Any, axis: int | None, out: Any) -> Any:
    draw = Draw(source, "permuted", None, beside=[x, out])
    x = as_population(draw, x)
    if axis is None:
        result = taken(x.reshape(-1), _order(draw, (x.size,)), 0).reshape(x.shape)
    else:
        axis = axis_of(draw.name, axis, x.ndim)
        order = _order(draw, x.shape, axis)
        if type(x) is Array:
            result = take_along_axis(x, order, axis)
        else:
            result = np.take_along_axis(x, asnumpy(order), axis)
    if type(result) is Array or out is None:
        return deliver(draw.name, result, out, "safe")
    draw.refuse(np.shape(out) != x.shape, "out must have the same shape as x")
    np.copyto(out, result, casting="safe")
    return out


def _distinct(draw: Draw, count: int, choices: int) -> Array:
    if choices < 16 * count + 1024:
        return _order(draw, (choices,))[:count].copy()
    # The first distinct values of a few more than are needed. A value repeats an earlier one less
    # than once in twelve times, so the chance of too few is below 1e-50.
    drawn = count + count // 4 + 64
    values = cast(draw.sample(discrete.bounded, choices - 1, shape=(drawn,)), _dtypes.int64)
    turns = argsort(values)
    ordered = take(values, turns)
    turns[1:] += (ordered[1:] == ordered[:-1]) * drawn
    return take(ordered, argsort(turns)[:count])


def checked_chances(source: Source, draw: Draw, p: Any, choices: int) -> Any:
    (chances,) = Draw(source, draw.name, None, p).given
    draw.refuse(getattr(chances, "ndim", 0) != 1, "p must be 1-dimensional")
    draw.refuse(len(chances) != choices, "a and p must have same size")
    draw.refuse(chances != chances, "probabilities contain NaN")
    draw.refuse(chances < 0, "probabilities are not non-negative")
    tolerance = {2: 2.0**-5, 4: 2.0**-11.5}.get(getattr(p, "itemsize", 8), 2.0**-26)
    draw.refuse(abs(chances.sum() - 1.0) > tolerance, "probabilities do not sum to 1")
    return chances


def _weighted(draw: Draw, chances: Any) -> Array:
    # Sums of integers do not depend on their order, so every device finds the same edges.
    if isinstance(chances, np.ndarray):
        weights = draw.placed(chances.astype(np.float64) * 2.0**62, _dtypes.uint64)
    else:
        widened = chances if chances.dtype == _dtypes.float64 else cast(chances, _dtypes.float32)
        weights = cast(widened * 2.0**62, _dtypes.uint64)
    edges = cumulative_sum(weights)
    return searchsorted(edges, draw.sample(discrete.bounded, edges[-1] - 1), side="right")


def _weighted_distinct(draw: Draw, count: int, chances: Any) -> Array:
    """The first to finish a race in which each item runs at the pace of its chance."""
    draw.refuse((chances > 0).sum() < count, "fewer non-zero entries in p than size")
    real = draw.real
    paces = draw.placed(chances, real)
    waits = continuous.logarithm(real, draw.sample(continuous.exponential, shape=paces.shape))
    finishes = OPERATIONS["where"](paces > 0, waits - continuous.logarithm(real, paces), math.inf)
    return argsort(finishes)[:count].copy()


def choice(source: Source, a: Any, size: Any, replace: bool, p: Any, axis: int) -> Any:
    draw = Draw(source, "choice", size, beside=[a, p])
    count = math.prod(draw.shape)
    population = a if isinstance(a, int | np.integer) else as_population(draw, a)
    if is_range := isinstance(population, int | np.integer) or population.ndim == 0:
        try:
            choices = operator.index(population)
        except TypeError:
            raise ValueError(f"choice: a must be a sequence or an integer, not {a!r}") from None
        draw.refuse(
            choices <= 0 < count, "a must be a positive integer unless no samples are taken"
        )
        draw.refuse(choices > draw.integers_end, f"a is out of bounds for {draw.integer}")
    else:
        axis = axis_of(draw.name, axis, population.ndim)
        choices = population.shape[axis]
        draw.refuse(choices == 0 < count, "a cannot be empty unless no samples are taken")
    chances = None if p is None else checked_chances(source, draw, p, choices)
    if count == 0:
        indices = empty(draw.shape, _dtypes.int64, device=draw.device)
    elif replace and chances is None:
        indices = cast(draw.sample(discrete.bounded, choices - 1), _dtypes.int64)
    elif replace:
        indices = _weighted(draw, chances)
    else:
        draw.refuse(
            count > choices, "cannot take a larger sample than population without replacing"
        )
        if chances is None:
            indices = _distinct(draw, count, choices)
        else:
            indices = _weighted_distinct(draw, count, chances)
        indices = _views.reshaped(indices, draw.shape) if draw.shape else indices[0]
    if is_range:
        return lone(draw.as_integers(indices), size)
    chosen = taken(population, indices, axis)
    return chosen if type(a) is Array else lone(chosen, size, as_numpy=True)
