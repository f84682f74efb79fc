"""Tapering windows, on the default device."""

import math
from collections.abc import Callable

from grilly._native import Array
from grilly.array._common._conversion import asarray
from grilly.array._common._function import function
from grilly.array._creation._filled import ones
from grilly.array._creation._ranges import arange
from grilly.array._math._pointwise import i0
from grilly.array._ufuncs._catalogue import cos, sqrt


def _window(points: int, profile: Callable[[Array], Array]) -> Array:
    """`profile` at evenly spaced points from -1 to 1."""
    length = float(points)  # an unsigned integer would wrap around below
    if length <= 1:
        return ones(int(length == 1))
    return profile(arange(1 - length, length, 2) / (length - 1))


@function
def bartlett(M: int) -> Array:
    """A triangle of `M` points that ends in zeros."""
    return _window(M, lambda x: 1 - abs(x))


@function
def blackman(M: int) -> Array:
    """Blackman's window of `M` points."""
    return _window(M, lambda x: 0.42 + 0.5 * cos(math.pi * x) + 0.08 * cos(math.tau * x))


@function
def hamming(M: int) -> Array:
    """Hamming's window of `M` points."""
    return _window(M, lambda x: 0.54 + 0.46 * cos(math.pi * x))


@function
def hanning(M: int) -> Array:
    """Hann's window of `M` points."""
    return _window(M, lambda x: 0.5 + 0.5 * cos(math.pi * x))


@function
def kaiser(M: int, beta: float) -> Array:
    """Kaiser's window of `M` points, which narrows as `beta` grows."""
    return _window(M, lambda x: i0(beta * sqrt(1 - x * x)) / i0(asarray(beta, x.dtype)))
