"""What makes this package a backend for `scipy.fft.set_backend`, by the protocol of uarray."""

from collections.abc import Callable, Sequence
from typing import Any

import scipy.fft

import grilly.array as xp
from grilly._native import Array
from grilly.scipy.fft import _cosines, _fourier

__ua_domain__ = "numpy.scipy.fft"
_OURS = vars(_fourier) | vars(_cosines)


def __ua_convert__(dispatchables: Sequence[Any], coerce: bool) -> list[Any]:
    return [xp.asarray(it.value) if coerce and it.coercible else it.value for it in dispatchables]


def __ua_function__(method: Callable[..., Any], arguments: Any, options: Any) -> Any:
    x = arguments[0] if arguments else options.get("x")
    if type(x) is Array and method.__name__ in _OURS and options.get("plan") is None:
        return _OURS[method.__name__].__wrapped__(*arguments, **options)
    # SciPy's own code calls these with NumPy's arrays, and needs NumPy's back. Declining would
    # leave nobody to compute once this is the global backend.
    with scipy.fft.set_backend("scipy", only=True):
        return method(*arguments, **options)
