"""Sums, and what follows from them, over the elements that have each label."""

from typing import Any

import numpy as np

import grilly.array as xp
from grilly._native import Array
from grilly._ops.constants import constant
from grilly._ops.filters.edges import in_dtype
from grilly._runtime import _dtypes
from grilly.array._common._function import Operand
from grilly.scipy._function import function


class _Group:
    """The elements with one label, with any positive label, or all."""

    def __init__(self, labels: Array | None, index: Any) -> None:
        self.chosen = None if labels is None else labels > 0 if index is None else labels == index

    def total(self, values: Array) -> Array:
        return values.sum() if self.chosen is None else values.sum(where=self.chosen)

    def count(self, values: Array) -> Any:
        return values.size if self.chosen is None else self.chosen.sum()


class _Groups:
    """The elements with each label of an array. A label's slot is its first place once sorted."""

    def __init__(self, labels: Array, index: Array) -> None:
        common = xp.result_type(labels, index)
        labels, wanted = in_dtype(labels, common).ravel(), in_dtype(index, common).ravel()
        ordered = xp.sort(wanted)
        self.shape, self.count_of_slots = index.shape, wanted.size + 1
        self.answers = xp.searchsorted(ordered, wanted)
        self.slots = xp.searchsorted(ordered, labels)
        if wanted.size:
            is_wanted = ordered[xp.minimum(self.slots, wanted.size - 1)] == labels
            self.slots = xp.where(is_wanted, self.slots, wanted.size)

    def _tallied(self, amounts: Array | float) -> Array:
        totals = xp.zeros(self.count_of_slots, _dtypes.float64, device=self.slots.device)
        xp.add.at(totals, self.slots, amounts)
        return totals[self.answers].reshape(self.shape)

    def total(self, values: Array) -> Array:
        if values.dtype.kind == "c":
            raise TypeError(f"the input must be real for a sequence of labels, not {values.dtype}")
        return self._tallied(in_dtype(values, _dtypes.float64).ravel())

    def count(self, values: Array) -> Any:
        return self._tallied(1.0)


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
    return groups.total(x) / xp.asarray(groups.count(x), _dtypes.float64, device=x.device)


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
