"""Tapering windows, on the default device."""

import math
from collections.abc import Callable

import grilly.array as xp
from grilly._native import Array
from grilly.array._analysis._pointwise import i0

__all__ = ["bartlett", "blackman", "hamming", "hanning", "kaiser"]


def _window(points: int, profile: Callable[[Array], Array]) -> Array:
    """`profile` at evenly spaced points from -1 to 1."""
    length = float(points)  # an unsigned integer would wrap around below
    if length <= 1:
        return xp.ones(int(length == 1))
    return profile(xp.arange(1 - length, length, 2) / (length - 1))


def bartlett(M: int) -> Array:
    """A triangle of `M` points that ends in zeros."""
    return _window(M, lambda x: 1 - abs(x))


def blackman(M: int) -> Array:
    """Blackman's window of `M` points."""
    return _window(M, lambda x: 0.42 + 0.5 * xp.cos(math.pi * x) + 0.08 * xp.cos(math.tau * x))


def hamming(M: int) -> Array:
    """Hamming's window of `M` points."""
    return _window(M, lambda x: 0.54 + 0.46 * xp.cos(math.pi * x))


def hanning(M: int) -> Array:
    """Hann's window of `M` points."""
    return _window(M, lambda x: 0.5 + 0.5 * xp.cos(math.pi * x))


def kaiser(M: int, beta: float) -> Array:
    """Kaiser's window of `M` points, which narrows as `beta` grows."""
    return _window(M, lambda x: i0(beta * xp.sqrt(1 - x * x)) / i0(float(beta)))
