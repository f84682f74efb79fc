"""The product of several matrices, in the cheapest order."""

import functools
from collections.abc import Sequence

from numpy.linalg import LinAlgError

from grilly import _native
from grilly._native import Array
from grilly._runtime._dtypes import computing_dtype
from grilly.array._common._arguments import ArrayLike, common_dtype
from grilly.array._common._conversion import as_arrays, cast
from grilly.array._common._function import function
from grilly.array._common._out import deliver
from grilly.array._products._dot import dot


@functools.lru_cache(maxsize=256)
def _cheapest_cuts(sides: tuple[int, ...]) -> dict[tuple[int, int], int]:
    """Where to cut each run of matrices in two. Matrix `i` is `sides[i]` by `sides[i + 1]`."""
    count = len(sides) - 1
    costs, cuts = {(start, start + 1): 0 for start in range(count)}, {}
    for length in range(2, count + 1):
        for start in range(count - length + 1):
            end = start + length
            costs[start, end], cuts[start, end] = min(
                (costs[start, cut] + costs[cut, end] + sides[start] * sides[cut] * sides[end], cut)
                for cut in range(start + 1, end)
            )
    return cuts


@function
def multi_dot(arrays: Sequence[ArrayLike], *, out: Array | None = None) -> Array:
    """The product of the matrices. The first and the last may be vectors. Does not wait."""
    given = as_arrays("multi_dot", *arrays)
    if len(given) < 2:
        raise ValueError("multi_dot: needs at least two arrays")
    if len(given) == 2:
        return dot(given[0], given[1], out)
    first, *middle, last = given
    if not {first.ndim, last.ndim} <= {1, 2} or any(x.ndim != 2 for x in middle):
        raise LinAlgError(f"multi_dot: needs matrices, not shapes {[x.shape for x in given]}")
    rows, columns = len(first) if first.ndim == 2 else 1, last.shape[1] if last.ndim == 2 else 1
    cuts = _cheapest_cuts((rows, *map(len, given[1:]), columns))

    def product(start: int, end: int) -> Array:
        if end == start + 1:
            return cast(given[start], computing_dtype(given[start].dtype))
        return dot(product(start, cuts[start, end]), product(cuts[start, end], end))

    result = cast(product(0, len(given)), common_dtype(*given))
    return deliver("multi_dot", _native.as_scalar(result), out)
