"""Distributions of real numbers, composed from steps that round alike on every device."""

import math
from typing import Any

from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.random import continuous, discrete
from grilly._ops.random.continuous import exp, expm1, logarithm
from grilly.array._common._arguments import ArrayLike, ShapeLike
from grilly.array.random._draw import Draw, Source
from grilly.array.random._ranges import corners, interval
from grilly.array.random._routing import distribution

_sqrt, _where = OPERATIONS["sqrt"], OPERATIONS["where"]


def largest_poisson_mean(end: int) -> float:
    """Beyond it, a sample could reach `end`."""
    return end - 10 * math.sqrt(end)


LARGEST_POISSON_MEAN = largest_poisson_mean(2**63)


def _moved(x: Array, loc: Any, scale: Any) -> Array:
    if type(scale) is Array or scale != 1:
        x = x * scale
    # Adding a zero turns the negative zeros of a zero scale positive, as in NumPy.
    is_plain = Array not in (type(loc), type(scale)) and loc == 0 and scale != 0
    return x if is_plain else x + loc


def _log_exponential(draw: Draw) -> Array:
    return logarithm(draw.real, draw.sample(continuous.exponential))


def _chisquare(draw: Draw, df: Any) -> Array:
    return 2.0 * draw.sample(continuous.gamma, df * 0.5)


def _over_chisquare(draw: Draw, numerator: Array, df: ArrayLike) -> Array:
    return numerator / (_chisquare(draw, df) / df)


def _noncentral_chisquare(draw: Draw, df: Any, nonc: Any) -> Array:
    """With a degree of freedom to spare, one shifted normal; else a Poisson mixture."""
    df, nonc = draw.placed(df, draw.real), draw.placed(nonc, draw.real)
    mixed = (df <= 1) & (nonc < LARGEST_POISSON_MEAN)
    terms = draw.sample(discrete.poisson, _where(mixed, nonc * 0.5, 0.0)).astype(draw.real)
    central = _chisquare(draw, _where(mixed, df + 2.0 * terms, abs(df - 1.0)))
    shifted = draw.sample(continuous.normal) + _sqrt(nonc)
    return _where(mixed, central, central + shifted * shifted)


