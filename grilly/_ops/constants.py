"""Small tables from the host, which are kept by value so that a loop uploads each once."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._runtime import _memory, _recording
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType

_LARGEST_KEPT_BYTES = 1 << 17


@functools.lru_cache(maxsize=256)
def _kept(contents: bytes, dtype: DType, shape: tuple[int, ...], device: Device) -> Array:
    with _recording.unrecorded():
        return _native.snapshot(device._context, np.frombuffer(contents, dtype).reshape(shape))


_memory.cache_clearers.append(_kept.cache_clear)


def constant(data: NDArray[Any], device: Device) -> Array:
    """`data` as an array that others may have too. It must not be written, nor reach a user."""
    if data.nbytes > _LARGEST_KEPT_BYTES:
        return _native.snapshot(device._context, np.ascontiguousarray(data))
    return _kept(data.tobytes(), data.dtype, data.shape, device)
