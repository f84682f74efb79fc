"""NumPy's `order` argument. An array in another order is a C-ordered one with its axes permuted."""

from collections.abc import Callable, Sequence

from grilly import _native
from grilly._native import Array
from grilly._runtime import _views
from grilly._runtime._dtypes import DType


def order_of(name: str, order: str | None, allowed: str = "CFAK") -> str:
    """The order's capital letter. None gives K where that is allowed, else C."""
    if order is None:
        return "K" if "K" in allowed else "C"
    if not isinstance(order, str):
        raise TypeError(f"{name}: order must be a string, not {type(order).__name__}")
    if len(order) != 1 or order.upper() not in allowed:
        raise ValueError(f"{name}: order must be one of {', '.join(allowed)}, not {order!r}")
    return order.upper()


def reversed_axes(x: Array) -> Array:
    return _native.view(x, x.shape[::-1], x._strides[::-1])


def is_fortran_contiguous(x: Array) -> bool:
    return _views.is_contiguous(reversed_axes(x))


def means_fortran(name: str, order: str | None, x: Array, allowed: str = "CFAK") -> bool:
    """Whether `order` asks for Fortran order of a new array that is modelled on `x`."""
    letter = order_of(name, order, allowed)
    if letter == "A":
        return is_fortran_contiguous(x) and not _views.is_contiguous(x)
    return letter == "F"


def fits(name: str, order: str | None, x: Array) -> bool:
    """Whether `x` will do as it is."""
    letter = order_of(name, order)
    if letter == "C":
        return _views.is_contiguous(x)
    return letter != "F" or is_fortran_contiguous(x)


def axes_in(name: str, order: str | None, x: Array, ndim: int) -> Sequence[int] | None:
    """The axes of a new array that is modelled on `x`, from slowest to fastest. None is C order."""
    if order_of(name, order) == "K":
        return _native.memory_order(x) if ndim == x.ndim else None
    return range(ndim)[::-1] if ndim > 1 and means_fortran(name, order, x) else None


def restored(x: Array, axes: Sequence[int]) -> Array:
    """Undoes a permutation of the axes of a new array, in place, so that it is no view."""
    _native.rebind(x, _views.permuted(x, sorted(range(len(axes)), key=axes.__getitem__)))
    return x


def as_fortran(x: Array) -> Array:
    """Reverses the axes of a new array, as `restored` does."""
    return restored(x, range(x.ndim)[::-1])


def copy_in(name: str, order: str | None, x: Array, dtype: DType) -> Array:
    # A selection will be in C order, and asking it for its strides would wait.
    if order in ("K", "C") and _native.is_selection(x):
        return _native.convert(x, dtype)
    axes = _native.memory_order(x) if order == "K" else axes_in(name, order, x, x.ndim)
    if axes is None:
        return _native.convert(x, dtype)
    return restored(_native.convert(_views.permuted(x, axes), dtype), axes)


def along_in_order(compute: Callable[[Array, int], Array], x: Array, axis: int) -> Array:
    """`compute(x, axis)`, which gives C order, in the memory order of `x` instead."""
    axes = _native.memory_order(x)
    if axes is None:
        return compute(x, axis)
    return restored(compute(_views.permuted(x, axes), axes.index(axis)), axes)
