"""The real transform whose spectrum is packed as `y0, re y1, im y1, re y2, ...`."""

import operator

import grilly.array as xp
from grilly._native import Array
from grilly.array._common._function import Operand
from grilly.scipy._function import function
from grilly.scipy.fft._arguments import checked_points, floating


@function
def rfft(x: Operand, n: int | None = None, axis: int = -1, overwrite_x: bool = False) -> Array:
    """The packed spectrum of real input, as `n` real numbers. Does not wait."""
    half = xp.moveaxis(xp.fft.rfft(x, n, axis), axis, -1)
    parts = xp.stack([half.real, half.imag], -1).reshape(*half.shape[:-1], 2 * half.shape[-1])
    points = x.shape[axis] if n is None else n
    return xp.moveaxis(xp.concatenate([parts[..., :1], parts[..., 2 : points + 1]], -1), -1, axis)


@function
def irfft(x: Operand, n: int | None = None, axis: int = -1, overwrite_x: bool = False) -> Array:
    """The inverse of `rfft`. Does not wait."""
    if x.dtype.kind == "c":
        raise TypeError(f"x must be a real sequence, not {x.dtype}")
    x = xp.moveaxis(floating(x), axis, -1)
    points = checked_points(x.shape[-1] if n is None else n)
    x = x[..., :points]
    half = xp.zeros_like(x, xp.result_type(x, 1j), "C", shape=(*x.shape[:-1], points // 2 + 1))
    if given := x.shape[-1]:
        half.real[..., :1] = x[..., :1]
        half.real[..., 1 : given // 2 + 1] = x[..., 1::2]
        half.imag[..., 1 : (given + 1) // 2] = x[..., 2::2]
    return xp.moveaxis(xp.fft.irfft(half, points), -1, axis)


@function
def rfftfreq(n: int, d: float = 1.0) -> Array:
    """The frequency of each number that `rfft` gives. Does not wait."""
    if (n := operator.index(n)) < 0:
        raise ValueError(f"rfftfreq: n must not be negative, but is {n}")
    return xp.arange(1, n + 1) // 2 / (n * d)
