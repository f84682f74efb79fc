"""Functions that add or reorder axes."""

from typing import Any

from grilly.scipy._function import unplanned_function
from grilly.scipy.sparse._arguments import axes_of, is_integer, on_device


@unplanned_function
def expand_dims(A: Any, /, *, axis: int = 0) -> Any:
    """A COO copy with a new axis of extent one."""
    if not is_integer(axis) or not -A.ndim - 1 <= axis <= A.ndim:
        raise ValueError(f"expand_dims: axis {axis!r} is out of range for {A.ndim + 1} axes")
    source, at = on_device(A), axis % (A.ndim + 1)
    entries = source.tocoo(copy=True)._entries().reshaped((*A.shape[:at], 1, *A.shape[at:]))
    return source._kin("coo")._from_entries(entries)


@unplanned_function
def permute_dims(A: Any, axes: Any = None, copy: bool = False) -> Any:
    """The axes in another order, as COO."""
    if not isinstance(axes, tuple | list | None):
        raise TypeError(f"permute_dims: axes must be a tuple of integers, not {axes!r}")
    source, axes = on_device(A), tuple(range(A.ndim)[::-1] if axes is None else axes)
    if len(axes) != A.ndim:
        raise ValueError(f"permute_dims: {axes} does not name each of {A.ndim} axes")
    axes_of(axes, A.ndim)
    order = [it % A.ndim for it in axes]
    if order == sorted(order):
        return source._or_copy(copy)
    return source._kin("coo")._from_entries(source._entries().transposed(order))._or_copy(copy)


@unplanned_function
def swapaxes(A: Any, axis1: int, axis2: int) -> Any:
    """A copy with two axes swapped."""
    if not all(is_integer(it) and -A.ndim <= it < A.ndim for it in (axis1, axis2)):
        raise ValueError(f"swapaxes: axes {axis1} and {axis2} are not among {A.ndim}")
    order = list(range(A.ndim))
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return permute_dims(A, order, copy=True)


@unplanned_function
def matrix_transpose(A: Any) -> Any:
    """`A.mT`."""
    return on_device(A).mT if A.format not in ("lil", "dok") else A.mT
