"""Arguments that are given once, or for each axis."""

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array


def on_host(value: Any) -> Any:
    """`value`, but NumPy's array or scalar for one of ours. That waits if the device has it."""
    return _native.read_host(value)[()] if type(value) is Array else value


def for_each_axis(value: Any, count: int) -> list[Any]:
    """The items of a sequence of `count`, or that many of anything else. None is our array."""
    value = on_host(value)
    if isinstance(value, str) or not np.iterable(value):
        return [value] * count
    items = [on_host(item) for item in value]
    if len(items) != count:
        raise RuntimeError(
            f"sequence argument must have length equal to input rank: {len(items)} for {count} axes"
        )
    return items


def checked_axes(axes: Any, ndim: int) -> tuple[int, ...]:
    """Distinct axes that are not negative, in the order given. None stands for all."""
    if axes is None:
        return tuple(range(ndim))
    axes = on_host(axes)
    if not (np.isscalar(axes) or isinstance(axes, Iterable)):
        raise ValueError("axes must be an integer, iterable of integers, or None")
    listed: Any = axes if np.iterable(axes) else [axes]
    given = [operator.index(axis) for axis in listed]
    for axis in given:
        if not -ndim <= axis < ndim:
            raise ValueError(f"specified axis: {axis} is out of range for {ndim} dimensions")
    found = tuple([axis % ndim for axis in given])
    if len(set(found)) != len(found):
        raise ValueError(f"axes must be unique, unlike {tuple(given)}")
    return found
