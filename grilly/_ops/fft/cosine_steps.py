"""The cosine and sine transforms from other primitives, along the middle of three axes."""

import math

from grilly import _native
from grilly._native import Array
from grilly._ops.concatenate import concatenate
from grilly._ops.creation import counting
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.fft.fourier import fourier
from grilly._runtime import _views


def _joined(*parts: Array) -> Array:
    return concatenate(tuple([part for part in parts if part.size]), 1, parts[0].dtype)


def _zero(x: Array) -> Array:
    return _native.full(x.device._context, (x.shape[0], 1, x.shape[2]), x.dtype, 0)


def _interleaved(evens: Array, odds: Array) -> Array:
    outer, pairs, inner = evens.shape
    both = concatenate((evens[:, :, None], odds[:, :, None]), 2, evens.dtype)
    return _views.reshaped(both, (outer, 2 * pairs, inner))


def _positions(x: Array) -> Array:
    return counting(x.shape[1], x.device)[:, None]


def _turned(x: Array, step: float, start: float, scale: float) -> Array:
    """Point `k` times `scale * exp(i (start + k step))`."""
    angles = _native.convert(_positions(x), x.real.dtype) * step + start
    return x * ((OPERATIONS["cos"](angles) + OPERATIONS["sin"](angles) * 1j) * scale)


def _alternated(x: Array) -> Array:
    return OPERATIONS["where"]((_positions(x) & 1) == 1, -x, x)


def _weighted(x: Array, places: tuple[int, ...], factor: float) -> Array:
    for place in places:
        x = OPERATIONS["where"](_positions(x) == place, x * factor, x)
    return x


def _cosine_1(x: Array, scale: float) -> Array:
    period = _joined(x, x[:, -2:0:-1])
    return fourier("rfft", period, period.shape[1], 1, None).real * scale


def _sine_1(x: Array, scale: float) -> Array:
    period = _joined(_zero(x), x, _zero(x), -x[:, ::-1])
    return fourier("rfft", period, period.shape[1], 1, None)[:, 1:-1].imag * -scale


def _cosine_2(x: Array, scale: float) -> Array:
    """Makhoul's: the even points and then the odd ones backwards make one period."""
    points = x.shape[1]
    half = fourier("rfft", _joined(x[:, ::2], x[:, 1::2][:, ::-1]), points, 1, None)
    half = _turned(half, -math.pi / (2 * points), 0.0, 2 * scale)
    return _joined(half.real, -half.imag[:, (points - 1) // 2 : 0 : -1])


def _cosine_3(x: Array, scale: float) -> Array:
    points = x.shape[1]
    kept, pairs = points // 2 + 1, (points + 1) // 2
    half = x[:, :kept] - _joined(_zero(x), x[:, : points - kept : -1]) * 1j
    half = _turned(half, math.pi / (2 * points), 0.0, scale)
    period = fourier("irfft", half, points, 1, "forward")
    return _interleaved(period[:, :pairs], period[:, ::-1][:, :pairs])[:, :points]


def _cosine_4(x: Array, scale: float) -> Array:
    points = x.shape[1]
    if points % 2:
        padding = _native.full(x.device._context, x.shape, x.dtype, 0)
        return _cosine_2(_joined(x, padding), scale)[:, 1::2]
    step = -math.pi / points
    pairs = _turned(x[:, ::2] + x[:, ::-2] * 1j, step, step / 4, 1.0)
    pairs = _turned(fourier("fft", pairs, points // 2, 1, None), step, 0.0, 2 * scale)
    return _interleaved(pairs.real, -pairs.imag[:, ::-1])


_COSINES = {1: _cosine_1, 2: _cosine_2, 3: _cosine_3, 4: _cosine_4}


def cosine(x: Array, type_: int, scale: float, orthogonalizes: bool) -> Array:
    ends = (0, x.shape[1] - 1)
    before, after = {1: (ends, ends), 2: ((), (0,)), 3: ((0,), ()), 4: ((), ())}[type_]
    if not orthogonalizes:
        return _COSINES[type_](x, scale)
    x = _COSINES[type_](_weighted(x, before, math.sqrt(2)), scale)
    return _weighted(x, after, math.sqrt(0.5))


def sine(x: Array, type_: int, scale: float, orthogonalizes: bool) -> Array:
    if type_ == 1:
        return _sine_1(x, scale)
    if type_ == 2:
        return cosine(_alternated(x), 2, scale, orthogonalizes)[:, ::-1]
    return _alternated(cosine(x[:, ::-1], type_, scale, orthogonalizes))
