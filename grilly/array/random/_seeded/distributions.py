"""The forms of the distributions that are plain transforms of standard samples.

Each rounds in the steps that NumPy's formula takes.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._runtime import _dtypes, _recording, _views
from grilly.array._creation._filled import full
from grilly.array.random._draw import Draw, lone, shape_of
from grilly.array.random._ranges import corners, interval
from grilly.array.random._seeded import standard
from grilly.array.random._seeded.call import Call

_sqrt = OPERATIONS["sqrt"]


def _moved(x: Array, loc: Any, scale: Any) -> Array:
    is_standard = type(loc) is type(scale) is float and (loc, scale) == (0, 1)
    return x if is_standard else loc + scale * x


def random(call: Call, size: Any = None, dtype: Any = None, out: None = None) -> Any:
    return lone(standard.uniforms(call, Draw(call, call.name, size, dtype=dtype), dtype), size)


def standard_normal(call: Call, size: Any = None, dtype: Any = None, out: None = None) -> Any:
    return lone(standard.normals(call, Draw(call, call.name, size, dtype=dtype), dtype), size)


def standard_exponential(
    call: Call, size: Any = None, dtype: Any = None, method: str | None = None, out: None = None
) -> Any:
    draw = Draw(call, call.name, size, dtype=dtype)
    return lone(standard.exponentials(call, draw, dtype, method), size)


def uniform(call: Call, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    draw = Draw(call, call.name, size, low, high)
    draw.given = [it.astype(float) if type(it) is np.ndarray else it for it in draw.given]
    start, span = interval(draw, call.is_legacy)
    return lone(_moved(standard.uniforms(call, draw), start, span), size)


def normal(call: Call, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    draw = Draw(call, call.name, size, loc, scale)
    loc, scale = draw.reals(loc="any", scale=">= 0")
    return lone(_moved(standard.normals(call, draw), loc, scale), size)


def lognormal(call: Call, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
    draw = Draw(call, call.name, size, mean, sigma)
    mean, sigma = draw.reals(mean="any", sigma=">= 0")
    return lone(OPERATIONS["exp"](_moved(standard.normals(call, draw), mean, sigma)), size)


def exponential(call: Call, scale: Any = 1.0, size: Any = None) -> Any:
    draw = Draw(call, call.name, size, scale)
    (scale,) = draw.reals(scale=">= 0")
    return lone(scale * standard.exponentials(call, draw), size)


def rayleigh(call: Call, scale: Any = 1.0, size: Any = None) -> Any:
    draw = Draw(call, call.name, size, scale)
    (scale,) = draw.reals(scale=">= 0")
    return lone(scale * _sqrt(2.0 * standard.exponentials(call, draw)), size)


def located(call: Call, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    draw = Draw(call, call.name, size, loc, scale)
    loc, scale = draw.reals(loc="any", scale=">= 0")
    return lone(_moved(standard.inverted(call, draw), loc, scale), size)


def standard_cauchy(call: Call, size: Any = None) -> Any:
    pairs = standard.normals(call, Draw(call, call.name, (*shape_of(call.name, size), 2)))
    return lone(pairs[..., 0] / pairs[..., 1], size)


def triangular(call: Call, left: Any, mode: Any, right: Any, size: Any = None) -> Any:
    draw = Draw(call, call.name, size, left, mode, right)
    first, peak, last = corners(draw)
    u, base = standard.uniforms(call, draw), last - first
    rising = first + _sqrt(u * ((peak - first) * base))
    falling = last - _sqrt((1.0 - u) * ((last - peak) * base))
    return lone(OPERATIONS["where"](u <= (peak - first) / base, rising, falling), size)


def integers(
    call: Call, low: Any, high: Any = None, size: Any = None, dtype: Any = int, **options: Any
) -> Any:
    if np.ndim(low) or np.ndim(high) or 0 in (shape := shape_of(call.name, size)):
        return NotImplemented
    low, high = call.read(low), call.read(high)
    one = standard.rehearse(call, low, high, None, dtype, **options)
    first, end = (0, int(low)) if high is None else (int(low), int(high))
    last = end if options.get("endpoint") else end - 1
    found = call._integer if dtype is int else np.dtype(dtype)
    if first == last:
        values = _native.as_scalar(full(shape, first, found, device=call.device))
    else:
        values = standard.integers(call, shape, first, last, found)
    return lone(values, size, as_numpy=isinstance(one, np.generic))


def _generators_integers(
    call: Call,
    low: Any,
    high: Any = None,
    size: Any = None,
    dtype: Any = np.int64,
    endpoint: bool = False,
) -> Any:
    return integers(call, low, high, size, dtype, endpoint=endpoint)


def multivariate_normal(
    call: Call, mean: Any, cov: Any, size: Any = None, *checks: Any, **options: Any
) -> Any:
    """NumPy factors `cov`, since the samples depend on the signs that LAPACK chooses."""
    cov = call.read(cov)
    is_kept = type(mean) is Array and mean.dtype.kind != "c" and _recording.is_recording()
    centre = np.zeros(mean.shape) if is_kept else call.read(mean)
    standard.rehearse(call, centre, cov, 0, *checks, **options)
    cov, method = np.asarray(cov, _dtypes.float64), options.get("method", "svd")
    if method == "cholesky":
        factor = np.linalg.cholesky(cov).T
    elif method == "eigh":
        values, vectors = np.linalg.eigh(cov)
        factor = (vectors * np.sqrt(abs(values))).T
    else:
        left, values, right = np.linalg.svd(cov)
        factor = np.sqrt(values)[:, None] * (right if call.is_legacy else left.T)
    shape = shape_of(call.name, size)
    draw = Draw(call, call.name, (math.prod(shape), len(cov)))
    spread = standard.normals(call, draw) @ draw.placed(factor, draw.real)
    return _views.reshaped(spread + draw.placed(mean, draw.real), (*shape, len(cov)))


FORMS: dict[str, Callable[..., Any]] = {
    "exponential": exponential,
    "gumbel": located,
    "integers": _generators_integers,
    "laplace": located,
    "logistic": located,
    "lognormal": lognormal,
    "multivariate_normal": multivariate_normal,
    "normal": normal,
    "rand": lambda call, *shape: random(call, shape or None),
    "randint": integers,
    "randn": lambda call, *shape: standard_normal(call, shape or None),
    "random": random,
    "random_sample": random,
    "rayleigh": rayleigh,
    "standard_cauchy": standard_cauchy,
    "standard_exponential": standard_exponential,
    "standard_normal": standard_normal,
    "triangular": triangular,
    "uniform": uniform,
}
