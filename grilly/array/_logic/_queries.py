"""Questions about an array's shape, kind and memory. None reads its elements."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._runtime import _views
from grilly.array._common._arguments import Axes, axes_of
from grilly.array._common._conversion import first_array_in
from grilly.array._common._deprecations import deprecated
from grilly.array._common._function import function
from grilly.array._common._order import is_fortran_contiguous

_ANY_ADDRESS = 4096


def _hollow(a: Any) -> Any:
    """`a` with each Grilly array in it replaced by zeros that take no memory."""
    if type(a) is Array:
        return np.broadcast_to(np.zeros((), a.dtype), a.shape)
    if isinstance(a, list | tuple) and first_array_in(a) is not None:
        return [_hollow(item) for item in a]
    return a


@function
def shape(a: Any) -> tuple[int, ...]:
    """The shape of an array, or of the array that `a` would make."""
    return a.shape if type(a) is Array else np.shape(_hollow(a))


@function
def ndim(a: Any) -> int:
    """The number of axes."""
    return len(shape(a))


@function
def size(a: Any, axis: Axes = None) -> int:
    """The number of elements along these axes; by default, all."""
    extents = shape(a)
    return math.prod([extents[at] for at in axes_of("size", axis, len(extents))])


@function
def isscalar(element: Any) -> bool:
    """Whether this is a Python or NumPy scalar, or a result that NumPy would give as one.

    >>> isscalar(asarray([1, 2]).sum()), isscalar(asarray(3))
    (True, False)
    """
    return element._is_scalar if type(element) is Array else bool(np.isscalar(element))


@function
def iterable(y: Any) -> bool:
    """Whether `y` can be iterated over."""
    return np.iterable(y)


@function
def iscomplexobj(x: Any) -> bool:
    """Whether the dtype is complex, whatever the values."""
    return np.iscomplexobj(_hollow(x))


@function
def isrealobj(x: Any) -> bool:
    """Whether the dtype is not complex."""
    return not iscomplexobj(x)


@function
def isfortran(a: Any) -> bool:
    """Whether the array is contiguous in Fortran order and not in C order."""
    if type(a) is Array:
        deprecated("2.6", "numpy.isfortran is deprecated. Use a.flags.fnc instead.")
        return is_fortran_contiguous(a) and not _views.is_contiguous(a)
    return np.isfortran(a)


def _footprint(x: Array) -> NDArray[Any]:
    """An array with the layout of `x` at a made-up address. It must never be read."""
    interface = {
        "version": 3,
        "data": (_ANY_ADDRESS + x._offset * x.itemsize, True),
        "typestr": f"|V{x.itemsize}",
        "shape": x.shape,
        "strides": x.strides,
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))


def _overlap(test: Any, a: Any, b: Any, max_work: int) -> bool:
    if type(a) is Array and type(b) is Array:
        if _native.shares_storage(a, b):
            return bool(test(_footprint(a), _footprint(b), max_work))
        if a.device.kind != "host" and b.device.kind != "host":
            return False
    hosted = [_native.read_host(x) if type(x) is Array else x for x in (a, b)]
    return bool(test(*hosted, max_work))


@function
def shares_memory(a: Any, b: Any, /, max_work: int = -1) -> bool:
    """Whether some element lies in both arrays. Comparing with an array on the host waits.

    >>> x = arange(4)
    >>> shares_memory(x, x[1:]), shares_memory(x[::2], x[1::2])
    (True, False)
    """
    return _overlap(np.shares_memory, a, b, max_work)


@function
def may_share_memory(a: Any, b: Any, /, max_work: int = 0) -> bool:
    """Whether the ranges of memory that the arrays span overlap; see `shares_memory`."""
    return _overlap(np.may_share_memory, a, b, max_work)
