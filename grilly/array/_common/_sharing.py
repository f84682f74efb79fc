"""Grilly arrays over memory that stays NumPy's, so that writes arrive on both sides."""

import array
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._runtime import _device, _dtypes
from grilly.array._common._arguments import DeviceLike
from grilly.array._common._conversion import can_share

# These return a view of an argument, or write to one.
_ALIASING = """
    array_split atleast_1d atleast_2d atleast_3d broadcast_arrays broadcast_to diag diagonal dsplit
    expand_dims flip fliplr flipud hsplit imag ix_ matrix_transpose moveaxis permute_dims ravel real
    real_if_close reshape rollaxis rot90 sliding_window_view split squeeze swapaxes trim_zeros
    as_strided unstack vsplit
"""
_ALIASES = frozenset(_ALIASING.split())
_TRANSFERS = frozenset(
    ["asanyarray", "asarray", "asarray_chkfinite", "ascontiguousarray", "asfortranarray", "require"]
)
BUFFERS = (bytearray, memoryview, array.array)


class for_script:
    # A script under `grilly run` asked for no transfer, so there `asarray` shares as NumPy's does.
    never_transfers = False


def must_alias(name: str, arguments: Any, options: Any) -> bool:
    """Whether the call may not work on a snapshot of the host data that it is given."""
    if name in _ALIASES or (name == "einsum" and len(arguments) == 2):
        return True
    copy = options.get("copy", True if name not in _TRANSFERS else None)
    return copy is False or (copy is None and for_script.never_transfers)


def shared(value: Any, device: DeviceLike | None) -> Any:
    """A Grilly array over the memory of a NumPy array or a buffer, if one can be; else `value`."""
    data = np.asarray(value) if isinstance(value, BUFFERS) else value
    if isinstance(data, np.ndarray) and _dtypes.is_supported(data.dtype) and can_share(data):
        return _native.share_host(_device.resolve(device)._context, data)
    return value


def as_view_of(x: Array, export: NDArray[Any], data: NDArray[Any]) -> Any:
    """`data`, which NumPy made as a view of the `export` of `x`, as a view of `x`."""
    address, is_read_only = data.__array_interface__["data"]
    steps, rest = divmod(address - export.ctypes.data, data.itemsize)
    if rest or x.itemsize % data.itemsize or not can_share(data):
        return shared(data, x.device)
    strides = [stride // data.itemsize for stride in data.strides]
    return _native.view(x, data.shape, strides, steps, not is_read_only, data.dtype)


def is_borrowed(data: NDArray[Any]) -> bool:
    """Whether the memory is a buffer that something other than NumPy's arrays may write."""
    owner: Any = data
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return owner is not None and not isinstance(owner, bytes)
