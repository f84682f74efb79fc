"""Comparing whole arrays, and numbers within a tolerance."""

import math

from grilly._native import Array
from grilly._runtime._warnings import warn_as_numpy
from grilly.array._common._arguments import ArrayLike
from grilly.array._common._conversion import as_arrays
from grilly.array._common._function import function
from grilly.array._common._inexact import inexact
from grilly.array._sorting._searching import as_compared
from grilly.array._ufuncs._catalogue import isfinite, isnan


@function
def isclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> Array:
    """Whether `abs(a - b) <= atol + rtol * abs(b)`, or the two are the same infinity.

    >>> isclose(asarray([1.0, 1.1]), 1.000001).tolist()
    [True, False]
    """
    if any(type(it) is float and not math.isfinite(it) for it in (rtol, atol)):
        warn_as_numpy(f"One of rtol or atol is not valid, atol: {atol}, rtol: {rtol}")
    x, y = as_compared("isclose", a, b, rounds=True)
    y = inexact(y)
    close: Array = (abs(x - y) <= atol + rtol * abs(y)) & isfinite(y) | (x == y)
    return close | (isnan(x) & isnan(y)) if equal_nan else close


@function
def allclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> bool:
    """Whether `isclose` holds everywhere. Waits for the device."""
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def _comparable(name: str, a1: ArrayLike, a2: ArrayLike) -> list[Array] | None:
    """None if one is ragged or holds no numbers, so that it equals no array."""
    if type(a1) is Array and type(a2) is Array:
        return as_arrays(name, a1, a2)
    try:
        return as_arrays(name, a1, a2)
    except ValueError:
        return None
    except TypeError:
        if type(a1) is Array or type(a2) is Array:
            return None
        raise


@function
def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    """Whether the shapes and all elements are equal. Waits for the device."""
    pair = _comparable("array_equal", a1, a2)
    if pair is None or pair[0].shape != pair[1].shape:
        return False
    x, y = pair
    return bool(((x == y) | (isnan(x) & isnan(y)) if equal_nan else x == y).all())


@function
def array_equiv(a1: ArrayLike, a2: ArrayLike) -> bool:
    """Whether the arrays are equal after broadcasting. Waits for the device."""
    pair = _comparable("array_equiv", a1, a2)
    if pair is None:
        return False
    x, y = pair
    extents = zip(reversed(x.shape), reversed(y.shape), strict=False)
    return all(1 in both or both[0] == both[1] for both in extents) and bool((x == y).all())
