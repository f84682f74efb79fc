"""The methods of NumPy's arrays that compute. Most are the namespace's functions."""

import operator
import sys
from collections.abc import Callable
from typing import Any

from grilly import _native
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly.array._common._arguments import ArrayLike, DTypeLike
from grilly.array._common._casting import kept_part
from grilly.array._common._conversion import asarray
from grilly.array._common._operands import check_casting
from grilly.array._common._out import deliver
from grilly.array._indexing._taking import take
from grilly.array._logic import _truth
from grilly.array._manipulation import _shapes
from grilly.array._manipulation._repeat import repeat
from grilly.array._math import _cumulative, _extrema, _sums
from grilly.array._ndarray._flat import flatiter
from grilly.array._sorting import _searching, _sorts
from grilly.array._statistics import _moments


def _function(name: str) -> Any:
    return getattr(sys.modules["grilly.array"], name)


def _forwarding(name: str) -> Callable[..., Any]:
    """A method that calls the namespace's function, whose module may depend on this one."""

    def method(self: Array, /, *arguments: Any, **options: Any) -> Any:
        return _function(name)(self, *arguments, **options)

    method.__name__ = method.__qualname__ = name
    method.__doc__ = f"As the function `{name}`."
    return method


def _set_real(x: Array, value: ArrayLike) -> None:
    x.real[...] = value


def _set_imaginary(x: Array, value: ArrayLike) -> None:
    if x.dtype.kind != "c":
        raise TypeError(f"an array of {x.dtype} has no imaginary part to set")
    x.imag[...] = value


def _set_flat(x: Array, value: ArrayLike) -> None:
    x.flat[:] = value


class NumPyMethods:
    real = property(_forwarding("real"), _set_real, doc="A view of the real parts.")
    imag = property(
        _forwarding("imag"), _set_imaginary, doc="The imaginary parts; a view if they exist."
    )
    flat = property(flatiter, _set_flat, doc="The elements in C order, to read or assign.")

    all = _truth.all
    any = _truth.any
    argmax = _searching.argmax
    argmin = _searching.argmin
    argsort = _sorts.argsort
    cumprod = _cumulative.cumprod
    cumsum = _cumulative.cumsum
    max = _extrema.max
    mean = _moments.mean
    min = _extrema.min
    nonzero = _searching.nonzero
    prod = _sums.prod
    ravel = _shapes.ravel
    repeat = repeat
    searchsorted = _searching.searchsorted
    squeeze = _shapes.squeeze
    std = _moments.std
    sum = _sums.sum
    swapaxes = _shapes.swapaxes
    take = take
    var = _moments.var

    argpartition = _forwarding("argpartition")
    clip = _forwarding("clip")
    diagonal = _forwarding("diagonal")
    dot = _forwarding("dot")
    round = _forwarding("round")
    trace = _forwarding("trace")

    def astype(
        self: Any,
        /,
        dtype: DTypeLike,
        order: str | None = "K",
        casting: str = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> Array:
        """As the function `astype`. A cast that the rule `casting` forbids is a TypeError.

        Complex to real warns and drops the imaginary parts, as in NumPy.
        """
        target = _dtypes.as_dtype(dtype)
        if casting != "unsafe":
            check_casting("astype", self.dtype, target, casting)
        if not copy and target == self.dtype and order == "K":
            unchanged: Array = self
            return unchanged
        part = kept_part(self, target)
        result = asarray(part, target, order, copy=bool(copy or part is not self) or None)
        return _native.as_scalar(result) if self._is_scalar else result

    def choose(self: Any, /, *choices: Any, out: Any = None, mode: str = "raise") -> Any:
        """As the function `choose`. The choices may be given one by one."""
        return _function("choose")(self, choices[0] if len(choices) == 1 else choices, out, mode)

    def compress(
        self: Any, /, condition: ArrayLike, axis: int | None = None, out: Any = None
    ) -> Any:
        """As the function `compress`, which takes the condition first."""
        return _function("compress")(condition, self, axis, out)

    def conjugate(self: Any, out: Any = None, /) -> Any:
        """The complex conjugate. An array that is not complex is returned itself."""
        return deliver(
            "conjugate", _function("conj")(self) if self.dtype.kind == "c" else self, out
        )

    conj = conjugate

    def fill(self: Any, /, value: ArrayLike) -> None:
        """Sets every element to one value."""
        if _function("ndim")(value):
            raise ValueError("fill: the value must be a scalar, not a sequence")
        self[...] = value

    def partition(self: Any, kth: Any, /, axis: int = -1, *rest: Any, **options: Any) -> None:
        """As the function `partition`, in place."""
        self[...] = _function("partition")(self, kth, operator.index(axis), *rest, **options)

    def put(self: Any, /, indices: ArrayLike, values: ArrayLike, mode: str = "raise") -> None:
        """As the function `put`."""
        _function("put")(self, indices, values, mode)

    def reshape(self: Any, /, *shape: Any, order: str = "C", copy: bool | None = None) -> Array:
        """As the function `reshape`. The extents may be given one by one."""
        return _shapes.reshape(self, shape[0] if len(shape) == 1 else shape, order, copy=copy)

    def sort(self: Any, /, axis: int = -1, *rest: Any, **options: Any) -> None:
        """As the function `sort`, in place."""
        self[...] = _sorts.sort(self, operator.index(axis), *rest, **options)

    def transpose(self: Any, /, *axes: Any) -> Array:
        """As the function `transpose`. The axes may be given one by one."""
        return _shapes.permute_dims(self, axes[0] if len(axes) == 1 else axes or None)
