"""Minima, maxima and their places. Elements that are not stored count as zeros."""

import math
from typing import Any, NamedTuple

import grilly.array as xp
from grilly._native import Array
from grilly._ops.sparse.segments import fold_sorted
from grilly._runtime import _dtypes
from grilly.scipy.sparse._arguments import Shape, axes_of
from grilly.scipy.sparse._container import Container
from grilly.scipy.sparse._entries import (
    cast,
    counting,
    flattened,
    nonzero_entries,
    pointers_to,
    zeros,
)


class _Lines(NamedTuple):
    """Canonical entries of a matrix whose rows, the *lines*, are reduced."""

    data: Array
    lines: Array
    places: Array
    pointers: Array
    length: int
    shape: Shape  # of the result

    @property
    def counts(self) -> Array:
        return xp.diff(self.pointers)

    def folded(self, operation: str) -> Array:
        """Anything for a line without entries."""
        firsts = self.data[xp.minimum(self.pointers[:-1], self.data.size - 1)]
        return fold_sorted(operation, firsts, self.lines, self.data)


class Extremes(Container):
    def _reduced_axes(self, name: str, axis: Any, out: Any) -> tuple[int, ...] | None:
        if out is not None:
            raise ValueError(f"{name} of a sparse array takes no out")
        axes = axes_of(axis, len(self._shape))
        if 0 in (self._shape if axes is None else [self._shape[it] for it in axes]):
            raise ValueError(f"{name}: there are no elements along axis {axis} of {self._shape}")
        return axes

    def _lines(self, axes: tuple[int, ...] | None) -> _Lines:
        axes = axes or tuple(range(len(self._shape)))
        kept = [it for it in range(len(self._shape)) if it not in axes]
        source = self._deduplicated()
        is_by_columns = self._format == "csc" and axes == (0,)
        entries = (
            source._stored() if is_by_columns else source._entries().transposed([*kept, *axes])
        )
        data, coords, shape, _ = entries.canonical()
        split = len(kept)
        places = cast(flattened(coords[split:], shape[split:]), _dtypes.int64)
        lines = flattened(coords[:split], shape[:split]) if kept else zeros(data.size, places)
        pointers = pointers_to(lines, math.prod(shape[:split]))
        return _Lines(data, lines, places, pointers, math.prod(shape[split:]), shape[:split])

    def _extreme_value(self, name: str, axis: Any, out: Any, explicit: bool) -> Any:
        axes, ufunc, zero = (
            self._reduced_axes(name, axis, out),
            getattr(xp, name),
            self.dtype.type(0),
        )
        if axes is None:
            data = self._deduplicated().data
            if data.size == 0:
                return zeros((), data)[()]
            value = ufunc.reduce(data, axis=None)
            return value if explicit or data.size == math.prod(self._shape) else ufunc(value, zero)
        lines = self._lines(axes)
        values = zeros(math.prod(lines.shape), lines.data)
        if lines.data.size:
            values, counts = lines.folded(name), lines.counts
            if not explicit:
                values = xp.where(counts < lines.length, ufunc(values, zero), values)
            values = xp.where(counts > 0, values, zero)
        values = (
            values.reshape(lines.shape) if self._is_array() else xp.expand_dims(values, axes[0])
        )
        return self._kin("coo")._from_entries(nonzero_entries(values))

    def max(self, axis: Any = None, out: Any = None, *, explicit: bool = False) -> Any:
        return self._extreme_value("maximum", axis, out, explicit)

    def min(self, axis: Any = None, out: Any = None, *, explicit: bool = False) -> Any:
        return self._extreme_value("minimum", axis, out, explicit)

    def nanmax(self, axis: Any = None, out: Any = None, *, explicit: bool = False) -> Any:
        return self._extreme_value("fmax", axis, out, explicit)

    def nanmin(self, axis: Any = None, out: Any = None, *, explicit: bool = False) -> Any:
        return self._extreme_value("fmin", axis, out, explicit)

    def _extreme_place(self, name: str, axis: Any, out: Any, explicit: bool) -> Any:
        axes = self._reduced_axes(f"arg{name[:3]}", axis, out)
        if axes is None and explicit:
            # SciPy gives the position among the entries.
            data = self.tocoo(copy=True)._deduplicated().data
            if data.size == 0:
                raise ValueError(f"arg{name[:3]}: explicit is true, and nothing is stored")
            return int(xp.argmax(data) if name == "maximum" else xp.argmin(data))
        lines = self._lines(axes)
        found = _places(lines, name, explicit) if lines.data.size else xp.zeros_like(lines.counts)
        if axes is None:
            return int(found[0])
        found = found.reshape(lines.shape) if self._is_array() else xp.expand_dims(found, axes[0])
        return self._dense_result(found)

    def argmax(self, axis: Any = None, out: Any = None, *, explicit: bool = False) -> Any:
        return self._extreme_place("maximum", axis, out, explicit)

    def argmin(self, axis: Any = None, out: Any = None, *, explicit: bool = False) -> Any:
        return self._extreme_place("minimum", axis, out, explicit)


def _places(lines: _Lines, name: str, explicit: bool) -> Array:
    data, counts, best = lines.data, lines.counts, lines.folded(name)
    beyond = xp.full_like(counts, lines.length)
    is_best = (data == best[lines.lines]) | (data != data)
    first = fold_sorted(
        "minimum", beyond, lines.lines, xp.where(is_best, lines.places, lines.length)
    )
    if not explicit:
        ranks = counting(data.size, data) - lines.pointers[lines.lines]
        gap = fold_sorted(
            "minimum", counts, lines.lines, xp.where(lines.places > ranks, ranks, lines.length)
        )
        wins = (best > 0 if name == "maximum" else best < 0) | (counts == lines.length)
        first = xp.where(wins, first, xp.where(best == 0, xp.minimum(first, gap), gap))
    return xp.where(counts > 0, first, 0)
