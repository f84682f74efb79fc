"""NumPy's functions, with the standard's special cases where the two disagree.

The table's rows use these on the host, so that a result does not depend on where it was computed.
docs/accuracy.md lists the differences.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly._runtime._dtypes import is_bfloat16


def _complex(real: Any, imaginary: Any, like: NDArray[Any]) -> NDArray[Any]:
    """Joins the parts without arithmetic, which would spread a NaN from one to the other."""
    joined = np.empty(like.shape, like.dtype)
    joined.real = real
    joined.imag = imaginary
    return joined


def floor_divide(x: NDArray[Any], y: NDArray[Any]) -> Any:
    """With an infinite operand the result is `x / y`, where NumPy gives NaN or -1."""
    result = np.floor_divide(x, y)
    if x.dtype.kind in "iu":
        return result
    return np.where(np.isinf(x) | np.isinf(y), np.divide(x, y), result)


def power(x: NDArray[Any], y: NDArray[Any]) -> Any:
    """NumPy takes a uniform exponent of 0.5 for `sqrt`, which differs at -0 and -inf."""
    if x.dtype.kind != "f":
        return np.power(x, y)
    exponent, uniform = y.flat[0], not any(y.strides) and x.shape == y.shape
    if uniform and exponent == -1:
        return np.reciprocal(x)
    if uniform and exponent == 0.5:
        root = np.sqrt(x)  # first, since its arithmetic hides the wait for memory
        return root if x.min() > 0 else np.where(x == -np.inf, np.inf, root + 0)
    if exponent == 0.5:
        x = np.where((y == 0.5) & ((x == 0) | np.isinf(x)), np.abs(x), x)
    return np.power(x, y)


def reciprocal(x: NDArray[Any]) -> Any:
    """Zero gives what `1 / x` does if it is complex, and what `1 // x` does if an integer."""
    if x.dtype.kind in "iu":
        return np.where(np.abs(x) == 1, x, 0)
    result = np.reciprocal(x)
    return np.where(x == 0, complex(np.inf, np.nan), result) if x.dtype.kind == "c" else result


def nextafter(x: NDArray[Any], y: NDArray[Any]) -> Any:
    """From one zero toward the other the result is `y`; NumPy's float16 keeps `x`."""
    result = np.nextafter(x, y)
    return np.where(x == y, y, result) if x.itemsize == 2 else result


def sign(x: NDArray[Any]) -> Any:
    """A NaN in either part gives NaN, where NumPy lets an infinite part win."""
    if x.dtype.kind == "c":
        return np.where(np.isnan(x), complex(np.nan, np.nan), np.sign(x))
    if not is_bfloat16(x.dtype):
        return np.sign(x)
    # The sign of -0 is +0. ml_dtypes keeps it negative in bfloat16.
    return np.where(x == 0, np.zeros((), x.dtype), np.sign(x))


def expm1(x: NDArray[Any]) -> Any:
    """For complex numbers NumPy's formula ignores the special cases, which follow from exp."""
    result = np.expm1(x)
    if x.dtype.kind != "c":
        return result
    special = ~np.isfinite(result) | (x == 0)
    return np.where(special, np.exp(x) - 1, result)


def tanh(x: NDArray[Any]) -> Any:
    """At an infinite real part, the imaginary zero has the sign of `x.imag`, not of its sine."""
    result = np.tanh(x)
    if x.dtype.kind != "c":
        return result
    return np.where(np.isinf(x.real), _complex(result.real, np.copysign(0, x.imag), x), result)


def tan(x: NDArray[Any]) -> Any:
    """The counterpart of `tanh`, turned by a quarter."""
    result = np.tan(x)
    if x.dtype.kind != "c":
        return result
    return np.where(np.isinf(x.imag), _complex(np.copysign(0, x.real), result.imag, x), result)
