"""The special functions on the host. The few that layers need are here; the rest are SciPy's.

Each takes NumPy arrays of one floating dtype, float32 or wider.
"""

import functools
import importlib
import importlib.util
import math
from collections.abc import Callable
from typing import Any

import numpy as np


@functools.cache
def has_scipy() -> bool:
    return importlib.util.find_spec("scipy") is not None


def from_scipy(name: str) -> Callable[..., Any]:
    """SciPy's function of this name, which is imported when it is first called."""

    def call(*operands: Any) -> Any:
        if not has_scipy():
            raise ImportError(
                f"special.{name} needs SciPy to run on the host, as it must for arrays on 'cpu'"
                " and for dtypes without a shader; install it with `pip install scipy`"
            )
        # In double precision, the result is rounded once whichever loops SciPy has.
        wide = [np.asarray(it, np.result_type(it, np.float64)) for it in operands]
        return getattr(importlib.import_module("scipy.special"), name)(*wide)

    return call


def counterpart(name: str) -> Callable[..., Any]:
    """This module's function of that name, or else SciPy's."""
    found: Callable[..., Any] = globals().get(name) or from_scipy(name)
    return found


def _from_scipy_or(name: str, scalar: Callable[[float], float]) -> Callable[[Any], Any]:
    """Python's `math` gives the same values, but an element at a time."""
    fast, slow = from_scipy(name), np.vectorize(scalar, otypes=[float])
    return lambda x: fast(x) if has_scipy() or x.dtype.kind == "c" else slow(x)


def _log_gamma(x: float) -> float:
    try:
        return x if math.isinf(x) else math.lgamma(x)
    except (ValueError, OverflowError):
        return math.inf


erf = _from_scipy_or("erf", math.erf)
erfc = _from_scipy_or("erfc", math.erfc)
ndtr = _from_scipy_or("ndtr", lambda x: math.erfc(-x * math.sqrt(0.5)) / 2)
gammaln = _from_scipy_or("gammaln", _log_gamma)


riemann_zeta = from_scipy("zeta")


def stdtrit(freedom: Any, p: Any) -> Any:
    # SciPy 1.17 gives plus infinity at zero.
    return np.copysign(from_scipy("stdtrit")(freedom, p), p - 0.5)


def i1(x: Any) -> Any:
    return np.where(np.isinf(x), x, from_scipy("i1")(x))


def i0(x: Any) -> Any:
    # NumPy's overflows a little early, and is NaN at infinity.
    result = from_scipy("i0")(x) if has_scipy() else np.i0(x.astype(np.float64))
    return np.where(np.isinf(x), np.inf, result)


def expit(x: Any) -> Any:
    decay = np.exp(-np.abs(x))
    return np.where(x < 0, decay, 1) / (1 + decay)


def softplus(x: Any) -> Any:
    return np.logaddexp(x, 0)


def log_expit(x: Any) -> Any:
    return -softplus(-x)


def relu(x: Any) -> Any:
    return np.where(x < 0, np.zeros_like(x), x)


def leaky_relu(x: Any, slope: Any) -> Any:
    return np.where(x < 0, x * slope, x)


def _gated(x: Any, gate: Any) -> Any:
    return np.where(gate == 0, np.copysign(0, x), x * gate)


def gelu(x: Any) -> Any:
    return _gated(x, ndtr(x))


def gelu_tanh(x: Any) -> Any:
    return _gated(x, expit(math.sqrt(8 / math.pi) * x * (1 + 0.044715 * x * x)))


def silu(x: Any) -> Any:
    return _gated(x, expit(x))


def mish(x: Any) -> Any:
    return _gated(x, np.tanh(softplus(x)))


def softsign(x: Any) -> Any:
    return np.where(np.isinf(x), np.sign(x), x / (1 + np.abs(x)))


def rsqrt(x: Any) -> Any:
    return 1 / np.sqrt(x)


def split_exp(x: Any, weight: Any) -> Any:
    parts = np.stack(
        [np.where(x == 0, weight, 0), np.where(x == 0, 0, weight * np.exp(x))], axis=-1
    )
    return parts.view(np.result_type(x, np.complex64))[..., 0]


def log_of_split(z: Any) -> Any:
    is_slight = np.abs(z.imag) < np.abs(z.real) / 2
    leading = np.where(is_slight, z.real, z.real + z.imag)
    return np.log(np.abs(leading)) + np.where(is_slight, np.log1p(z.imag / z.real), 0)
