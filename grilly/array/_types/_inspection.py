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
        """NumPy's defaults, unless `grilly.set_default_dtype` has chosen float32."""
        _device.resolve(device)
        return {
            "real floating": _dtypes.default_float(),
            "complex floating": _dtypes.defaulted(_dtypes.complex128),
            "integral": _dtypes.int64,
            "indexing": _dtypes.int64,
        }

    def dtypes(
        self, *, device: DeviceLike | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's dtypes, which every device computes. The 16-bit floats are extras."""
        _device.resolve(device)
        return {
            dtype.name: dtype
            for dtype in _dtypes.NUMPYS
            if dtype == _dtypes.computing_dtype(dtype) and (kind is None or isdtype(dtype, kind))
        }
