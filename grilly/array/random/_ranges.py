"""Checks the parameters that bound a distribution."""

import math
from typing import Any

import numpy as np

from grilly._native import Array
from grilly.array.random._draw import Draw


def interval(draw: Draw, may_be_reversed: bool) -> tuple[Any, Any]:
    """The start and the length of `uniform`'s."""
    if not any(type(it) is Array for it in draw.given):
        start, end = (it * 1.0 for it in draw.given)
    else:
        start, end = draw.reals(low="any", high="any")
    with np.errstate(all="ignore"):
        span = end - start
    unbounded = (abs(span) == math.inf) | (span != span)
    draw.refuse(unbounded, "high - low range exceeds valid bounds", OverflowError)
    if not may_be_reversed:
        draw.refuse(span < 0, "high - low < 0")
    return draw.as_real(start), draw.as_real(span)


def corners(draw: Draw) -> list[Any]:
    """The left end, the mode and the right end of `triangular`."""
    first, peak, last = draw.given
    draw.refuse(first > peak, "left > mode")
    draw.refuse(peak > last, "mode > right")
    draw.refuse(first == last, "left == right")
    return list(map(draw.as_real, draw.given))
