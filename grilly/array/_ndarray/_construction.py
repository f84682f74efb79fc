"""Calling `ndarray`, and deriving a class from it."""

import numbers
from typing import Any

import numpy as np

from grilly._native import Array
from grilly.array._common._arguments import DeviceLike, DTypeLike, ShapeLike
from grilly.array._common._foreign import routed
from grilly.array._common._on_host import leave_to_numpy, run_for_foreign
from grilly.array._creation._filled import empty


class _OnHost(np.ndarray):
    """The base of a program's subclasses of `ndarray`, which are NumPy's arrays."""

    def view(self, *arguments: Any, **options: Any) -> Any:
        def plain(value: Any) -> Any:
            return np.ndarray if value is Array else value

        return super().view(*map(plain, arguments), **{k: plain(v) for k, v in options.items()})

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: Any = False, /) -> Any:
        data = np.asarray(array) if type(array) is Array else array
        return super().__array_wrap__(data, context, return_scalar)


class _OverridingUfuncs(_OnHost):
    """The base of those that define `__array_ufunc__`, and pass the operands on to `super()`."""

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **kwargs: Any) -> Any:
        # NumPy's method declines Grilly's arrays, which `asarray` gives such a class.
        return leave_to_numpy(super().__array_ufunc__, (ufunc, method, *inputs), kwargs)


def derive(_: type, name: str, bases: tuple[type, ...], members: Any, **options: Any) -> type:
    on_host = _OverridingUfuncs if members.get("__array_ufunc__") else _OnHost
    bases = tuple([on_host if base is Array else base for base in bases])
    return type(name, bases, members, **options)


def is_subclass(_: type, candidate: type) -> bool:
    return candidate is Array or issubclass(candidate, np.ndarray)


def construct(
    cls: Any,
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    buffer: Any = None,
    offset: int = 0,
    strides: Any = None,
    order: str | None = None,
    *,
    device: DeviceLike | None = None,
) -> Any:
    """As `empty`, or with `buffer` an array that shares its memory."""
    # `statistics` gives its exact result to the type of the elements.
    if isinstance(shape, numbers.Rational) and not isinstance(shape, numbers.Integral):
        return np.float64(shape)
    options: dict[str, Any] = {"dtype": dtype, "order": order, "device": device}
    if cls is Array and buffer is None and strides is None:
        return routed("empty", empty, np.ndarray, (shape,), options)
    arguments = (np.ndarray if cls is Array else cls, shape)
    options |= {"buffer": buffer, "offset": offset, "strides": strides}
    return run_for_foreign(np.ndarray.__new__, arguments, options)