class ContinuousDistributions(Source):
    _allows_reversed_range = False

    @distribution
    def uniform(
        self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: ShapeLike | None = None
    ) -> Array:
        """Uniform samples from `low` up to `high`."""
        draw = Draw(self, "uniform", size, low, high)
        start, span = interval(draw, self._allows_reversed_range)
        return _moved(draw.sample(continuous.uniform), start, span)

    @distribution
    def normal(
        self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: ShapeLike | None = None
    ) -> Array:
        """Normal samples with mean `loc` and standard deviation `scale`."""
        draw = Draw(self, "normal", size, loc, scale)
        loc, scale = draw.reals(loc="any", scale=">= 0")
        return _moved(draw.sample(continuous.normal), loc, scale)

    @distribution
    def lognormal(
        self, mean: ArrayLike = 0.0, sigma: ArrayLike = 1.0, size: ShapeLike | None = None
    ) -> Array:
        """The exponentials of normal samples."""
        draw = Draw(self, "lognormal", size, mean, sigma)
        mean, sigma = draw.reals(mean="any", sigma=">= 0")
        return exp(draw.real, _moved(draw.sample(continuous.normal), mean, sigma))

    @distribution
    def exponential(self, scale: ArrayLike = 1.0, size: ShapeLike | None = None) -> Array:
        """Exponential samples with mean `scale`."""
        draw = Draw(self, "exponential", size, scale)
        (scale,) = draw.reals(scale=">= 0")
        return _moved(draw.sample(continuous.exponential), 0, scale)

    @distribution
    def gamma(
        self, shape: ArrayLike, scale: ArrayLike = 1.0, size: ShapeLike | None = None
    ) -> Array:
        """Gamma samples with mean `shape * scale`."""
        draw = Draw(self, "gamma", size, shape, scale)
        shape, scale = draw.reals(shape=">= 0", scale=">= 0")
        return _moved(draw.sample(continuous.gamma, shape), 0, scale)

    @distribution
    def beta(self, a: ArrayLike, b: ArrayLike, size: ShapeLike | None = None) -> Array:
        """Beta samples, in [0, 1]."""
        draw = Draw(self, "beta", size, a, b)
        first, second = (
            draw.sample(continuous.log_gamma, it) for it in draw.reals(a="> 0", b="> 0")
        )
        return 1.0 / (1.0 + exp(draw.real, second - first))

    @distribution
    def chisquare(self, df: ArrayLike, size: ShapeLike | None = None) -> Array:
        """Chi-square samples with `df` degrees of freedom."""
        draw = Draw(self, "chisquare", size, df)
        return _chisquare(draw, *draw.reals(df="> 0"))

    @distribution
    def noncentral_chisquare(
        self, df: ArrayLike, nonc: ArrayLike, size: ShapeLike | None = None
    ) -> Array:
        """Chi-square samples with the noncentrality `nonc`."""
        draw = Draw(self, "noncentral_chisquare", size, df, nonc)
        return _noncentral_chisquare(draw, *draw.reals(df="> 0", nonc=">= 0"))

    @distribution
    def f(self, dfnum: ArrayLike, dfden: ArrayLike, size: ShapeLike | None = None) -> Array:
        """Samples of Fisher's F distribution."""
        draw = Draw(self, "f", size, dfnum, dfden)
        above, below = draw.reals(dfnum="> 0", dfden="> 0")
        return _over_chisquare(draw, _chisquare(draw, above) / above, below)

    @distribution
    def noncentral_f(
        self, dfnum: ArrayLike, dfden: ArrayLike, nonc: ArrayLike, size: ShapeLike | None = None
    ) -> Array:
        """F samples whose numerator has the noncentrality `nonc`."""
        draw = Draw(self, "noncentral_f", size, dfnum, dfden, nonc)
        above, below, shift = draw.reals(dfnum="> 0", dfden="> 0", nonc=">= 0")
        return _over_chisquare(draw, _noncentral_chisquare(draw, above, shift) / above, below)

    @distribution
    def standard_t(self, df: ArrayLike, size: ShapeLike | None = None) -> Array:
        """Samples of Student's t distribution."""
        draw = Draw(self, "standard_t", size, df)
        (degrees,) = draw.reals(df="> 0")
        return draw.sample(continuous.normal) / _sqrt(_chisquare(draw, degrees) / degrees)

    @distribution
    def standard_cauchy(self, size: ShapeLike | None = None) -> Array:
        """Cauchy samples with median 0 and quartiles -1 and 1."""
        draw = Draw(self, "standard_cauchy", size)
        return draw.sample(continuous.normal) / draw.sample(continuous.normal)

    @distribution
    def laplace(
        self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: ShapeLike | None = None
    ) -> Array:
        """Samples of the double exponential distribution."""
        draw = Draw(self, "laplace", size, loc, scale)
        loc, scale = draw.reals(loc="any", scale=">= 0")
        return _moved(draw.sample(continuous.laplace), loc, scale)

    @distribution
    def logistic(
        self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: ShapeLike | None = None
    ) -> Array:
        """Logistic samples."""
        draw = Draw(self, "logistic", size, loc, scale)
        loc, scale = draw.reals(loc="any", scale=">= 0")
        return _moved(draw.sample(continuous.logistic), loc, scale)

    @distribution
    def gumbel(
        self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: ShapeLike | None = None
    ) -> Array:
        """Samples of Gumbel's distribution of maxima."""
        draw = Draw(self, "gumbel", size, loc, scale)
        loc, scale = draw.reals(loc="any", scale=">= 0")
        return _moved(-_log_exponential(draw), loc, scale)

    @distribution
    def weibull(self, a: ArrayLike, size: ShapeLike | None = None) -> Array:
        """Weibull samples with shape `a` and scale 1."""
        draw = Draw(self, "weibull", size, a)
        (shape,) = draw.reals(a=">= 0")
        return _where(shape == 0, 0.0, exp(draw.real, _log_exponential(draw) / shape))

    @distribution
    def pareto(self, a: ArrayLike, size: ShapeLike | None = None) -> Array:
        """Lomax samples: those of the classical Pareto distribution, less one."""
        draw = Draw(self, "pareto", size, a)
        (shape,) = draw.reals(a="> 0")
        return expm1(draw.real, draw.sample(continuous.exponential) / shape)

    @distribution
    def power(self, a: ArrayLike, size: ShapeLike | None = None) -> Array:
        """Samples in [0, 1] with the density `a * x**(a - 1)`."""
        draw = Draw(self, "power", size, a)
        (shape,) = draw.reals(a="> 0")
        return exp(draw.real, -draw.sample(continuous.exponential) / shape)

    @distribution
    def rayleigh(self, scale: ArrayLike = 1.0, size: ShapeLike | None = None) -> Array:
        """Rayleigh samples with mode `scale`."""
        draw = Draw(self, "rayleigh", size, scale)
        (scale,) = draw.reals(scale=">= 0")
        return _moved(_sqrt(2.0 * draw.sample(continuous.exponential)), 0, scale)

    @distribution
    def triangular(
        self, left: ArrayLike, mode: ArrayLike, right: ArrayLike, size: ShapeLike | None = None
    ) -> Array:
        """Samples whose density rises from `left` to `mode` and falls to `right`."""
        draw = Draw(self, "triangular", size, left, mode, right)
        first, peak, last = corners(draw)
        u, base = draw.sample(continuous.uniform), last - first
        rising = first + _sqrt(u * (base * (peak - first)))
        falling = last - _sqrt((1.0 - u) * (base * (last - peak)))
        return _where(u * base < peak - first, rising, falling)

    @distribution
    def wald(self, mean: ArrayLike, scale: ArrayLike, size: ShapeLike | None = None) -> Array:
        """Inverse Gaussian samples, by the method of Michael, Schucany and Haas (1976)."""
        draw = Draw(self, "wald", size, mean, scale)
        centre, shape = draw.reals(mean="> 0", scale="> 0")
        z = draw.sample(continuous.normal)
        spread = z * z * centre / (2.0 * shape)
        # The roots are the mean times and over this, and neither cancels.
        ratio = 1.0 + spread + _sqrt(spread) * _sqrt(spread + 2.0)
        smaller = draw.sample(continuous.uniform) * (1.0 + ratio) <= ratio
        return _where(smaller, centre / ratio, centre * ratio)

    @distribution
    def vonmises(self, mu: ArrayLike, kappa: ArrayLike, size: ShapeLike | None = None) -> Array:
        """Angles in [-pi, pi] around `mu`, with the concentration `kappa`."""
        draw = Draw(self, "vonmises", size, mu, kappa)
        mu, kappa = draw.reals(mu="any", kappa=">= 0")
        angle = draw.sample(continuous.vonmises, kappa) + mu
        return _where(abs(angle) <= math.pi, angle, (angle + math.pi) % math.tau - math.pi)
