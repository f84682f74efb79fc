"""NumPy's elementwise functions that are no ufuncs. They fuse, and wait for nothing."""

import math
from typing import Any

from grilly import _native
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly.array._common._arguments import ArrayLike
from grilly.array._common._conversion import as_array, cast
from grilly.array._common._deprecations import deprecated
from grilly.array._common._function import Operand, Out, Reduced, function
from grilly.array._common._inexact import inexact, is_inexact
from grilly.array._sorting._searching import where
from grilly.array._types._limits import finfo
from grilly.array._ufuncs._catalogue import atan2, exp, isnan, sin, sqrt, trunc

# From 709 on, the next term is below the precision of float64.
_FAR_TERMS = 5


@function
def angle(z: Operand, deg: bool = False) -> Array:
    """The argument of a complex number, in radians or degrees."""
    radians: Array = atan2(z.imag if z.dtype.kind == "c" else 0, z.real)
    return radians * (180 / math.pi) if deg else radians


@function
def fix(x: Operand, out: Out = None) -> Array:
    """The nearest integer toward zero, as `trunc`."""
    deprecated("2.5", "numpy.fix is deprecated. Use trunc instead.")
    return trunc(x)


def _far_i0(x: Array) -> Array:
    """The asymptotic series, which overflows only where the result does."""
    series: Any = 1
    for term in range(_FAR_TERMS, 0, -1):
        series = 1 + series * ((2 * term - 1) ** 2 / (8 * term)) / x
    root = exp(x / 2)
    result: Array = series / sqrt(math.tau * x) * root * root
    return result


@function
def i0(x: Operand) -> Reduced:
    """The modified Bessel function of the first kind and order zero."""
    from grilly.array import special  # which loads on first use

    values = inexact(x)
    if values.dtype.kind == "c":
        raise TypeError("i0 is not defined for complex numbers")
    size = abs(cast(values, _dtypes.computing_dtype(values.dtype)))
    # `special.i0` takes the exponential whole, which overflows a little before the result does.
    limit = math.floor(math.log(finfo(size.dtype).max))
    is_far = (size > limit) & (size < 2 * limit)
    near = special.i0(where(is_far, 0, size))
    return cast(where(is_far, _far_i0(where(is_far, size, limit)), near), values.dtype)


@function
def iscomplex(x: Operand) -> Array:
    """Whether the imaginary part is not zero."""
    return x.imag != 0


@function
def isreal(x: Operand) -> Array:
    """Whether the imaginary part is zero."""
    return x.imag == 0


def _equals_infinity(name: str, x: Array, infinity: float) -> Array:
    if x.dtype.kind == "c":
        raise TypeError(f"{name} would be ambiguous for {x.dtype}")
    return x == infinity


@function
def isneginf(x: Operand, out: Out = None) -> Array:
    """Whether `x` is minus infinity."""
    return _equals_infinity("isneginf", x, -math.inf)


@function
def isposinf(x: Operand, out: Out = None) -> Array:
    """Whether `x` is plus infinity."""
    return _equals_infinity("isposinf", x, math.inf)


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
def real_if_close(a: Operand, tol: float = 100) -> Array:
    """The real parts if all imaginary ones are below `tol`, else `a`. Waits for the device.

    A `tol` above one counts machine epsilons.
    """
    if a.dtype.kind != "c":
        return a
    limit = tol * finfo(a.dtype).eps if tol > 1 else tol
    return a.real if (abs(a.imag) < limit).all() else a


@function
def sinc(x: Operand) -> Array:
    """`sin(pi * x) / (pi * x)`, and one at zero."""
    turned = math.pi * x
    # Zero over zero would spoil the gradient, even where it is not chosen.
    return where(turned == 0, 1, sin(turned) / where(turned == 0, 1, turned))
