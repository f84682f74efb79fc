"""Sums, moments and extremes of the elements that have each label."""

from typing import Any

import numpy as np

import grilly.array as xp
from grilly._native import Array
from grilly._ops.constants import constant
from grilly._ops.filters.edges import in_dtype
from grilly._ops.reduce import identity_of
from grilly._runtime import _dtypes
from grilly.array._common._function import Operand
from grilly.scipy._function import function


class _Group:
    """The elements with one label, with any positive label, or all."""

    def __init__(self, labels: Array | None, index: Any) -> None:
        self.chosen = None if labels is None else labels > 0 if index is None else labels == index

    def total(self, values: Array) -> Array:
        return values.sum() if self.chosen is None else values.sum(where=self.chosen)

    def count(self, values: Array) -> Array:
        if self.chosen is None:
            return xp.full((), values.size, _dtypes.float64, device=values.device)
        return self.chosen.sum(dtype=_dtypes.float64)

    def centered(self, values: Array) -> Array:
        return values - values.mean(where=True if self.chosen is None else self.chosen)

    def extreme(self, values: Array, is_least: bool) -> Array:
        own = values if self.chosen is None else values[self.chosen]
        return own.min() if is_least else own.max()


class _Groups:
    """The elements with each label of an array. A label's slot is its first place once sorted."""

    def __init__(self, labels: Array, index: Array) -> None:
        common = xp.result_type(labels, index)
        labels, wanted = in_dtype(labels, common).ravel(), in_dtype(index, common).ravel()
        ordered = xp.sort(wanted)
        self.count_of_slots = wanted.size + 1
        self.answers = xp.searchsorted(ordered, wanted).reshape(index.shape)
        self.slots = xp.searchsorted(ordered, labels)
        if wanted.size:
            is_wanted = ordered[xp.minimum(self.slots, wanted.size - 1)] == labels
            self.slots = xp.where(is_wanted, self.slots, wanted.size)

    def _by_slot(self, operation: str, values: Array) -> Array:
        neutral = identity_of(operation, values.dtype)
        joined = xp.full(self.count_of_slots, neutral, values.dtype, device=values.device)
        getattr(xp, operation).at(joined, self.slots, values.ravel())
        return joined

    def _sums(self, values: Array) -> Array:
        if values.dtype.kind == "c":
            raise TypeError(f"the input must be real for a sequence of labels, not {values.dtype}")
        return self._by_slot("add", in_dtype(values, _dtypes.float64))

    def _counts(self) -> Array:
        return self._sums(xp.ones_like(self.slots))

    def total(self, values: Array) -> Array:
        return self._sums(values)[self.answers]

    def count(self, values: Array) -> Array:
        return self._counts()[self.answers]

    def centered(self, values: Array) -> Array:
        means = self._sums(values) / xp.maximum(self._counts(), 1)
        return values - means[self.slots].reshape(values.shape)

    def extreme(self, values: Array, is_least: bool) -> Array:
        """SciPy sorts, so NaN is the largest. A label that is absent gets zero."""
        found = self._by_slot("fmin" if is_least else "maximum", values)[self.answers]
        return xp.where(self.count(values) > 0, found, values.dtype.type(0))


def _grouped(x: Array, labels: Array | None, index: Any) -> tuple[Array, _Group | _Groups]:
    if labels is None:
        return x, _Group(None, None)
    x, labels = xp.broadcast_arrays(x, labels)
    if index is None or xp.isscalar(index):
        return x, _Group(labels, index)
    return x, _Groups(
        labels, index if type(index) is Array else constant(np.asarray(index), x.device)
    )


@function
def sum_labels(input: Operand, labels: Operand | None = None, index: Any = None) -> Array:
    """The sum of the elements with each label in `index`, or with any positive label.

    >>> sum_labels(xp.asarray([1, 2, 4]), xp.asarray([1, 2, 1]), [1, 2]).tolist()
    [5.0, 2.0]
    """
    x, groups = _grouped(input, labels, index)
    return groups.total(x)


@function
def sum(input: Operand, labels: Operand | None = None, index: Any = None) -> Array:
    """The older name of `sum_labels`."""
    return sum_labels(input, labels, index)


@function
def mean(input: Operand, labels: Operand | None = None, index: Any = None) -> Array:
    """The mean of the elements with each label in `index`, or with any positive label."""
    x, groups = _grouped(input, labels, index)
    return groups.total(x) / groups.count(x)


@function
def variance(input: Operand, labels: Operand | None = None, index: Any = None) -> Array:
    """The variance of the elements with each label in `index`, or with any positive label."""
    x, groups = _grouped(input, labels, index)
    deviations = groups.centered(x)
    return groups.total(deviations * deviations.conj()) / groups.count(x)


@function
def standard_deviation(input: Operand, labels: Operand | None = None, index: Any = None) -> Array:
    """The square root of `variance`."""
    return xp.sqrt(variance(input, labels, index))


@function
def minimum(input: Operand, labels: Operand | None = None, index: Any = None) -> Array:
    """The least of the elements with each label in `index`, or with any positive label."""
    x, groups = _grouped(input, labels, index)
    return groups.extreme(x, is_least=True)


@function
def maximum(input: Operand, labels: Operand | None = None, index: Any = None) -> Array:
    """The largest of the elements with each label in `index`, or with any positive label."""
    x, groups = _grouped(input, labels, index)
    return groups.extreme(x, is_least=False)


@function
def center_of_mass(input: Operand, labels: Operand | None = None, index: Any = None) -> Any:
    """The mean position by weight, as a tuple, or a list of them for a sequence of labels.

    Waits for the device.
    """
    x, groups = _grouped(input, labels, index)
    counts = [xp.arange(extent, dtype=_dtypes.float64, device=x.device) for extent in input.shape]
    places = xp.meshgrid(*counts, indexing="ij", sparse=True)
    centers = xp.asnumpy(xp.stack([groups.total(x * place) for place in places]) / groups.total(x))
    return tuple(centers) if centers.ndim == 1 else [tuple(center) for center in centers.T]
