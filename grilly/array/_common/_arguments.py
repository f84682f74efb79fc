"""Checks and normalises the arguments that many functions share."""

import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.exceptions import AxisError

from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType

Scalar: TypeAlias = bool | int | float | complex | np.generic
# Functions also take what `asarray` takes.
ArrayLike: TypeAlias = Array | Scalar | np.ndarray[Any, Any] | Sequence[Any]
DTypeLike: TypeAlias = DType | type | str
DeviceLike: TypeAlias = Device | str
Axes: TypeAlias = int | tuple[int, ...] | None
ShapeLike: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

MOST_DIMENSIONS = 64
# Shapes, axes and shifts are short. A long range or array in their place takes long to read.
_MOST_LISTED = 4096
# Each takes a Python object or a turn of a loop, so this many take minutes and gigabytes.
_MOST_STEPS = 2**26


def integers_of(given: Any) -> tuple[int, ...]:
    """One integer, or a sequence of them, as a tuple."""
    if isinstance(given, tuple | list):
        return tuple(map(operator.index, given))
    if isinstance(given, range) or getattr(given, "ndim", 0) > 0:
        if len(given[: _MOST_LISTED + 1]) > _MOST_LISTED:
            raise ValueError(f"over {_MOST_LISTED} numbers were given as a shape or as axes")
        return tuple(map(operator.index, given))
    return (operator.index(given),)


def ndim_of(name: str, given: SupportsIndex) -> int:
    if (ndim := operator.index(given)) > MOST_DIMENSIONS:
        raise ValueError(f"{name}: an array has at most {MOST_DIMENSIONS} dimensions, not {ndim}")
    return ndim


def check_steps(name: str, what: str, count: float) -> None:
    """Refuses a count that a loop in Python would not get through."""
    if count > _MOST_STEPS:
        raise ValueError(f"{name}: {what} can be at most {_MOST_STEPS}, not {count}")


def axis_of(name: str, axis: SupportsIndex, ndim: int) -> int:
    index = operator.index(axis)
    if not -ndim <= index < ndim:
        raise AxisError(index, ndim, name)
    return index % ndim


def axes_of(name: str, axis: Axes | Sequence[int], ndim: int) -> tuple[int, ...]:
    """Distinct, non-negative axes in the order given. None means all."""
    if axis is None:
        return tuple(range(ndim))
    axes = tuple([axis_of(name, one, ndim) for one in integers_of(axis)])
    if len(set(axes)) != len(axes):
        raise ValueError(f"{name}: repeated axis in {axis}")
    return axes


def broadcast_shape(name: str, *shapes: Sequence[int]) -> tuple[int, ...]:
    result = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, extent in enumerate(shape, len(result) - len(shape)):
            if extent < 0 or (extent != 1 and result[axis] not in (1, extent)):
                listed = " ".join(str(tuple(shape)) for shape in shapes)
                raise ValueError(f"{name}: shapes {listed} could not be broadcast together")
            if extent != 1:
                result[axis] = extent
    return tuple(result)


def dtype_or(given: DTypeLike | None, default: DType) -> DType:
    return default if given is None else _dtypes.as_dtype(given)


def common_dtype(*arrays: Array) -> DType:
    """The promoted dtype. Where float32 is the default, only an explicit float64 gives that."""
    dtypes = {array.dtype for array in arrays}
    if len(dtypes) == 1:
        return dtypes.pop()
    return _dtypes.defaulted(_dtypes.promote(dtypes), dtypes)


def reduced_axes(axis: Any, ndim: int) -> Any:
    """NumPy lets most reductions name axis 0 or -1 of a 0-d array, which has none."""
    return None if ndim == 0 and isinstance(axis, int | np.integer) and axis in (0, -1) else axis


def device_like(device: DeviceLike | None, like: Any) -> DeviceLike | None:
    """The device that `device`, or else NumPy's `like`, asks for."""
    if like is not None and not hasattr(like, "__array_function__"):
        raise TypeError(f"like must be an array, not {type(like).__name__}")
    return like.device if device is None and type(like) is Array else device
