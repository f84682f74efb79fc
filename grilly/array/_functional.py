"""Calling a function for each line, or each axis, of an array."""

import contextlib
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from grilly._native import Array
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import axis_of, integers_of
from grilly.array._common._conversion import as_arrays
from grilly.array._common._function import Operand, function
from grilly.array._manipulation._shapes import expand_dims, moveaxis


def _room_for(first: Any, x: Array, others: tuple[int, ...]) -> Any:
    """An array for results like `first`: NumPy's, if they have a mask or are no numbers."""
    is_subclass = isinstance(first, np.ndarray) and type(first) not in (np.ndarray, np.matrix)
    if not is_subclass:
        with contextlib.suppress(_dtypes.UnsupportedDTypeError):
            model = as_arrays("apply_along_axis", x, first)[1]
            return _views.allocate(x, others + model.shape, model.dtype)
    return np.zeros_like(np.asanyarray(first), shape=others + np.shape(first))


@function
def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: Operand, *args: Any, **kwargs: Any
) -> Any:
    """A new array of the results of `func1d` for each line along `axis`, whose place they take.

    The first result sets the shape and the dtype. This is a Python loop, with launches for each
    line, so a function's own `axis` argument is far quicker.
    """
    axis = axis_of("apply_along_axis", axis, arr.ndim)
    lines = moveaxis(arr, axis, -1)
    others = lines.shape[:-1]
    results = None
    for index in itertools.product(*map(range, others)):
        value = func1d(lines[(*index, ...)], *args, **kwargs)
        if results is None:
            results = _room_for(value, arr, others)
        results[(*index, ...)] = value
    if results is None:
        raise ValueError(f"apply_along_axis: shape {arr.shape} has no lines along axis {axis}")
    axes = range(results.ndim)
    return results.transpose([*axes[:axis], *axes[len(others) :], *axes[axis : len(others)]])


@function
def apply_over_axes(func: Callable[..., Any], a: Operand, axes: int | Sequence[int]) -> Array:
    """The result of `func(a, axis)` for each axis in turn. An axis that it drops is put back.

    >>> apply_over_axes(sum, ones((2, 3, 4)), [0, 2]).shape
    (1, 3, 1)
    """
    for given in integers_of(axes):
        axis = axis_of("apply_over_axes", given, a.ndim)
        result = as_arrays("apply_over_axes", a, func(a, axis))[1]
        if result.ndim not in (a.ndim, a.ndim - 1):
            raise ValueError(f"apply_over_axes: the function made {result.shape} of {a.shape}")
        a = result if result.ndim == a.ndim else expand_dims(result, axis)
    return a
