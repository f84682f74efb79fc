"""The frequencies of a transform's points, and their reordering about zero."""

import operator
from collections.abc import Sequence
from typing import Any

from grilly._native import Array
from grilly._runtime import _device, _dtypes
from grilly._runtime._dtypes import default_float, kind_of
from grilly.array._common._arguments import (
    DeviceLike,
    DTypeLike,
    axis_of,
    dtype_or,
    integers_of,
)
from grilly.array._common._conversion import asarray, cast
from grilly.array._common._function import Operand, function
from grilly.array._creation._ranges import arange
from grilly.array._manipulation._turning import roll
from grilly.array._sorting._searching import where


def _frequencies(
    name: str, n: int, d: float, dtype: DTypeLike | None, device: DeviceLike | None, half: bool
) -> Array:
    try:
        points = operator.index(n)
    except TypeError:
        raise ValueError(f"{name}: n must be an integer, not {n!r}") from None
    if points < 0:
        raise ValueError(f"{name}: n must be positive, not {n}")
    spacing: Any = d
    is_array = type(spacing) is Array
    if points == 0 or (not is_array and d == 0):
        raise ZeroDivisionError(f"{name}: n and d must not be zero, but are {n} and {d}")
    chosen = spacing.device if is_array and device is None else _device.resolve(device)
    widest = default_float()
    result_dtype = dtype_or(dtype, widest)
    if kind_of(result_dtype) != "f":
        raise ValueError(f"{name}: dtype must be a real floating type, not {result_dtype}")
    cycles = arange(points // 2 + 1 if half else points, dtype=_dtypes.int64, device=chosen)
    if not half:
        cycles = where(cycles < (points + 1) // 2, cycles, cycles - points)
    cycles = cast(cycles, _dtypes.promote((widest, result_dtype)))
    spacing = asarray(spacing, cycles.dtype, device=chosen) if is_array else float(d)
    return cast(cycles * (1.0 / (points * spacing)), result_dtype)


@function
def fftfreq(
    n: int, d: float = 1.0, device: DeviceLike | None = None, *, dtype: DTypeLike | None = None
) -> Array:
    """The frequency of each point of the `fft` of `n` samples `d` apart. Does not wait.

    >>> fftfreq(4).tolist()
    [0.0, 0.25, -0.5, -0.25]
    """
    return _frequencies("fftfreq", n, d, dtype, device, half=False)


@function
def rfftfreq(
    n: int, d: float = 1.0, device: DeviceLike | None = None, *, dtype: DTypeLike | None = None
) -> Array:
    """The frequency of each point of the `rfft` of `n` samples `d` apart. Does not wait.

    >>> rfftfreq(4).tolist()
    [0.0, 0.25, 0.5]
    """
    return _frequencies("rfftfreq", n, d, dtype, device, half=True)


def _shift(name: str, x: Array, axes: int | Sequence[int] | None, direction: int) -> Array:
    listed = range(x.ndim) if axes is None else integers_of(axes)
    chosen = tuple([axis_of(name, axis, x.ndim) for axis in listed])
    return roll(x, tuple([direction * (x.shape[axis] // 2) for axis in chosen]), chosen)


@function
def fftshift(x: Operand, axes: int | Sequence[int] | None = None) -> Array:
    """A copy with frequency zero in the middle of each of `axes`, by default all. Does not wait.

    >>> fftshift(asarray([0, 1, 2, -2, -1])).tolist()
    [-2, -1, 0, 1, 2]
    """
    return _shift("fftshift", x, axes, 1)


@function
def ifftshift(x: Operand, axes: int | Sequence[int] | None = None) -> Array:
    """The inverse of `fftshift`: a copy with frequency zero first. Does not wait."""
    return _shift("ifftshift", x, axes, -1)
