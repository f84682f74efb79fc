"""The forms that reorder arrays and choose from them, without moving them to the host.

Each swap of a shuffle depends on those before it, so NumPy finds the order.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from grilly._native import Array
from grilly._runtime import _dtypes, _recording, _views
from grilly.array._common._arguments import axis_of
from grilly.array._common._conversion import cast
from grilly.array._common._out import deliver
from grilly.array._indexing._taking import take
from grilly.array._math._cumulative import cumulative_sum
from grilly.array._sorting._searching import searchsorted
from grilly.array.random._draw import Draw, lone
from grilly.array.random._seeded import standard
from grilly.array.random._seeded.call import Call
from grilly.array.random._sequences import as_population, checked_chances


def permutation(call: Call, x: Any, axis: int = 0) -> Any:
    if type(x) is not Array or x.ndim == 0:
        return NotImplemented
    axis = axis_of(call.name, axis, x.ndim)
    return take(x, call.by_numpy("permutation", x.shape[axis]), axis=axis)


def shuffle(call: Call, x: Any, axis: int = 0) -> Any:
    if type(x) is not Array or x.ndim == 0:
        return NotImplemented
    if not x._writable:
        raise ValueError("shuffle: x is read-only")
    if x.size:
        x[...] = permutation(call, x, axis)
    return None


def permuted(call: Call, x: Any, *, axis: int | None = None, out: Any = None) -> Any:
    if type(x) is not Array and type(out) is not Array:
        return NotImplemented
    x = as_population(Draw(call, call.name, None), x)
    places = np.arange(x.size).reshape(x.shape)
    # Without an axis NumPy shuffles the result's memory.
    if (x if out is None else out).flags.f_contiguous:
        places = places.copy("F")
    result = take(_views.reshaped(x, (x.size,)), call.by_numpy("permuted", places, axis=axis))
    return deliver(call.name, result, out, "safe")


def _weighted(call: Call, draw: Draw, choices: int, p: Any) -> Array:
    draw.real = _dtypes.float64  # to decide as NumPy does, whatever the default dtype
    if type(p) is Array and _recording.is_recording():
        edges = cumulative_sum(cast(checked_chances(call, draw, p, choices), draw.real))
        edges = edges / edges[-1]
    else:
        standard.rehearse(call, choices, p=(chances := call.read(p)))
        sums = np.cumsum(np.asarray(chances, _dtypes.float64))
        edges = draw.placed(sums / sums[-1], draw.real)
    return searchsorted(edges, standard.uniforms(call, draw), side="right")


def choice(
    call: Call,
    a: Any,
    size: Any = None,
    replace: bool = True,
    p: Any = None,
    axis: int = 0,
    shuffle: bool = True,
) -> Any:
    draw = Draw(call, call.name, size)
    if is_range := isinstance(a, int | np.integer):
        choices = int(a)
    else:
        population = as_population(draw, a)
        is_taken = type(population) is Array and population.ndim > 0
        if not is_taken or (call.is_legacy and population.ndim > 1):
            return NotImplemented
        axis = axis_of(call.name, axis, population.ndim)
        choices = population.shape[axis]
    is_plain = replace and 1 < choices < draw.integers_end and math.prod(draw.shape) > 0
    if is_plain and p is None:
        indices = standard.integers(call, draw.shape, 0, choices - 1, _dtypes.int64)
    elif is_plain:
        indices = _weighted(call, draw, choices, p)
    else:
        options = {} if call.is_legacy else {"shuffle": shuffle}
        drawn = call.by_numpy("choice", choices, size, replace, p, **options)
        indices = draw.placed(drawn, _dtypes.int64)
    if is_range:
        return lone(draw.as_integers(indices), size)
    chosen = take(population, indices, axis=axis)
    return chosen if type(a) is Array else lone(chosen, size, as_numpy=True)


FORMS: dict[str, Callable[..., Any]] = {
    "choice": choice,
    "permutation": permutation,
    "permuted": permuted,
    "shuffle": shuffle,
}
