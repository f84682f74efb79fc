"""Convolution and interpolation of vectors. Neither waits for the device."""

from typing import Any

from grilly._native import Array
from grilly._ops import correlate as _correlate
from grilly._runtime import _dtypes
from grilly.array._common._arguments import ArrayLike, common_dtype
from grilly.array._common._conversion import as_arrays, cast
from grilly.array._common._function import Operand, Reduced, function
from grilly.array._common._inexact import widest
from grilly.array._common._operands import vector
from grilly.array._creation._filled import empty
from grilly.array._manipulation._joining import concat
from grilly.array._manipulation._shapes import ravel, reshape
from grilly.array._manipulation._stacking import atleast_1d
from grilly.array._math._elementwise import imag, real
from grilly.array._sorting._searching import searchsorted, where
from grilly.array._sorting._sorts import argsort
from grilly.array._ufuncs._catalogue import conj, isfinite, isnan, maximum, minimum

_MODES: dict[Any, str] = {0: "valid", 1: "same", 2: "full"}


def _slide(name: str, signal: Array, taps: Array, mode: Any) -> Array:
    """The sums of products of `taps` with each stretch of `signal`, which is no shorter."""
    mode = _MODES.get(mode, mode)
    if mode not in _MODES.values():
        error = ValueError if isinstance(mode, str | int) else TypeError
        raise error(f"{name}: mode must be 'valid', 'same' or 'full', not {mode!r}")
    dtype = common_dtype(signal, taps)
    signal, taps = (cast(x, _dtypes.computing_dtype(dtype)) for x in (signal, taps))
    return cast(_correlate.correlate(signal, taps, mode), dtype)


def _vectors(name: str, a: Array, v: Array) -> list[Array]:
    both = [vector(name, "each operand", atleast_1d(x)) for x in (a, v)]
    if not all(x.size for x in both):
        raise ValueError(f"{name}: the operands cannot be empty")
    return both


@function
def convolve(a: Operand, v: Operand, mode: str = "full") -> Array:
    """The discrete convolution, summed directly. For two long vectors, use the FFT.

    >>> convolve(asarray([1, 2, 3]), asarray([1, 1])).tolist()
    [1, 3, 5, 3]
    """
    taps, signal = sorted(_vectors("convolve", v, a), key=len)
    return _slide("convolve", signal, taps[::-1], mode)


@function
def correlate(a: Operand, v: Operand, mode: str = "valid") -> Array:
    """The sums of `a[n + k] * conj(v[n])`, for each shift `k`."""
    first, second = _vectors("correlate", a, v)
    second = conj(second) if second.dtype.kind == "c" else second
    if len(first) >= len(second):
        return _slide("correlate", first, second, mode)
    return _slide("correlate", second, first, mode)[::-1]


@function
def interp(
    x: Operand,
    xp: Operand,
    fp: Operand,
    left: ArrayLike | None = None,
    right: ArrayLike | None = None,
    period: float | None = None,
) -> Reduced:
    """The piecewise linear function through the points (`xp`, `fp`), at `x`. `xp` must rise.

    >>> interp(asarray([0.5, 9.0]), [0, 1], [10, 20]).tolist()
    [15.0, 20.0]
    """
    places, knots, values = map(widest, (x, xp, fp))
    if "c" in (places.dtype.kind, knots.dtype.kind):
        raise TypeError("interp: only fp may be complex")
    if vector("interp", "xp", knots).shape != values.shape or (places.size and not knots.size):
        raise ValueError(
            f"interp: xp and fp need one length above zero, not {knots.shape} and {values.shape}"
        )
    if places.size == 0:
        return places.astype(values.dtype)
    if period is None:
        return _interpolate(places, knots, values, left, right)
    if period == 0:
        raise ValueError("interp: period must not be zero")
    return _interpolate_periodic(places, knots, values, abs(period))


def _interpolate(
    x: Array, knots: Array, values: Array, left: Any = None, right: Any = None
) -> Array:
    if values.dtype.kind == "c":
        # Part by part, since a complex product would spread one part's infinity to the other.
        result = empty(x.shape, values.dtype, device=x.device)
        for part in (real, imag):
            ends = [
                None if end is None else part(as_arrays("interp", x, end)[1])
                for end in (left, right)
            ]
            part(result)[...] = _interpolate(x, knots, part(values), *ends)
        return result
    after = minimum(maximum(searchsorted(knots, ravel(x), "right"), 1), len(knots) - 1)
    before = maximum(after - 1, 0)
    x0, x1, y0, y1 = (
        reshape(table[at], x.shape) for table in (knots, values) for at in (before, after)
    )
    # Equal knots give no line that is used, and a division by zero would spoil gradients.
    slope = (y1 - y0) / where(x1 == x0, 1, x1 - x0)
    # With an infinite value at one end, only the line from that end is a number.
    result = slope * (x - x0) + y0
    result = where(isnan(result), slope * (x - x1) + y1, result)
    result = where(
        (x == x0) & ~isfinite(slope) | (isnan(result) & (y0 == y1) & ~isnan(x)), y0, result
    )
    result = where(x >= knots[-1], values[-1], result)
    result = where(x < knots[0], values[0] if left is None else left, result)
    return cast(result if right is None else where(x > knots[-1], right, result), values.dtype)


def _interpolate_periodic(x: Array, knots: Array, values: Array, period: float) -> Array:
    order = argsort(knots % period)
    knots, values = knots[order] % period, values[order]
    knots = concat([knots[-1:] - period, knots, knots[:1] + period])
    return _interpolate(x % period, knots, concat([values[-1:], values, values[:1]]))
