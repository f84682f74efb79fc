"""Objects that build arrays from the slices between their brackets."""

import math
from typing import Any

import numpy as np

from grilly._native import Array
from grilly._runtime import _dtypes
from grilly.array._common._conversion import asnumpy, cast
from grilly.array._common._foreign import routed
from grilly.array._common._operands import promoted, with_ndim
from grilly.array._creation._ranges import arange, linspace
from grilly.array._indexing._index_arrays import dense_mesh, open_mesh
from grilly.array._manipulation._joining import concat
from grilly.array._manipulation._shapes import moveaxis

# These only hand back their keys, and touch no array.
s_ = np.s_
index_exp = np.index_exp


def _bounds(key: Any) -> tuple[Any, Any, Any]:
    if not isinstance(key, slice) or key.stop is None:
        raise TypeError(f"a range needs a slice with an end, not {key!r}")
    start, stop, step = (
        value.dtype.type(value.item()) if type(value) is Array else value
        for value in (key.start, key.stop, key.step)
    )
    return 0 if start is None else start, stop, 1 if step is None else step


def _grid_lines(keys: tuple[Any, ...]) -> list[Array]:
    ranges, numbers = [], [0]
    for start, stop, step in map(_bounds, keys):
        if np.iscomplexobj(step):
            numbers += [start, stop, abs(step)]
            count = int(abs(step))
            step = (stop - start) / float(count - 1) if count > 1 else 1
        else:
            numbers += [start, stop, step]
            count = math.ceil((stop - start) / step)
        ranges.append((start, step, count))
    natural = _dtypes.as_dtype(np.result_type(*numbers))
    dtype = _dtypes.defaulted(natural)
    return [
        cast(arange(count), dtype) * dtype.type(step) + dtype.type(start)
        for start, step, count in ranges
    ]


class _Grid:
    """Coordinates from a slice for each axis: stacked by `mgrid`, an open mesh from `ogrid`.

    An imaginary step is the number of points, and the end is then one of them.

    >>> mgrid[0:2, 0:1:3j].shape
    (2, 2, 3)
    """

    def __init__(self, sparse: bool) -> None:
        self.sparse = sparse

    def __getitem__(self, key: Any) -> Any:
        numpys = np.ogrid if self.sparse else np.mgrid
        return routed("mgrid", self._coordinates, numpys.__getitem__, (key,), {})

    def _coordinates(self, key: Any) -> Any:
        if isinstance(key, slice):
            start, stop, step = _bounds(key)
            return _grid_lines((key,))[0] if np.iscomplexobj(step) else arange(start, stop, step)
        lines = open_mesh(_grid_lines(tuple(key)))
        return lines if self.sparse else dense_mesh(lines)


def _range(key: slice) -> Array:
    start, stop, step = _bounds(key)
    if np.iscomplexobj(step):
        return linspace(start, stop, int(abs(step)))
    return arange(start, stop, step)


class _Joiner:
    """Joins arrays, scalars and ranges: `r_` along the first axis, and `c_` as columns.

    A leading string "axis,ndim,place" names the axis, the least number of dimensions, and where
    the axes of an item with fewer are to start. "r" or "c" asks for NumPy's `matrix`, as a row or a
    column.

    >>> r_[0:3, 9, [4, 5]].tolist()
    [0, 1, 2, 9, 4, 5]
    """

    def __init__(self, name: str, *defaults: int) -> None:
        self._name, self._defaults = name, defaults

    def _read_directive(self, text: str) -> tuple[int, ...]:
        try:
            given = tuple(map(int, text.split(",")))
        except ValueError:
            given = ()
        if not 1 <= len(given) <= len(self._defaults):
            raise ValueError(
                f"{self._name}: the directive is 'axis,ndim,place', 'r' or 'c', not {text!r}"
            )
        return given + self._defaults[len(given) :]

    def __getitem__(self, key: Any) -> Any:
        numpys, items = getattr(np, self._name), key if isinstance(key, tuple) else (key,)
        return routed(self._name, self._join, lambda *given: numpys[given], items, {})

    def _join(self, *given: Any) -> Any:
        items = list(given)
        has_directive = items and isinstance(items[0], str)
        if has_directive and items[0] in ("r", "c"):
            joined = asnumpy(self._join(*items[1:]))
            return np.matrix(joined[:, None] if (items[0], joined.ndim) == ("c", 1) else joined)
        axis, ndim, place = self._read_directive(items.pop(0)) if has_directive else self._defaults
        if not items or any(isinstance(item, str) for item in items):
            raise ValueError(f"{self._name}: needs items to join, and a directive must come first")
        parts = []
        for x in promoted(self._name, [_range(x) if isinstance(x, slice) else x for x in items]):
            own, added = x.ndim, ndim - x.ndim
            x = with_ndim(x, max(ndim, 1))
            if added > 0 and own:
                first = place + added + 1 if place < 0 else min(place, added)
                x = moveaxis(x, range(added, ndim), range(first, first + own))
            parts.append(x)
        return concat(parts, axis)


mgrid = _Grid(sparse=False)
ogrid = _Grid(sparse=True)
r_ = _Joiner("r_", 0, 1, -1)
c_ = _Joiner("c_", -1, 2, 0)
