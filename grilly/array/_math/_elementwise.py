"""The elementwise functions that are no ufuncs: clipping, rounding and the parts of a number."""

import math
import operator
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.clip import clip_floats
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import ArrayLike
from grilly.array._common._conversion import as_array, cast
from grilly.array._common._function import function
from grilly.array._common._out import deliver
from grilly.array._ufuncs._catalogue import floor_divide, maximum, minimum, remainder

# A power of ten beyond every dtype.
_MOST_DIGITS = 309
_PYTHON_NUMBERS = (bool, int, float, complex)


def _one_limit(name: str, standard: ArrayLike | None, numpys: ArrayLike | None) -> Any:
    if standard is not None and numpys is not None:
        raise ValueError(f"clip: give {name} or a_{name}, not both")
    return numpys if standard is None else standard


@function
def clip(
    x: ArrayLike,
    /,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    out: Any = None,
    *,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
    casting: str = "same_kind",
) -> Array:
    """`x` limited to the range from `min` to `max`; None sets no limit. NaN in any gives NaN.

    `a_min` and `a_max` are NumPy's names for the limits.

    >>> clip(asarray([1, 5, 9]), 2, 6).tolist()
    [2, 5, 6]
    """
    x = as_array(x)
    low, high = _one_limit("min", min, a_min), _one_limit("max", max, a_max)
    # As in NumPy, a Python integer that lies beyond the dtype's range sets no limit.
    if x.dtype.kind in "iu":
        limits = np.iinfo(x.dtype)
        low = None if isinstance(low, int) and low <= limits.min else low
        high = None if isinstance(high, int) and high >= limits.max else high
    are_numbers = type(low) in (int, float) and type(high) in (int, float)
    is_plain = x.dtype.kind == "f" and x.ndim and not _native.is_selection(x)
    if are_numbers and is_plain and _native.memory_order(x) is None:
        return deliver("clip", clip_floats(x, low, high), out, casting)
    if low is None and high is None:
        x = OPERATIONS["copy"](x)
    x = x if low is None else maximum(x, low)
    return deliver("clip", x if high is None else minimum(x, high), out, casting)


def _round_integers(x: Array, step: int) -> Array:
    """To multiples of `step`, exactly: NumPy goes through float64."""
    wide = _dtypes.uint64 if x.dtype == _dtypes.uint64 else _dtypes.int64
    if step > np.iinfo(wide).max:
        return x * 0
    below, rest = floor_divide(cast(x, wide), step), remainder(cast(x, wide), step)
    goes_up = (rest > step // 2) | ((rest == step // 2) & (below & 1 == 1))
    return cast((below + goes_up) * step, x.dtype)


def _round_to(x: Array, decimals: int) -> Array:
    nearest = OPERATIONS["round"]
    if x.dtype.kind == "b":
        x = cast(x, _dtypes.float16)
    if decimals == 0 or (x.dtype.kind in "iu" and decimals > 0):
        return nearest(x)
    digits = abs(decimals)
    if x.dtype.kind in "iu":
        return _round_integers(x, 10 ** min(digits, _MOST_DIGITS))
    if x.dtype.kind == "c":
        result = _views.allocate(x, x.shape, x.dtype)
        for part in (real, imag):
            part(result)[...] = _round_to(part(x), decimals)
        return _native.as_scalar(result)
    # One multiplication after another, since NumPy's scale has their rounding errors.
    with np.errstate(over="ignore"):
        scale = x.dtype.type(math.prod([10.0] * min(digits, _MOST_DIGITS)))
    rounded: Array = nearest(x * scale) / scale if decimals > 0 else nearest(x / scale) * scale
    return rounded


@function
def round(x: ArrayLike, /, decimals: int = 0, out: Any = None) -> Array:
    """`x` rounded to this many decimals, with ties to even. Fewer than none round to tens and up.

    >>> round(asarray([0.125, 2.5]), 2).tolist(), round(asarray([15, 25]), -1).tolist()
    ([0.12, 2.5], [20, 20])
    """
    return deliver("round", _round_to(as_array(x), operator.index(decimals)), out)


around = round


def _part(z: Array, imaginary: bool) -> Array:
    part = _views.complex_part(z, imaginary)
    return _native.as_scalar(part) if z._is_scalar else part


@function
def real(x: ArrayLike, /) -> Array:
    """A view of the real parts, as in NumPy. An array that is not complex is returned itself.

    >>> real(asarray([1 + 2j, 3 - 4j])).tolist()
    [1.0, 3.0]
    """
    if type(x) in _PYTHON_NUMBERS:
        return np.real(x)  # type: ignore[return-value]
    x = as_array(x)
    return _part(x, imaginary=False) if x.dtype.kind == "c" else x


@function
def imag(x: ArrayLike, /) -> Array:
    """A view of the imaginary parts, as in NumPy. A real array gives read-only zeros.

    >>> imag(asarray([1 + 2j, 3 - 4j])).tolist()
    [2.0, -4.0]
    """
    if type(x) in _PYTHON_NUMBERS:
        return np.imag(x)  # type: ignore[return-value]
    x = as_array(x)
    if x.dtype.kind == "c":
        return _part(x, imaginary=True)
    zeros = _native.full(x.device._context, x.shape, x.dtype, 0)
    _native.set_writable(zeros, False)
    return _native.as_scalar(zeros) if x._is_scalar else zeros
