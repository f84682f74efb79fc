"""DLPack. No other library can use a Vulkan buffer's address, so all exchange is in host memory."""

from enum import IntEnum
from typing import Any, cast

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._device import Device
from grilly.array._common._arguments import DeviceLike
from grilly.array._common._conversion import asarray

_LARGEST_BYTES = 2**47  # as for a new array


class _DeviceType(IntEnum):
    CPU = 1


def dlpack_device(self: Array, /) -> tuple[int, int]:
    """The CPU, wherever the array is: its host side is what `__dlpack__` hands over."""
    return _DeviceType.CPU, 0


def dlpack(
    self: Array,
    /,
    *,
    stream: Any = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """A capsule that shares the host side, as `numpy.asarray` does, or a copy of it."""
    if stream is not None:
        raise ValueError("__dlpack__: the export is in host memory, so stream must be None")
    if dl_device is not None and tuple(dl_device) != dlpack_device(self):
        raise BufferError(f"__dlpack__: cannot export to DLPack device {dl_device}, only the CPU")
    if _dtypes.is_bfloat16(self.dtype):
        raise BufferError("__dlpack__: bfloat16 cannot be exported; cast it to float32")
    data = _native.read_host(self) if copy else _native.export_host(self)
    return data.__dlpack__(max_version=max_version, copy=copy)


def _imported(x: Any, **options: Any) -> Any:
    data = np.from_dlpack(x, **options)
    axes = zip(data.shape, data.strides, strict=True)
    if data.size and sum((extent - 1) * abs(step) for extent, step in axes) > _LARGEST_BYTES:
        raise BufferError(
            f"from_dlpack: shape {data.shape} with strides {data.strides} reaches outside memory"
        )
    return data


def from_dlpack(x: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None) -> Array:
    """An array with the data of any object that has `__dlpack__`.

    As the standard asks, the result stays where the data is unless `device` is given: another
    library's array in host memory is shared, on `cpu`. `copy=False` raises BufferError if a copy is
    needed, as it is to reach a Vulkan device.

    >>> str(from_dlpack(np.ones(3)).device)
    'cpu'
    """
    if type(x) is Array:
        source = x
    elif x.__dlpack_device__()[0] == _DeviceType.CPU:
        data = _imported(x)
        if not _dtypes.is_supported(data.dtype):
            return cast(Array, data.copy() if copy else data)
        source = asarray(data, device="cpu", copy=False if copy is False else None)
    else:
        source = asarray(_imported(x, device="cpu", copy=copy), device="cpu")
    target = source.device if device is None else Device(device)
    if copy is False and target is not source.device:
        raise BufferError(f"from_dlpack: copy=False, but data must be copied to reach {target}")
    return asarray(source, device=target, copy=copy)[...]
