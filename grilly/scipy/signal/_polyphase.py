"""Changes of the sampling rate through a filter."""

import functools
import math
import operator
from typing import Any

import numpy as np
import scipy.signal
from numpy.typing import NDArray

import grilly.array as xp
from grilly._native import Array
from grilly._ops.filters.edges import Edges, padded
from grilly._ops.recurrence.polyphase import polyphase
from grilly._runtime import _dtypes, _recording, _views
from grilly._runtime._counts import ceiling_divide
from grilly._runtime._dtypes import DType
from grilly.array._common._arguments import axis_of
from grilly.array._common._conversion import cast
from grilly.array._common._function import Operand
from grilly.scipy._function import function
from grilly.scipy.signal._arguments import (
    along,
    designed,
    in_three_axes,
    operands,
    read,
    table,
    with_extent,
)
from grilly.scipy.signal._recursive import lfilter, sosfilt
from grilly.scipy.signal._zero_phase import filtfilt, sosfiltfilt

# From the names of `upfirdn` to those of `scipy.ndimage`.
_REPEATING = {
    "constant": "constant",
    "symmetric": "reflect",
    "edge": "nearest",
    "reflect": "mirror",
    "wrap": "wrap",
}
_MODES = (*_REPEATING, "smooth", "line", "antisymmetric", "antireflect")
_BACKGROUNDS = {"mean": "mean", "median": "median", "minimum": "min", "maximum": "max"}


def _continued(x: Array, margin: int, mode: str, cval: Any) -> Array:
    """Along the middle of three axes."""
    margins, samples = ((0, 0), (margin, margin), (0, 0)), x.shape[1]
    if mode in _REPEATING:
        return padded(x, Edges(margins, _REPEATING[mode], cval))
    if mode == "antireflect":
        return xp.pad(x, margins, "reflect", reflect_type="odd")
    if mode == "antisymmetric":
        period = xp.concat([x, -x[:, ::-1]], axis=1)
        return padded(period, Edges(margins, "wrap"))[:, : samples + 2 * margin]
    first, last, reach = (
        x[:, :1],
        x[:, -1:],
        min(1, samples - 1) if mode == "smooth" else samples - 1,
    )
    steps = xp.arange(1, margin + 1, dtype=_dtypes.real_dtype(x.dtype), device=x.device)
    steps = steps[:, None] / max(reach, 1)
    before = first + steps[::-1] * (first - x[:, reach, None])
    return xp.concat([before, x, last + steps * (last - x[:, -1 - reach, None])], axis=1)


def _filtered(
    taps: Array, x: Array, up: int, down: int, axis: int, kept: range, mode: str, cval: Any
) -> Array:
    dtype = _dtypes.promote([taps.dtype, x.dtype, _dtypes.float32])
    dtype, shape = _dtypes.defaulted(dtype, [taps.dtype, x.dtype]), x.shape
    if x.size == 0:
        return xp.zeros(with_extent(shape, axis, len(kept)), dtype, device=x.device)
    x = in_three_axes(cast(x, dtype), axis)
    if mode != "constant" or cval != 0:
        # A whole number of periods, so that every output keeps its phase.
        periods = ceiling_divide(ceiling_divide(taps.size, up), down)
        x = _continued(x, periods * down, mode, cval)
        kept = range(kept.start + periods * up, kept.stop + periods * up)
    y = polyphase(x, taps, up, down, kept)
    return _views.reshaped(y, with_extent(shape, axis, len(kept)))


@function
def upfirdn(
    h: Any,
    x: Any,
    up: int = 1,
    down: int = 1,
    axis: int = -1,
    mode: str = "constant",
    cval: Any = 0,
) -> Array:
    """Puts zeros between the samples, convolves with `h`, and keeps every `down`-th result.

    Only the terms that count are computed. Does not wait.
    """
    (taps, x), up, down = operands("upfirdn", h, x), int(up), int(down)
    if taps.ndim != 1 or taps.size == 0:
        raise ValueError(f"upfirdn: h must be 1-D with non-zero length, not of shape {taps.shape}")
    if up < 1 or down < 1:
        raise ValueError(f"upfirdn: both up and down must be >= 1, not {up} and {down}")
    if mode.lower() not in _MODES:
        raise ValueError(f"upfirdn: unknown mode {mode!r}; the modes are {', '.join(_MODES)}")
    axis = axis_of("upfirdn", axis, x.ndim)
    kept = range(ceiling_divide((x.shape[axis] - 1) * up + taps.size, down))
    return _filtered(taps, x, up, down, axis, kept, mode.lower(), cval)


@functools.lru_cache(maxsize=32)
def _low_pass(taps: int, rate: int, window: Any) -> NDArray[Any]:
    return np.asarray(designed("firwin", taps, 1 / rate, window=window))


