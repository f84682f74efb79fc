"""The inspection API."""

from typing import Any

from grilly._runtime import _device, _dtypes
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType
from grilly.array._common._arguments import MOST_DIMENSIONS, DeviceLike
from grilly.array._types._data_types import isdtype


class _Devices(tuple[Device, ...]):
    """A tuple that a list can be added to, as SciPy 1.17 does: until 2025.12 this was a list."""

    def __add__(self, other: Any) -> Any:
        return [*self, *other] if isinstance(other, list) else super().__add__(other)


class __array_namespace_info__:
    """Describes this namespace's capabilities, devices and dtypes."""

    __module__ = "grilly.array"

    def capabilities(self) -> dict[str, Any]:
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": MOST_DIMENSIONS,
        }

    def default_device(self) -> Device:
        return _device.default_device()

    def devices(self) -> tuple[Device, ...]:
        return _Devices(_device.devices())

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, DType]:
        """NumPy's defaults, in single precision on a device without float64."""
        has_float64 = _device.resolve(device)._has_float64
        return {
            "real floating": _dtypes.within_reach(_dtypes.float64, has_float64),
            "complex floating": _dtypes.within_reach(_dtypes.complex128, has_float64),
            "integral": _dtypes.int64,
            "indexing": _dtypes.int64,
        }

    def dtypes(
        self, *, device: DeviceLike | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's dtypes that the device computes itself. The 16-bit floats are extras."""
        has_float64 = _device.resolve(device)._has_float64
        return {
            dtype.name: dtype
            for dtype in _dtypes.NUMPYS
            if dtype == _dtypes.computing_dtype(dtype) == _dtypes.within_reach(dtype, has_float64)
            and (kind is None or isdtype(dtype, kind))
        }
