"""Sorting functions. They wait for nothing.

NaN comes last, the two zeros count as equal, and complex numbers are ordered by their
real and then their imaginary parts, all as in NumPy.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _host
from grilly._native import Array
from grilly._ops.sorting.on_host import stable_argsort, stable_sort
from grilly._ops.sorting.sort import sorted_values, sorting_order
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import ArrayLike, axis_of
from grilly.array._common._conversion import as_array
from grilly.array._common._function import function
from grilly.array._common._order import along_in_order


def comparable(data: NDArray[Any]) -> NDArray[Any]:
    """The values in a dtype that NumPy orders properly: bfloat16's own order ignores NaN."""
    return data.astype(np.float32) if _dtypes.is_bfloat16(data.dtype) else data


def _reversing(data: NDArray[Any]) -> NDArray[Any]:
    """A map that reverses the order of numbers, keeps NaN, and is its own inverse."""
    return ~data if data.dtype.kind in "biu" else -data


def _argsort_on_host(data: NDArray[Any], axis: int, descending: bool, stable: bool) -> Any:
    keys = comparable(data)
    return (stable_argsort if stable else np.argsort)(
        _reversing(keys) if descending else keys, axis
    )


def _sort_on_host(data: NDArray[Any], axis: int, descending: bool, stable: bool) -> Any:
    if _dtypes.is_bfloat16(data.dtype):
        return np.take_along_axis(data, _argsort_on_host(data, axis, descending, stable), axis)
    sort = stable_sort if stable else np.sort
    return _reversing(sort(_reversing(data), axis)) if descending else sort(data, axis)


def _operand(name: str, x: ArrayLike, axis: int | None) -> tuple[Array, int]:
    x = as_array(x)
    if axis is None:
        return _views.reshaped(x, (x.size,)), 0
    return x, axis_of(name, axis, x.ndim)


def _is_stable(name: str, kind: str | None, order: None, stable: bool | None) -> bool:
    if order is not None:
        raise ValueError(f"{name}: order names the fields of records, and this array has none")
    if kind is not None and str(kind)[:1].lower() not in ("q", "h", "m", "s"):
        raise ValueError(f"{name}: kind is quicksort, heapsort, mergesort or stable, not {kind!r}")
    return stable is None or bool(stable)


def _along(axis: int, sort: Callable[[Array, bool], Array], x: Array, descending: bool) -> Array:
    if axis == x.ndim - 1:
        return sort(x, descending)
    swap = list(range(x.ndim))
    swap[axis], swap[-1] = swap[-1], swap[axis]
    return _views.contiguous(_views.permuted(sort(_views.permuted(x, swap), descending), swap))


@function
def sort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """A sorted copy of `a` along `axis`; with `axis=None`, of `a` flattened.

    In both directions NaNs come last and equal elements keep their order, whatever the `kind`;
    `stable=False` lets the host reorder them.

    >>> sort(asarray([3, 1, 2]), descending=True).tolist()
    [3, 2, 1]
    """
    stable = _is_stable("sort", kind, order, stable)
    x, axis = _operand("sort", a, axis)
    if x.size == 0:
        return _views.allocate(x, x.shape, x.dtype)

    def in_c_order(x: Array, axis: int) -> Array:
        if not _host.takes("sort", x):
            return _along(axis, sorted_values, x, bool(descending))
        result: Array = _host.call(_sort_on_host, x, axis, bool(descending), stable)
        return result

    return along_in_order(in_c_order, x, axis)


@function
def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """The int64 positions along `axis` that put `a` in the order of `sort`.

    >>> argsort(asarray([3, 1, 3]), descending=True).tolist()
    [0, 2, 1]
    """
    stable = _is_stable("argsort", kind, order, stable)
    x = as_array(a)
    x, axis = _operand("argsort", x if x.ndim else x[None], axis)
    if x.size == 0:
        return _views.allocate(x, x.shape, _dtypes.int64)
    if _host.takes("argsort", x):
        result: Array = _host.call(_argsort_on_host, x, axis, bool(descending), stable)
        return result
    return _along(axis, sorting_order, x, bool(descending))
