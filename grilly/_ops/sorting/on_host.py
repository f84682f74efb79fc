"""Sorts on the host. Stable ones go by way of NumPy's unstable one, which is many times faster."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly._runtime import _dtypes

# Along a shorter axis the extra passes cost more than they save.
SHORTEST_AXIS = 1024


def _stable_sort(data: NDArray[Any], axis: int) -> NDArray[Any]:
    if data.dtype.kind in "biu":
        return np.sort(data, axis)
    if data.dtype.kind != "f" or data.size < SHORTEST_AXIS:
        return np.sort(data, axis, stable=True)
    result = np.sort(data, axis)
    # Of equal floats only zeros and NaNs can be told apart. Each row has as many as before.
    before, after = np.moveaxis(data, axis, -1), np.moveaxis(result, axis, -1)
    if (zeros := after == 0).any():
        after[zeros] = before[before == 0]
    if np.isnan(after[..., -1]).any():
        after[np.isnan(after)] = before[np.isnan(before)]
    return result


def _ordered_bits(keys: NDArray[Any]) -> NDArray[np.int64]:
    """New integers in the order of the keys. Equal keys give equal ones; close keys may too."""
    wide = np.add(keys, 0.0, dtype=np.float64, order="C")  # which leaves no negative zero
    wide[np.isnan(wide)] = np.nan
    bits: NDArray[np.int64] = wide.view(np.int64)
    flipped = bits >> 63
    flipped &= np.iinfo(np.int64).max
    bits ^= flipped
    return bits


def _stable_argsort(keys: NDArray[Any], axis: int) -> NDArray[Any]:
    """Sorts each key's leading bits joined to its position, then mends what those left open."""
    extent = keys.shape[axis]
    # Keys of up to two bytes have a radix sort.
    if keys.dtype.kind not in "iuf" or keys.itemsize <= 2 or extent < SHORTEST_AXIS:
        return np.argsort(keys, axis, stable=True)
    rows = np.moveaxis(keys, axis, -1)
    position_bits = (1 << extent.bit_length()) - 1
    order = _ordered_bits(rows)
    order &= ~position_bits
    order |= np.arange(extent)
    order.sort()
    order &= position_bits
    ordered = np.take_along_axis(rows, order, -1)
    if (ordered[..., 1:] < ordered[..., :-1]).any():
        # The stable sort is quick on what is nearly in order.
        order = np.take_along_axis(order, np.argsort(ordered, stable=True), -1)
    return np.moveaxis(order, -1, axis)


def comparable(data: NDArray[Any]) -> NDArray[Any]:
    """The values in a dtype that NumPy orders properly: bfloat16's own order ignores NaN."""
    return data.astype(np.float32) if _dtypes.is_bfloat16(data.dtype) else data


def _reversing(data: NDArray[Any]) -> NDArray[Any]:
    """A map that reverses the order of numbers, keeps NaN, and is its own inverse."""
    return ~data if data.dtype.kind in "biu" else -data


def argsort(data: NDArray[Any], axis: int, descending: bool, stable: bool) -> Any:
    keys = comparable(data)
    return (_stable_argsort if stable else np.argsort)(
        _reversing(keys) if descending else keys, axis
    )


def sort(data: NDArray[Any], axis: int, descending: bool, stable: bool) -> Any:
    if _dtypes.is_bfloat16(data.dtype):
        return np.take_along_axis(data, argsort(data, axis, descending, stable), axis)
    ascending = _stable_sort if stable else np.sort
    return _reversing(ascending(_reversing(data), axis)) if descending else ascending(data, axis)
