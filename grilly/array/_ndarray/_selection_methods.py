"""The array's methods that select, order or assign elements."""

import operator
from typing import Any, cast

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly.array._common._arguments import ArrayLike
from grilly.array._common._conversion import is_number
from grilly.array._common._function import as_method, method, planned
from grilly.array._indexing import _choosing, _putting, _taking
from grilly.array._logic._queries import ndim
from grilly.array._manipulation import _repeat
from grilly.array._math import _elementwise
from grilly.array._ndarray._flat import flatiter
from grilly.array._products import _trace
from grilly.array._sorting import _extracting, _ordering, _searching, _sorts


def _set_real(x: Array, value: ArrayLike) -> None:
    x.real[...] = value


def _set_imaginary(x: Array, value: ArrayLike) -> None:
    if x.dtype.kind != "c":
        raise TypeError(f"an array of {x.dtype} has no imaginary part to set")
    x.imag[...] = value


def _set_flat(x: Array, value: ArrayLike) -> None:
    x.flat[:] = value


class SelectionMethods:
    real = property(_elementwise.real, _set_real, doc="A view of the real parts.")
    imag = property(
        _elementwise.imag, _set_imaginary, doc="The imaginary parts; a view if they exist."
    )
    flat = property(flatiter, _set_flat, doc="The elements in C order, to read or assign.")

    argpartition = as_method(_ordering.argpartition, positional_only=1)
    diagonal = as_method(_trace.diagonal)
    nonzero = as_method(_searching.nonzero)
    repeat = as_method(_repeat.repeat, positional_only=1)
    searchsorted = as_method(_searching.searchsorted, positional_only=1)
    take = as_method(_taking.take, positional_only=1)

    @method
    def argsort(
        self: Any,
        /,
        axis: int | None = -1,
        kind: str | None = None,
        order: None = None,
        *,
        stable: bool | None = None,
        descending: bool | None = None,
    ) -> Array:
        """As the function `argsort`."""
        return _sorts.argsort(self, axis, kind, order, stable=stable, descending=bool(descending))

    @method
    def choose(self: Any, /, *choices: Any, out: Array | None = None, mode: str = "raise") -> Array:
        """As the function `choose`. The choices may be given one by one."""
        return _choosing.choose(self, choices[0] if len(choices) == 1 else choices, out, mode)

    @method
    def compress(
        self: Any, /, condition: ArrayLike, axis: int | None = None, out: Array | None = None
    ) -> Array:
        """As the function `compress`, which takes the condition first."""
        return _extracting.compress(cast(Array, condition), self, axis, out)

    @planned
    def fill(self: Any, /, value: ArrayLike) -> None:
        """Sets every element to one value."""
        if type(value) not in (int, float) and ndim(value):
            raise ValueError("fill: the value must be a scalar, not a sequence")
        if is_number(value) and not np.can_cast(np.min_scalar_type(value), self.dtype):
            _native.note_escape()  # NumPy may warn as it converts, which a plan would not repeat
        self[...] = value

    @method
    def partition(
        self: Any,
        kth: ArrayLike,
        /,
        axis: int = -1,
        kind: str = "introselect",
        order: None = None,
        descending: bool | None = None,
    ) -> None:
        """As the function `partition`, in place."""
        self[...] = _ordering.partition(self, kth, operator.index(axis), kind, order, descending)

    @method
    def put(self: Any, indices: ArrayLike, values: ArrayLike, /, mode: str = "raise") -> None:
        """As the function `put`."""
        _putting.put(self, indices, values, mode)

    @method
    def sort(
        self: Any,
        /,
        axis: int = -1,
        kind: str | None = None,
        order: None = None,
        *,
        stable: bool | None = None,
        descending: bool | None = None,
    ) -> None:
        """As the function `sort`, in place."""
        self[...] = _sorts.sort(
            self, operator.index(axis), kind, order, stable=stable, descending=bool(descending)
        )
