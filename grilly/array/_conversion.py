"""Into and out of Grilly arrays: other data, other dtypes and other devices."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _device, _dtypes, _native
from grilly._device import Device
from grilly._dtypes import DType, kind_of
from grilly._native import Array
from grilly.array._arguments import DeviceLike, DTypeLike, dtype_or

__all__ = ["asarray", "asnumpy"]


def cast(x: Array, dtype: DType) -> Array:
    """`x` itself if it has the dtype, else a converted copy."""
    if x.dtype == dtype:
        return x
    if x.dtype.kind == "c" and kind_of(dtype) not in "bc":
        raise TypeError(
            f"casting {x.dtype} to {dtype} would discard the imaginary parts; take real(x) first"
        )
    return _native.convert(x, dtype)


def _from_array(x: Array, dtype: DType, device: Device, copy: bool | None) -> Array:
    if x.dtype == dtype and x.device is device:
        return _native.convert(x, dtype) if copy else x
    if copy is False:
        raise ValueError(
            f"asarray: copy=False, but going from {x.dtype} on {x.device} to {dtype} on {device}"
            " needs a copy"
        )
    x = cast(x, dtype)
    return x if x.device is device else _native.adopt_host(device._context, asnumpy(x))


def _can_share(data: NDArray[Any]) -> bool:
    whole_elements = not any(stride % data.itemsize for stride in data.strides)
    return data.flags.aligned and data.dtype.isnative and whole_elements


def _holds_python_numbers_only(obj: Any) -> bool:
    if isinstance(obj, list | tuple):
        return all(map(_holds_python_numbers_only, obj))
    return isinstance(obj, range | int | float | complex) and not isinstance(obj, np.generic)


def _from_other(obj: Any, dtype: DType | None, device: Device, copy: bool | None) -> Array:
    shares = device.kind == "host"
    if copy is False and not shares:
        raise ValueError(f"asarray: copy=False, but host data must be copied to reach {device}")
    data = np.array(obj, dtype, copy=copy if shares else True, order="K" if shares else "C")
    dtype_found = _dtypes.as_dtype(data.dtype)
    if dtype is None and not device._has_float64 and _holds_python_numbers_only(obj):
        dtype_found = _dtypes.within_reach(dtype_found, False)
    if data.dtype != dtype_found or not _can_share(data):
        if copy is False:
            raise ValueError("asarray: copy=False, but the data is unaligned or byte-swapped")
        data = data.astype(dtype_found, order="C")
    return _native.adopt_host(device._context, data)


def asarray(
    obj: Any,
    /,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
) -> Array:
    """An array from a Grilly or NumPy array, a scalar, a nested sequence or a buffer.

    A Grilly array that already fits comes back as it is, unless `copy` is true. Other data is
    copied for a Vulkan device, and uploaded when a kernel first needs it; on `cpu` its memory is
    shared where possible. `copy=False` raises ValueError if a copy is needed.

    >>> asarray([[1, 2], [3, 4]], dtype="float32").shape
    (2, 2)
    """
    if isinstance(obj, Array):
        target = obj.device if device is None else Device(device)
        return _from_array(obj, dtype_or(dtype, obj.dtype), target, copy)
    chosen = None if dtype is None else _dtypes.as_dtype(dtype)
    if device is None and isinstance(obj, list | tuple) and obj and isinstance(obj[0], Array):
        device = obj[0].device
    return _from_other(obj, chosen, _device.resolve(device), copy)


def as_array(x: Any) -> Array:
    """`asarray` for a function's operand."""
    return x if isinstance(x, Array) else asarray(x)


def as_arrays(name: str, *operands: Any) -> list[Array]:
    """The operands as arrays on the one device that those which are arrays already share."""
    devices = dict.fromkeys(x.device for x in operands if isinstance(x, Array))
    if len(devices) > 1:
        listed = " and ".join(map(str, devices))
        raise ValueError(
            f"{name}: the arrays are on different devices, {listed}; move one with to_device"
        )
    device = next(iter(devices), None)
    return [x if isinstance(x, Array) else asarray(x, device=device) for x in operands]


def asnumpy(x: Any, /) -> NDArray[Any]:
    """A NumPy copy of `x`. Waits for the device, and downloads only if `x` has changed.

    Unlike `numpy.asarray(x)`, the result shares nothing, so `x` stays on its device at full speed.

    >>> asnumpy(asarray([1, 2]) * 2)
    array([2, 4])
    """
    return np.array(_native.read_host(x) if isinstance(x, Array) else x, order="C")
