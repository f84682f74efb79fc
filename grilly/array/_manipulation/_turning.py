"""Mirroring, turning and rolling an array."""

import operator
from collections.abc import Sequence

from numpy.exceptions import AxisError

from grilly import _native
from grilly._native import Array
from grilly._runtime import _views
from grilly._runtime._warnings import warn
from grilly.array._common._arguments import (
    ArrayLike,
    Axes,
    axes_of,
    axis_of,
    broadcast_shape,
    integers_of,
)
from grilly.array._common._conversion import as_array
from grilly.array._common._function import Operand, function, with_shortcut
from grilly.array._common._order import copy_in
from grilly.array._manipulation._extending import extended
from grilly.array._manipulation._shapes import moveaxis


def _mirrored(name: str, x: Array, axis: int) -> Array:
    if x.ndim <= axis:
        raise ValueError(f"{name}: needs {axis + 1} or more dimensions, not shape {x.shape}")
    return flip(x, axis)


@function
def fliplr(m: Operand) -> Array:
    """A view with the second axis reversed."""
    return _mirrored("fliplr", m, 1)


@function
def flipud(m: Operand) -> Array:
    """A view with the first axis reversed."""
    return _mirrored("flipud", m, 0)


@function
def rot90(m: Operand, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    """A view turned by `k` right angles, from the first of `axes` towards the second.

    >>> rot90(asarray([[1, 2], [3, 4]])).tolist()
    [[2, 4], [1, 3]]
    """
    if len(axes) != 2:
        raise ValueError(f"rot90: needs two axes, not {axes}")
    first, second = axes_of("rot90", axes, m.ndim)
    if isinstance(k, float):
        warn(f"rot90: k should be an integer, not {k}", DeprecationWarning)
        k = int(k)
    turns = operator.index(k) % 4
    m = flip(m, ((), (second,), (first, second), (first,))[turns])
    order = list(range(m.ndim))
    if turns % 2:
        order[first], order[second] = second, first
    return _views.permuted(m, order)


@function
def rollaxis(a: Operand, axis: int, start: int = 0) -> Array:
    """A view with `axis` moved to just before the axis that was at `start`."""
    axis = axis_of("rollaxis", axis, a.ndim)
    if not -a.ndim <= start <= a.ndim:
        raise AxisError(f"rollaxis: start must be from {-a.ndim} to {a.ndim}, not {start}")
    before = start + a.ndim if start < 0 else start
    return moveaxis(a, axis, before - (axis < before))


@with_shortcut(_native.plain_flip)
@function
def flip(m: Operand, axis: Axes = None) -> Array:
    """A view with these axes reversed; by default, all."""
    axes = axes_of("flip", axis, m.ndim)
    return m[(*(slice(None, None, -1 if at in axes else 1) for at in range(m.ndim)), ...)]


@function
def roll(a: ArrayLike, shift: int | tuple[int, ...], axis: Axes = None) -> Array:
    """A copy with the elements shifted cyclically along each axis; by default, in C order."""
    x = as_array(a)
    if axis is None:
        return _views.reshaped(roll(_views.reshaped(x, (x.size,)), shift, 0), x.shape)
    # NumPy truncates a shift such as `n / 2`.
    shifts, axes = integers_of(int(shift) if isinstance(shift, float) else shift), integers_of(axis)
    (count,) = broadcast_shape("roll", (len(shifts),), (len(axes),))
    totals = [0] * x.ndim
    for turn in range(count):
        totals[axis_of("roll", axes[turn % len(axes)], x.ndim)] += shifts[turn % len(shifts)]
    if x.size == 0:
        return copy_in("roll", "K", x, x.dtype)
    before = [total % extent for total, extent in zip(totals, x.shape, strict=True)]
    return extended(x, before, x.shape, "wrap", _native.memory_order(x))
