"""Stored entries as lists of coordinates, through which the formats share their algorithms."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import grilly.array as xp
from grilly._native import Array
from grilly._ops.sorting.search import boundaries
from grilly._ops.sorting.sort import sort_below
from grilly._ops.sparse.segments import fold_sorted
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType
from grilly.scipy._function import LeftToSciPy
from grilly.scipy.sparse._arguments import Shape, index_dtype


def counting(count: int, beside: Array, dtype: DType | None = None) -> Array:
    return xp.arange(count, dtype=dtype or index_dtype(count), device=beside.device)


def zeros(shape: Any, beside: Array, dtype: DType | None = None) -> Array:
    return xp.zeros(shape, dtype or beside.dtype, device=beside.device)


def cast(x: Array, dtype: DType) -> Array:
    return x if x.dtype == dtype else x.astype(dtype)


def flattened(coords: Sequence[Array], shape: Sequence[int]) -> Array:
    """Positions in C order."""
    size = math.prod(shape)
    if size >= 2**63:
        raise LeftToSciPy("with 2**63 elements or more")
    dtype = index_dtype(max(size, *shape))
    flat = cast(coords[0], dtype)
    for index, extent in zip(coords[1:], shape[1:], strict=True):
        flat = flat * extent + cast(index, dtype)
    return flat


def unflattened(flat: Array, shape: Sequence[int]) -> tuple[Array, ...]:
    if flat.size == 0:
        return tuple([flat.copy() for _ in shape])
    coords = []
    for extent in reversed(shape[1:]):
        coords.append(flat % extent)
        flat = flat // extent
    return (flat, *reversed(coords))


def owners(pointers: Array, count: int) -> Array:
    """For each of `count` positions, the segment between two `pointers` that holds it."""
    found = xp.searchsorted(pointers[1:], counting(count, pointers, pointers.dtype), "right")
    return cast(found, index_dtype(pointers.size, pointers))


def pointers_to(ordered: Array, segments: int) -> Array:
    """Where each number up to `segments` begins in a sorted vector."""
    return xp.searchsorted(ordered, counting(segments + 1, ordered))


def runs(starts: Array, counts: Array) -> tuple[Array, Array]:
    """The positions of these runs in a row, and the pointers to each run among them. Waits."""
    pointers = xp.cumulative_sum(counts, dtype=_dtypes.int64, include_initial=True)
    total = int(pointers[-1])
    if total < 0:
        raise ValueError("indptr must be a non-decreasing sequence")
    shifts = starts - pointers[:-1]
    return counting(total, starts) + shifts[owners(pointers, total)], pointers


class Entries(NamedTuple):
    """They are *canonical* if they are known to be in C order, with no two in one place."""

    data: Array
    coords: tuple[Array, ...]
    shape: Shape
    is_canonical: bool = False

    def flat(self) -> Array:
        return flattened(self.coords, self.shape)

    def moved(
        self, data: Array, coords: Sequence[Array], shape: Shape, is_canonical: bool = False
    ) -> "Entries":
        """Other entries, with indices at least as wide as these."""
        dtype = index_dtype(max(shape, default=0), *self.coords)
        return Entries(data, tuple([cast(it, dtype) for it in coords]), shape, is_canonical)

    def taken(self, positions: Array) -> "Entries":
        coords = tuple([it[positions] for it in self.coords])
        return Entries(self.data[positions], coords, self.shape)

    def keeping(self, mask: Array) -> "Entries":
        """New arrays. Waits."""
        return self.taken(xp.flatnonzero(mask))._replace(is_canonical=self.is_canonical)

    def copy(self) -> "Entries":
        coords = tuple([it.copy() for it in self.coords])
        return self._replace(data=self.data.copy(), coords=coords)

    def transposed(self, axes: Sequence[int]) -> "Entries":
        coords = tuple([self.coords[axis] for axis in axes])
        shape = tuple([self.shape[axis] for axis in axes])
        return Entries(self.data, coords, shape, self.is_canonical and list(axes) == sorted(axes))

    def reshaped(self, shape: Shape) -> "Entries":
        if [it for it in shape if it != 1] == [it for it in self.shape if it != 1]:
            kept = (it for it, extent in zip(self.coords, self.shape, strict=True) if extent != 1)
            coords = [
                zeros(self.data.size, self.coords[0]) if it == 1 else next(kept) for it in shape
            ]
            return self.moved(self.data, coords, shape, self.is_canonical)
        return self.moved(self.data, unflattened(self.flat(), shape), shape, self.is_canonical)

    def broadcast(self, shape: Shape) -> "Entries":
        """Repeats each entry along the axes that grow. The caller has checked that they may."""
        own = self.reshaped((1,) * (len(shape) - len(self.shape)) + self.shape)
        if own.shape == shape:
            return own
        growth = [1 if old == new else new for old, new in zip(own.shape, shape, strict=True)]
        grid = (self.data.size, *growth)
        sources, *steps = unflattened(counting(math.prod(grid), self.data), grid)
        coords = [it[sources] + step for it, step in zip(own.coords, steps, strict=True)]
        return self.moved(self.data[sources], coords, shape)

    def canonical(self) -> "Entries":
        """Sums the duplicates, in an order that is always the same. Waits, unless canonical."""
        if self.is_canonical or self.data.size < 2:
            return self._replace(is_canonical=True)
        flat, order = sort_below(self.flat(), math.prod(self.shape))
        data, is_first = self.data[order], boundaries(flat)[:-1]
        flat = flat[is_first]
        if flat.size < data.size:
            places = xp.cumulative_sum(is_first, dtype=index_dtype(data.size)) - 1
            data = fold_sorted("add", zeros(flat.size, data), places, data)
        return self.moved(data, unflattened(flat, self.shape), self.shape, True)

    def is_in_order(self) -> bool:
        flat = self.flat()
        return bool(xp.all(flat[1:] > flat[:-1]))

    def dense(self) -> Array:
        result = zeros(self.shape, self.data)
        if self.data.size and self.is_canonical:
            result[self.coords] = self.data
        elif self.data.size:
            xp.add.at(result, self.coords, self.data)
        return result

    def find(self, wanted: Array) -> tuple[Array, Array]:
        """For positions in C order: which canonical entry is there, and whether one is."""
        if self.data.size == 0:
            return zeros(wanted.shape, wanted), zeros(wanted.shape, wanted, _dtypes.bool_)
        flat = self.flat()
        places = xp.minimum(xp.searchsorted(flat, wanted), flat.size - 1)
        return places, flat[places] == wanted


def nonzero_entries(dense: Array) -> Entries:
    coords, dtype = xp.nonzero(dense), index_dtype(max(dense.shape))
    return Entries(dense[coords], tuple([cast(it, dtype) for it in coords]), dense.shape, True)


def joined(parts: Sequence[Entries], shape: Shape, dtype: DType | None = None) -> Entries:
    width = index_dtype(max(shape), *[part.coords[0] for part in parts])
    along_axes = zip(*[part.coords for part in parts], strict=True)
    coords = tuple([xp.concatenate(it, dtype=width) for it in along_axes])
    dtype = dtype or xp.result_type(*{part.data.dtype for part in parts})
    return Entries(xp.concatenate([cast(part.data, dtype) for part in parts]), coords, shape)


def all_of(masks: Sequence[Array]) -> Array:
    return functools.reduce(operator.and_, masks)
