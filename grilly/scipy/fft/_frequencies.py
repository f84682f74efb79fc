"""The frequencies of a transform's points."""

from typing import Any

import grilly.array
from grilly._native import Array


def fftfreq(n: int, d: float = 1.0, *, xp: Any = None, device: Any = None) -> Array:
    """The frequency of each point of `fft`, as an array of ours or of the namespace `xp`."""
    found: Array = (xp or grilly.array).fft.fftfreq(n, d=d, device=device)
    return found


def rfftfreq(n: int, d: float = 1.0, *, xp: Any = None, device: Any = None) -> Array:
    """The frequency of each point of `rfft`, as an array of ours or of the namespace `xp`."""
    found: Array = (xp or grilly.array).fft.rfftfreq(n, d=d, device=device)
    return found
