"""The pickle format. Stored pickles name this module's `restore` functions, so they may not move.

Version 1 is the dtype's name, the shape, the elements in C order as little-endian bytes, and the
device's name, which may be empty.
"""

import math
import pickle
import sys
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._runtime import _device, _dtypes
from grilly._runtime._device import Device
from grilly.array._ndarray._flags import spans_storage

_VERSION = 1


class for_dask:
    # A worker's GPU has another name than its neighbours'. So its pickles name no device, and
    # those that it reads go to its default device.
    in_worker = False


def reduce(x: Array, protocol: int = 0) -> tuple[Any, ...]:
    """From protocol 5 on, the elements can travel beside the pickle instead of being copied in."""
    if x.flags.fnc:
        return getattr, (x.T, "T")
    # Reading a view may download all of its base, which a worker is unlikely to need again.
    is_part = for_dask.in_worker and not spans_storage(x)
    data = _native.read_host(x.copy() if is_part else x)
    little = data if sys.byteorder == "little" else data.byteswap()
    rebuild = restore_scalar if x._is_scalar else restore
    elements = pickle.PickleBuffer(little.tobytes()) if protocol >= 5 else little.tobytes()
    device_name = "" if for_dask.in_worker else str(x.device)
    return rebuild, (_VERSION, x.dtype.name, x.shape, elements, device_name)


def restore(version: int, *contents: Any) -> Array:
    """Goes to the default device if this machine lacks the one that the array came from."""
    if version != _VERSION:
        raise ValueError(
            f"this array was pickled in format {version}, and this Grilly reads {_VERSION};"
            " upgrade Grilly"
        )
    dtype_name, shape, data, device_name = contents
    dtype = _dtypes.as_dtype(dtype_name)
    if (found_bytes := memoryview(data).nbytes) != math.prod(shape) * dtype.itemsize:
        raise ValueError(f"damaged pickle: {found_bytes} bytes for {dtype} of shape {shape}")
    try:
        device = _device.default_device() if for_dask.in_worker else Device(device_name)
    except ValueError:
        device = _device.default_device()
    little = np.frombuffer(data, dtype).reshape(shape)
    values = little.copy() if sys.byteorder == "little" else little.byteswap()
    return _native.adopt_host(device._context, values)


def restore_scalar(version: int, *contents: Any) -> Array:
    return _native.as_scalar(restore(version, *contents))
