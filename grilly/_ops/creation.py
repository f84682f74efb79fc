"""Arrays that are made from numbers alone. On a device they are pending, and take no memory."""

import math
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType

_ZERO, _ONE = np.int64(0), np.int64(1)


def _progression_rule(count: int, first: Any, step: Any, last: Any, device: Device) -> Outline:
    """`i * step + first` for each `i` below `count`, but `last` at the end unless that is None.

    The three are NumPy's scalars, of the dtype to which `i` and each operation are rounded.
    """
    return Outline(Result((count,), first.dtype), count, device=device)


def _counts_from_zero(first: Any, step: Any) -> bool:
    return bool(step == 1 and first == 0)


def _progression_on_host(count: int, first: Any, step: Any, last: Any, device: Device) -> Any:
    values = np.arange(count, dtype=_dtypes.computing_dtype(first.dtype))
    values = values.astype(first.dtype, copy=False)
    if step != 1:
        values *= step
    if not _counts_from_zero(first, step):
        values += first
    if last is not None:
        values[-1] = last
    return values


def _progression_on_device(count: int, first: Any, step: Any, last: Any, device: Device) -> Array:
    values = counts = _native.positions(device._context, (count,), (1,))
    if first.dtype != counts.dtype:
        values = _native.convert(counts, first.dtype)
    if not _counts_from_zero(first, step):
        values = values * step + first
    return values if last is None else OPERATIONS["where"](counts == count - 1, last, values)


progression = primitive(
    "progression", _progression_rule, host=_progression_on_host, device=_progression_on_device
)


def counting(count: int, device: Device) -> Array:
    """0, 1, ... as int64."""
    return progression(count, _ZERO, _ONE, None, device)


def _zeros_rule(shape: tuple[int, ...], dtype: DType, device: Device) -> Outline:
    """A fill, for which NumPy asks the system for pages that are zero already."""
    return Outline(Result(shape, dtype), math.prod(shape), device=device)


def _zeros_on_host(shape: tuple[int, ...], dtype: DType, device: Device) -> Any:
    return np.zeros(shape, dtype)


def _zeros_composed(shape: tuple[int, ...], dtype: DType, device: Device) -> Array:
    return _native.full(device._context, shape, dtype, 0)


zeros = primitive("zeros", _zeros_rule, host=_zeros_on_host, composed=_zeros_composed)