def _rate(name: str, given: Any) -> int:
    if given != int(given) or given < 1:
        raise ValueError(f"resample_poly: {name} must be an integer >= 1, not {given}")
    return int(given)


@function
def resample_poly(
    x: Operand,
    up: int,
    down: int,
    axis: int = 0,
    window: Any = ("kaiser", 5.0),
    padtype: str = "constant",
    cval: Any = None,
) -> Array:
    """Multiplies the sampling rate by `up / down`, through a low-pass filter that shifts no phase.

    The host designs the filter, or reads it from `window`. Nothing else waits.
    """
    up, down = _rate("up", up), _rate("down", down)
    if cval is not None and padtype != "constant":
        raise ValueError(f"resample_poly: cval has no effect when padtype is {padtype!r}")
    up, down = up // math.gcd(up, down), down // math.gcd(up, down)
    if up == down:
        return x.copy()
    if padtype not in (*_BACKGROUNDS, *_MODES):
        listed = ", ".join((*_BACKGROUNDS, *_MODES))
        raise ValueError(f"resample_poly: padtype must be one of {listed}, not {padtype!r}")
    axis = axis_of("resample_poly", axis, x.ndim)
    if not isinstance(window, list | np.ndarray | Array):
        dtype = x.dtype if x.dtype.kind in "fc" else _dtypes.default_float()
        taps = _low_pass(20 * max(up, down) + 1, max(up, down), window).astype(dtype)
    elif (taps := read(window)).ndim != 1 or taps.size == 0:
        raise ValueError(f"resample_poly: window must be 1-D and not empty, unlike {taps.shape}")
    # Leading zeros delay the filter's middle to a whole number of outputs.
    middle = (taps.size - 1) // 2
    delay = ceiling_divide(middle, down)
    weights = table(np.concatenate([np.zeros(delay * down - middle, taps.dtype), taps * up]), x)
    kept = range(delay, delay + ceiling_divide(x.shape[axis] * up, down))
    if padtype in _MODES:
        return _filtered(weights, x, up, down, axis, kept, padtype, 0 if cval is None else cval)
    background = getattr(xp, _BACKGROUNDS[padtype])(x, axis=axis, keepdims=True)
    y = _filtered(weights, x - background, up, down, axis, kept, "constant", 0)
    y += background
    return y


@functools.lru_cache(maxsize=32)
def _chebyshev(order: int, rate: int) -> NDArray[Any]:
    return np.asarray(designed("cheby1", order, 0.05, 0.8 / rate, output="sos"))


def _design_of(system: Any, dtype: DType) -> tuple[NDArray[Any], ...]:
    """A `dlti` as its taps, as its sections, or if it has complex poles as two polynomials."""
    with _recording.unrecorded():
        roots, ratio = system.to_zpk(), system.to_tf()
    zeros, poles, gain = read(roots.zeros), read(roots.poles), read(roots.gain)
    if poles.size == 0:
        return (read(ratio.num) / read(ratio.den),)
    if poles.imag.any() or gain.imag.any():
        return read(ratio.num), read(ratio.den)
    return (designed("zpk2sos", zeros, poles, gain[()]).astype(dtype),)


@function
def decimate(
    x: Operand,
    q: int,
    n: int | None = None,
    ftype: Any = "iir",
    axis: int = -1,
    zero_phase: bool = True,
) -> Array:
    """Every `q`th sample, after a low-pass filter of order `n` or a `dlti`. Does not wait."""
    q, n = operator.index(q), None if n is None else operator.index(n)
    dtype = x.dtype if x.dtype.char in "fdFD" else _dtypes.default_float()
    axis = axis_of("decimate", axis, x.ndim)
    if isinstance(ftype, scipy.signal.dlti):
        design = _design_of(ftype, dtype)
    elif ftype == "iir":
        design = (_chebyshev(8 if n is None else n, q).astype(dtype),)
    elif ftype == "fir":
        design = (_low_pass((20 * q if n is None else n) + 1, q, "hamming").astype(dtype),)
    else:
        raise ValueError(f"decimate: invalid ftype {ftype!r}; give 'iir', 'fir' or a dlti")
    if len(design) == 2:
        y = (filtfilt if zero_phase else lfilter)(design[0], design[1], x, axis)
    elif design[0].ndim == 2:
        y = (sosfiltfilt if zero_phase else sosfilt)(design[0], x, axis)
    elif zero_phase:
        return resample_poly(x, 1, q, axis, design[0])
    else:
        return along(upfirdn(design[0], x, 1, q, axis), axis, ceiling_divide(x.shape[axis], q))
    return along(y, axis, None, None, q)
