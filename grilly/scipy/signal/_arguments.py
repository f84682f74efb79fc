"""Coefficients that the host must know, operands that may be small tables, and axes."""

import math
from typing import Any

import numpy as np
import scipy.signal
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.constants import constant
from grilly._runtime import _device, _dtypes, _recording, _views
from grilly._runtime._dtypes import DType
from grilly.array._common._conversion import as_arrays, first_array_in


def read(value: Any) -> NDArray[Any]:
    """A filter's design as NumPy's array. That waits if only the device has it."""
    if type(value) is Array:
        notes = _recording.current_notes()
        if notes is None or value.device.kind == "host" or notes.launches.made(value):
            return _native.read_host(value)
        _recording.forbid_replays(
            "it reads a filter's design from an array; let it name one of NumPy's, or a list"
        )
        with _recording.unrecorded():
            return _native.read_host(value)
    if isinstance(value, list | tuple) and first_array_in(value) is not None:
        return np.array([read(item) for item in value])
    data = np.asarray(value)
    if isinstance(value, np.ndarray | np.generic):
        return data
    return data.astype(_dtypes.defaulted(data.dtype), copy=False)


def designed(name: str, *arguments: Any, **options: Any) -> Any:
    """Calls that function of `scipy.signal` on the host, where `grilly.jit` need not watch it."""
    with _recording.unrecorded():
        return getattr(scipy.signal, name)(*arguments, **options)


def operands(name: str, *given: Any) -> list[Array]:
    """Arrays on one device, which are only to be read. A small one from the host is kept there."""
    devices = (x.device for x in given if type(x) is Array)
    device = _device.resolve(next(devices, None))

    def converted(x: Any) -> Any:
        is_nested = isinstance(x, list | tuple) and first_array_in(x) is not None
        if type(x) is Array or is_nested or device.kind == "host":
            return x
        data = read(x)
        return constant(data.astype(_dtypes.as_dtype(data.dtype), copy=False), device)

    return as_arrays(name, *map(converted, given))


def table(data: NDArray[Any], beside: Array, dtype: DType | None = None) -> Array:
    """Values that the host has worked out, on the device of `beside`."""
    return constant(data.astype(data.dtype if dtype is None else dtype, copy=False), beside.device)


def inexact(dtype: DType) -> DType:
    """The dtype in which `scipy.fft` takes such data."""
    return _dtypes.default_float() if dtype.kind in "biu" else _dtypes.computing_dtype(dtype)


def along(x: Array, axis: int, *bounds: int | None) -> Array:
    """The view of `slice(*bounds)` along an axis that is not negative."""
    return x[(*(slice(None),) * axis, slice(*bounds))]


def in_three_axes(x: Array, axis: int) -> Array:
    """With the axes before `axis` as one, and those after it as another."""
    shape = math.prod(x.shape[:axis]), x.shape[axis], math.prod(x.shape[axis + 1 :])
    return _views.reshaped(x, shape)


def with_extent(shape: tuple[int, ...], axis: int, extent: int) -> tuple[int, ...]:
    return (*shape[:axis], extent, *shape[axis + 1 :])
