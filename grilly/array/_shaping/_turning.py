"""Views that mirror or turn an array."""

import operator
from collections.abc import Sequence

from numpy.exceptions import AxisError

from grilly import _views
from grilly._native import Array
from grilly._warnings import warn
from grilly.array._arguments import ArrayLike, axes_of, axis_of
from grilly.array._conversion import as_array
from grilly.array._manipulation import flip, moveaxis

__all__ = ["fliplr", "flipud", "rollaxis", "rot90"]


def _mirrored(name: str, x: Array, axis: int) -> Array:
    if x.ndim <= axis:
        raise ValueError(f"{name}: needs {axis + 1} or more dimensions, not shape {x.shape}")
    return flip(x, axis)


def fliplr(m: ArrayLike) -> Array:
    """A view with the second axis reversed."""
    return _mirrored("fliplr", as_array(m), 1)


def flipud(m: ArrayLike) -> Array:
    """A view with the first axis reversed."""
    return _mirrored("flipud", as_array(m), 0)


def rot90(m: ArrayLike, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    """A view turned by `k` right angles, from the first of `axes` towards the second.

    >>> rot90(asarray([[1, 2], [3, 4]])).tolist()
    [[2, 4], [1, 3]]
    """
    x = as_array(m)
    if len(axes) != 2:
        raise ValueError(f"rot90: needs two axes, not {axes}")
    first, second = axes_of("rot90", axes, x.ndim)
    if isinstance(k, float):
        warn(f"rot90: k should be an integer, not {k}", DeprecationWarning)
        k = int(k)
    turns = operator.index(k) % 4
    x = flip(x, ((), (second,), (first, second), (first,))[turns])
    order = list(range(x.ndim))
    if turns % 2:
        order[first], order[second] = second, first
    return _views.permuted(x, order)


def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> Array:
    """A view with `axis` moved to just before the axis that was at `start`."""
    x = as_array(a)
    axis = axis_of("rollaxis", axis, x.ndim)
    if not -x.ndim <= start <= x.ndim:
        raise AxisError(f"rollaxis: start must be from {-x.ndim} to {x.ndim}, not {start}")
    before = start + x.ndim if start < 0 else start
    return moveaxis(x, axis, before - (axis < before))
