"""Elementwise kernels, and the corners of arithmetic in which drivers differ."""

import math
from typing import Any

import numpy as np

import grilly
from grilly._cli._doctor.report.checks.agreement import overall, ulps
from grilly._cli._doctor.report.checks.check import (
    COMPLEX,
    EVERY_DTYPE,
    FLOATS,
    INTEGERS,
    WIDE_FLOATS,
    Data,
    check,
)

# Long enough for the kernels that move several elements at once, and a multiple of nothing.
LONG = 70_001
_SPECIAL = [0.0, -0.0, 1.0, -1.0, np.inf, -np.inf, np.nan]
_kernel = grilly.kernel("x * y + x", "x, y", numpy=lambda x, y: x * y + x)


@check("elementwise", FLOATS, portable=True)
def correctly_rounded_arithmetic(xp: Any, data: Data) -> Any:
    """A driver that fused `a * b + c`, or divided by a reciprocal, would round otherwise."""
    a, b, c = data.spread(LONG), data.spread(LONG), data.between(0.5, 9, LONG)
    return xp.stack([a * b + c, (a + c) - c, a / c, xp.sqrt(c), xp.floor(a * c), xp.rint(a * c)])


@check("elementwise", INTEGERS)
def integer_arithmetic(xp: Any, data: Data) -> Any:
    a, b, small = data.spread(LONG), data.spread(LONG), data.whole(7, LONG)
    return xp.stack([a * b + a, a // small, a % b, (a << small) ^ (b >> small), xp.maximum(a, b)])


@check("elementwise", EVERY_DTYPE, portable=True)
def transposed_copy(xp: Any, data: Data) -> Any:
    return data.spread(301, 259).T.copy()


@check("elementwise", ["float32", "float64", "int64"], portable=True)
def casts(xp: Any, data: Data) -> Any:
    x = data.spread(999) if data.dtype.kind == "i" else data.spread(999) * 40
    targets = ["float16", "float32", "float64", "int32", "int64", "bool"]
    return [x.astype(target) for target in targets]


@check("elementwise", ["float32"])
def user_kernel(xp: Any, data: Data) -> Any:
    x, y = data.spread(999), data.spread(999)
    return x * y + x if xp is np else _kernel(x, y)


@check("math", FLOATS, ulps(5), portable=True)
def exp_and_log(xp: Any, data: Data) -> Any:
    """Grilly promises 4 ulp, and NumPy's doubles may be off by another."""
    x, y = data.between(-9, 9, 9999), data.between(0.01, 99, 9999)
    return xp.stack([xp.exp(x), xp.expm1(x), xp.tanh(x), xp.log(y), xp.log1p(y)])


@check("math", WIDE_FLOATS, ulps(5))
def angles_and_powers(xp: Any, data: Data) -> Any:
    x, y = data.between(-9, 9, 9999), data.between(0.01, 99, 9999)
    far = data.between(1e5, 1e15, 9999)
    return xp.stack([xp.sin(x), xp.cos(far), xp.atan2(x, y), y**x, xp.hypot(x, y)])


@check("math", COMPLEX, ulps(8))
def complex_functions(xp: Any, data: Data) -> Any:
    a, b = data.spread(9999), data.spread(9999)
    return xp.stack([a * b, a / b, xp.sqrt(a), xp.exp(a)])


@check("math", WIDE_FLOATS, overall(64))
def special_functions(xp: Any, data: Data) -> Any:
    """The references need no SciPy, which a user may lack."""
    x, threes = data.between(0.1, 5, 999), data.given(np.full(999, 3))
    if xp is np or data.device == "cpu":
        x = np.asarray(x, np.float64)
        erf, gammaln = np.vectorize(math.erf)(x), np.vectorize(math.lgamma)(x)
        return erf, gammaln, 1 - np.exp(-x) * (1 + x + x * x / 2)
    return xp.special.erf(x), xp.special.gammaln(x), xp.special.gammainc(threes, x)


@check("corner cases", FLOATS, portable=True)
def signed_zeros_infinities_and_nan(xp: Any, data: Data) -> Any:
    a, b = (data.given(grid) for grid in np.meshgrid(_SPECIAL, _SPECIAL))
    folded = [a - a, a * 0, a + 0, 0 - a]  # what a compiler that assumes finite numbers drops
    results = [a + b, a - b, a * b, a / b, -a, a * b + b, xp.sqrt(a), *folded]
    return xp.stack([x.astype(a.dtype) for x in results]), xp.stack([a < b, a >= b, a != b])


def _subnormals(data: Data) -> Any:
    least = float(np.finfo(data.dtype).smallest_subnormal)
    return data.given(np.random.default_rng(data.seed).integers(-99, 99, 999) * least)


@check("corner cases", ["float32", "float64", "float16"], portable=True)
def subnormals_on_any_hardware(xp: Any, data: Data) -> Any:
    """These work on the bits, so they hold even where the hardware flushes."""
    x, y = _subnormals(data), data.between(0.25, 4, 999)
    return xp.stack([x / y, xp.sqrt(xp.abs(x)), -x]), x > 0, x.astype("float64"), xp.argmax(x)


@check("corner cases", ["float32"], needs="preserves_subnormals32")
@check("corner cases", ["float64"], needs="preserves_subnormals64")
@check("corner cases", ["float16"])
def subnormal_sums_and_products(xp: Any, data: Data) -> Any:
    x, y = _subnormals(data), data.between(0.25, 4, 999)
    return xp.stack([x + x, x * y])


@check("corner cases", WIDE_FLOATS)
def nan_in_reductions_and_sorts(xp: Any, data: Data) -> Any:
    x = data.given([np.inf, np.nan, -np.inf, 1.0, 2.0])[data.indices(5, 60, 7)]
    return xp.max(x, axis=1), xp.argmin(x, axis=1), xp.sum(x, axis=1), xp.sort(x)
