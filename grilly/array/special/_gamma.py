"""The gamma function and its relatives."""

import math

from grilly._native import Array
from grilly._runtime._dtypes import computing_dtype, default_float, kind_of
from grilly.array._common._arguments import ArrayLike
from grilly.array._common._conversion import as_array, cast
from grilly.array._common._function import planned
from grilly.array._creation import _ranges
from grilly.array._logic import _truth
from grilly.array._math import _sums
from grilly.array.special._calling import binary, call, unary
from grilly.array.special._masked import filled, is_masked, keeping_masks

gamma = unary("gamma", "The gamma function.")
rgamma = unary("rgamma", "`1 / gamma(x)`, which is zero at the poles.")
gammaln = unary("gammaln", "`log(abs(gamma(x)))`.")
gammasgn = unary("gammasgn", "The sign of `gamma(x)`.")
loggamma = unary("loggamma", "`log(gamma(x))`, or NaN for negative real `x`.")
psi = unary("psi", "The digamma function, the derivative of `gammaln`.")
beta = binary("beta", "`gamma(x1) * gamma(x2) / gamma(x1 + x2)`.")
betaln = binary("betaln", "`log(abs(beta(x1, x2)))`.")
binom = binary("binom", "`binom(n, k)`: the binomial coefficient of real numbers.")
poch = binary("poch", "`poch(a, m)`: the rising factorial, `gamma(a + m) / gamma(a)`.")
digamma = psi


@planned
def zeta(x: ArrayLike, q: ArrayLike | None = None, out: Array | None = None) -> Array:
    """The sum of `(k + q)**-x` from `k = 0`; without `q`, Riemann's zeta function.

    Only Riemann's takes `x < 1`, or complex `x`, which SciPy computes on the host.
    """
    return call("riemann_zeta", (x,), out) if q is None else call("zeta", (x, q), out)


@planned
def polygamma(n: ArrayLike, x: ArrayLike) -> Array:
    """The `n`th derivative of `digamma`.

    >>> round(float(polygamma(1, 1.0)), 6)
    1.644934
    """
    return call("polygamma", (n, x), None)


@planned
def multigammaln(a: ArrayLike, d: int) -> Array:
    """The logarithm of the multivariate gamma function of dimension `d`.

    Waits for the device, to raise ValueError unless `a > (d - 1) / 2` throughout.
    """
    if is_masked(a):
        return keeping_masks(lambda _: multigammaln(filled(a, math.inf), d), a)
    a = as_array(a)
    if getattr(d, "ndim", 0) != 0 or d != math.floor(d):
        raise ValueError(f"multigammaln: the dimension must be one integer, not {d}")
    d = int(d)
    dtype = a.dtype if kind_of(a.dtype) in "fc" else default_float()
    a = cast(a, computing_dtype(dtype))
    if _truth.any(a <= (d - 1) / 2):
        raise ValueError(f"multigammaln: a must exceed (d - 1) / 2 = {(d - 1) / 2}")
    halves = _ranges.arange(max(d, 0), dtype=a.dtype, device=a.device) / 2
    total = _sums.sum(gammaln(a[..., None] - halves), axis=-1)
    return cast(total + d * (d - 1) / 4 * math.log(math.pi), dtype)
