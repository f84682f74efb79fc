"""NumPy's elementwise functions that are no ufuncs. They fuse, and wait for nothing."""

import math
from typing import Any

from grilly import _native
from grilly._native import Array
from grilly.array._common._analysis import inexact, is_inexact
from grilly.array._common._arguments import ArrayLike
from grilly.array._common._conversion import as_array, cast
from grilly.array._common._function import function
from grilly.array._common._out import deliver
from grilly.array._logic import _truth
from grilly.array._sorting._searching import where
from grilly.array._types._data_types import finfo
from grilly.array._ufuncs._catalogue import atan2, exp, isfinite, isinf, isnan, sin, trunc


@function
def angle(z: ArrayLike, deg: bool = False) -> Array:
    """The argument of a complex number, in radians or degrees."""
    x = as_array(z)
    radians: Array = atan2(x.imag if x.dtype.kind == "c" else 0, x.real)
    return radians * (180 / math.pi) if deg else radians


@function
def fix(x: ArrayLike, out: Array | None = None) -> Array:
    """The nearest integer toward zero."""
    return deliver("fix", trunc(x), out)


@function
def i0(x: ArrayLike) -> Array:
    """The modified Bessel function of the first kind and order zero."""
    from grilly.array import special  # which loads on first use

    values = inexact(as_array(x))
    if values.dtype.kind == "c":
        raise TypeError("i0 is not defined for complex numbers")
    # SciPy's takes the exponential whole, which overflows a little before the result does.
    direct, root = special.i0(values), exp(abs(values) / 2)
    is_early = isinf(direct) & isfinite(root)
    result = where(is_early, special.i0e(values) * root * root, direct)
    return _native.as_scalar(cast(where(isinf(values), math.inf, result), values.dtype))


@function
def iscomplex(x: ArrayLike) -> Array:
    """Whether the imaginary part is not zero."""
    return as_array(x).imag != 0


@function
def isreal(x: ArrayLike) -> Array:
    """Whether the imaginary part is zero."""
    return as_array(x).imag == 0


def _equals_infinity(name: str, x: Array, infinity: float, out: Array | None) -> Array:
    if x.dtype.kind == "c":
        raise TypeError(f"{name} would be ambiguous for {x.dtype}")
    return deliver(name, x == infinity, out)


@function
def isneginf(x: ArrayLike, out: Array | None = None) -> Array:
    """Whether `x` is minus infinity."""
    return _equals_infinity("isneginf", as_array(x), -math.inf, out)


@function
def isposinf(x: ArrayLike, out: Array | None = None) -> Array:
    """Whether `x` is plus infinity."""
    return _equals_infinity("isposinf", as_array(x), math.inf, out)


@function
def nan_to_num(
    x: Any,
    copy: bool = True,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike | None = None,
    neginf: ArrayLike | None = None,
) -> Array:
    """`x` with numbers for NaN and the infinities: by default zero and the dtype's extremes.

    With `copy=False` they are replaced in place.
    """
    given = as_array(x)
    result = given.copy() if copy else given
    if is_inexact(result):
        limits = finfo(result.dtype)
        high = limits.max if posinf is None else posinf
        low = limits.min if neginf is None else neginf
        for part in (result.real, result.imag) if result.dtype.kind == "c" else (result,):
            finite = where(part == math.inf, high, where(part == -math.inf, low, part))
            part[...] = where(isnan(part), nan, finite)
    if not copy and x is not given and hasattr(x, "__array_interface__") and x.ndim:
        x[...] = _native.read_host(result)
    return _native.as_scalar(result) if copy else result


@function
def real_if_close(a: ArrayLike, tol: float = 100) -> Array:
    """The real parts if all imaginary ones are below `tol`, else `a`. Waits for the device.

    A `tol` above one counts machine epsilons.
    """
    x = as_array(a)
    if x.dtype.kind != "c":
        return x
    limit = tol * finfo(x.dtype).eps if tol > 1 else tol
    return x.real if _truth.all(abs(x.imag) < limit) else x


@function
def sinc(x: ArrayLike) -> Array:
    """`sin(pi * x) / (pi * x)`, and one at zero."""
    turned = math.pi * as_array(x)
    return where(turned == 0, 1, sin(turned) / turned)
