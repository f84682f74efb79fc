"""Sums, counts and diagonals. Their results are the same from run to run."""

import math
import operator
from typing import Any

import numpy as np

import grilly.array as xp
from grilly._native import Array
from grilly._ops.sparse.segments import fold_sorted
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType
from grilly._runtime._recording import is_recording
from grilly.scipy.sparse._arguments import axes_of
from grilly.scipy.sparse._container import Container
from grilly.scipy.sparse._entries import Entries, cast, zeros


def _sum_dtype(dtype: DType) -> DType:
    return {"b": _dtypes.int64, "i": _dtypes.int64, "u": _dtypes.uint64}.get(dtype.kind, dtype)


class Reductions(Container):
    def _by_line(self, entries: Entries, values: Array, axes: tuple[int, ...]) -> Array:
        """The sums of a value for each entry."""
        kept = [it for it in range(len(self._shape)) if it not in axes]
        sums = zeros([self._shape[it] for it in kept], values)
        is_grouped = (
            kept == [1]
            if self._format == "csc"
            else kept == [0] and (entries.is_canonical or self._format == "csr")
        )
        if values.size and is_grouped:
            return fold_sorted("add", sums, entries.coords[kept[0]], values)
        if values.size:
            xp.add.at(sums, tuple([entries.coords[it] for it in kept]), values)
        return sums

    def _summed(self, axes: tuple[int, ...] | None, dtype: DType) -> Any:
        if self._format == "dia":
            is_down = axes != (1,)
            diagonals: Any = self._revalued(cast(self.data, dtype), False)
            ones = xp.ones(self._shape[not is_down], dtype, device=self.device)
            sums = diagonals._times_dense(ones, is_down)
            return xp.sum(sums, dtype=dtype) if axes is None else sums
        if axes is None:
            return xp.sum(cast(self.data, dtype), dtype=dtype)
        entries = self._entries()
        return self._by_line(entries, cast(entries.data, dtype), axes)

    def _delivered(self, result: Array, axes: tuple[int, ...] | None, out: Any) -> Any:
        if axes is not None and not self._is_array():
            result = xp.expand_dims(result, axes[0])
        if out is None:
            return result if axes is None else self._dense_result(result)
        shape = result.shape if self._is_array() else result.shape or (1, 1)
        if out.shape != shape:
            raise ValueError(f"out has shape {out.shape}, and the result {shape}")
        out[...] = result
        return out

    def sum(self, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        """Along an axis, a matrix gives NumPy's `matrix`, which waits."""
        axes = axes_of(axis, len(self._shape))
        dtype = _sum_dtype(self.dtype) if dtype is None else _dtypes.as_dtype(dtype)
        # Duplicates may round or wrap as they are summed, and SciPy sums them first in these cases.
        is_whole = axes is None and not (is_recording() and self.dtype.kind in "fc")
        source = self._deduplicated() if is_whole or not np.can_cast(self.dtype, dtype) else self
        return self._delivered(source._summed(axes, dtype), axes, out)

    def mean(self, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        axes = axes_of(axis, len(self._shape))
        count = math.prod(self._shape if axes is None else [self._shape[it] for it in axes])
        exact = self.dtype if self.dtype.kind in "fc" else _dtypes.float64
        means = self._revalued(cast(self.data, exact) * (1.0 / count), False)._summed(axes, exact)
        return self._delivered(
            means if dtype is None or out is not None else means.astype(dtype), axes, out
        )

    def _counted(self, axis: Any, only_nonzero: bool) -> Any:
        if axis is not None and self._format in (("dia",) if only_nonzero else ("dia", "bsr")):
            raise NotImplementedError(f"{self._format} does not count its entries along an axis")
        axes = axes_of(axis, len(self._shape))
        entries = (self._deduplicated() if only_nonzero else self)._entries()
        if axes is None:
            return xp.count_nonzero(entries.data) if only_nonzero else entries.data.size
        counted = entries.data != 0 if only_nonzero else xp.ones_like(entries.data, bool)
        return self._by_line(entries, cast(counted, _dtypes.int64), axes)

    def count_nonzero(self, axis: Any = None) -> Any:
        return self._counted(axis, True)

    def _diagonal(self, k: int, length: int) -> Array:
        entries = self._entries()
        rows, columns = entries.coords
        values = xp.where(columns - rows == k, entries.data, entries.data.dtype.type(0))
        axis, first = (0, max(k, 0)) if self._format == "csc" else (1, max(-k, 0))
        return self._by_line(entries, values, (axis,))[first : first + length].copy()

    def diagonal(self, k: int = 0) -> Array:
        if len(self._shape) != 2:
            raise ValueError(f"diagonal needs two axes, and the shape is {self._shape}")
        k, (height, width) = operator.index(k), self._shape
        length = min(height + min(k, 0), width - max(k, 0))
        return self._diagonal(k, length) if length > 0 else zeros(0, self.data)

    def trace(self, offset: int = 0) -> Any:
        return xp.sum(self.diagonal(offset))
