"""Compares Fourier transforms with NumPy's, by the norm of the error."""

import numpy as np

import grilly.array as xp
from support import counting, in_shaders_only

# The relative root mean square error, in epsilons. NumPy's own comes near it at large primes.
MOST_ERROR = 4


def error_of(actual, exact):
    """The relative root mean square error, in epsilons of the dtype of `actual`."""
    difference = np.linalg.norm((actual - exact).ravel())
    return float(difference / (np.linalg.norm(exact.ravel()) or 1) / np.finfo(actual.dtype).eps)


def widened(data):
    """`data` in a higher precision, short of a long double transform that would be slow."""
    enough = data.dtype in (np.float32, np.complex64) or data.size > 2**22
    return data.astype(np.result_type(data, np.float64 if enough else np.longdouble))


def check_transform(name, data, *arguments, view=lambda x: x, **named):
    """`fft.name` of a view of `data` has NumPy's shape and dtype, and leaves `data` as it was."""
    function = getattr(np.fft, name)
    x = xp.asarray(data.copy())
    with counting() as counts:
        actual = xp.asnumpy(getattr(xp.fft, name)(view(x), *arguments, **named))
    exact = function(widened(view(data)), *arguments, **named)
    precision = np.float32 if data.dtype in (np.float32, np.complex64) else np.float64
    dtype = np.result_type(precision, 1j) if exact.dtype.kind == "c" else precision
    assert (actual.shape, actual.dtype) == (exact.shape, dtype)
    assert error_of(actual, exact) <= MOST_ERROR, (name, data.shape, arguments, named)
    np.testing.assert_array_equal(xp.asnumpy(x), data)
    assert not in_shaders_only() or counts["host_ops"] == 0
