"""The special functions in mpmath, and the points and error bounds at which they are tested."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import mpmath as mp
import numpy as np


def normal(x):
    return mp.erfc(-x / mp.sqrt(2)) / 2


def erfcinv(q):
    if q > 0.1:
        return mp.erfinv(1 - q)
    return mp.findroot(lambda y: mp.log(mp.erfc(y) / q), mp.sqrt(-mp.log(q)))


def expit(x):
    return 1 / (1 + mp.exp(-x))


def softplus(x):
    return mp.log1p(mp.exp(x))


def fraction(numerator, denominator):
    """numerator(0) / (denominator(0) + numerator(1) / (denominator(1) + ...)), from the bottom."""
    previous, depth = None, 32
    while True:
        value = 0
        for level in range(depth, -1, -1):
            value = numerator(level) / (denominator(level) + value)
        if previous is not None and abs(value / previous - 1) < 1e-25:
            return value
        previous, depth = value, 2 * depth


# mpmath's own incomplete functions give up on large parameters. These are DLMF 8.9 and 8.17.22.
@functools.cache
def gamma_tails(a, x):
    if a < 100:
        return mp.gammainc(a, 0, x, regularized=True), mp.gammainc(a, x, regularized=True)
    front = mp.exp(a * mp.log(x) - x - mp.loggamma(a))
    if x > a:
        upper = fraction(lambda n: n * (a - n) if n else front, lambda n: x - a + 2 * n + 1)
        return 1 - upper, upper
    lower = fraction(
        lambda n: front if n == 0 else -(a + n // 2) * x if n % 2 else n // 2 * x, lambda n: a + n
    )
    return lower, 1 - lower


@functools.cache
def beta_tails(a, b, x, y=None):
    y = 1 - x if y is None else y
    if x * (b + 1) > y * (a + 1):
        return beta_tails(b, a, y, x)[::-1]

    def numerator(n):
        m = n // 2
        if n == 0:
            return x**a * y**b / (a * mp.beta(a, b))
        return x * (-(a + m) * (a + b + m) if n % 2 else m * (b - m)) / ((a + n - 1) * (a + n))

    lower = fraction(numerator, lambda n: 1)
    return lower, 1 - lower


def student(df, t):
    tail = beta_tails(df / 2, mp.mpf(0.5), df / (df + t * t), t * t / (df + t * t))[0] / 2
    return tail if t < 0 else 1 - tail


def fisher(above, below, f):
    total = above * f + below
    return beta_tails(above / 2, below / 2, above * f / total, below / total)


def hurwitz(s, q):
    # mpmath's error is absolute, so small sums need more digits.
    with mp.extradps(int(max(s * mp.log10(abs(q)), 0))):
        return +mp.zeta(s, q)


class Points:
    """Seeded arguments. `reach` is the largest power of ten that is comfortable in the dtype."""

    count = 40

    def __init__(self, dtype):
        self.random = np.random.default_rng(0)
        self.reach = 36 if dtype == "float32" else 300
        self.deepest = 12 if dtype == "float32" else 36  # standard deviations

    def between(self, low, high):
        return self.random.uniform(low, high, self.count)

    def powers(self, low, high):
        return 10 ** self.between(low, high)

    def whole(self, low, high):
        return np.round(self.powers(low, high))

    def positive(self, high=None):
        """Ordinary, tiny and large numbers."""
        large = self.powers(0, self.reach) if high is None else self.between(0, high)
        return np.r_[self.between(0, 3), self.between(3, 11), self.powers(-self.reach, 0), large]

    def real(self, high=None):
        values = self.positive(high)
        return values * self.random.choice([-1, 1], values.size)

    def probabilities(self):
        tiny, small = self.powers(-self.reach, 0), self.powers(-7, -1)
        return np.r_[self.between(0, 1), tiny, 1 - small, 0.5 + small]

    def shapes(self):
        return np.r_[self.powers(-8, 0), self.powers(-1, 2), self.powers(1, 3.5), self.powers(3, 7)]

    def deviations(self, size):
        depth = self.random.choice([1, 3, self.deepest], size)
        return self.random.uniform(-1, 1, size) * depth

    def gamma(self):
        a = self.shapes()
        return a, (a + 0.5) * np.exp(self.deviations(a.size) / np.sqrt(a + 1))

    def odds(self):
        a = self.shapes()
        b = np.where(self.random.random(a.size) < 0.4, a * 3, self.random.permutation(a))
        spread = np.sqrt(1 / (a + 2) + 1 / (b + 2))
        return a, b, (a + 0.5) / (b + 0.5) * np.exp(self.deviations(a.size) * spread)

    def beta(self):
        a, b, odds = self.odds()
        return a, b, np.minimum(odds / (1 + odds), 1 - 1e-7)

    def fisher(self):
        a, b, odds = self.odds()
        return 2 * a, 2 * b, odds * b / a


class Case(NamedTuple):
    reference: Callable
    points: Callable
    bound: float  # on the relative error, in units of the dtype's epsilon
    # Below this size errors are absolute, which zeros of the function call for.
    floor: Callable = lambda *arguments: 0
    # Whether the function is an exponential, whose bound grows by |log(result)| times this.
    per_log: float = 0


def mirrored(x):
    return 1 if x < 0 else 0


def envelope(x):
    return 1 / mp.sqrt(abs(x)) if abs(x) > 0.5 else 0


def bessel(function, order, scale=0):
    return lambda x: function(order, x) * mp.exp(scale * abs(x))


def box_cox_points(p):
    return p.powers(-4, 4), p.between(-3, 3) * p.powers(-9, 0)


def inverse_box_cox_points(p):
    return p.between(-0.3, 20), p.between(0, 3) * p.powers(-9, 0)


def close_pairs(p):
    x = p.powers(-9, 9)
    return np.r_[x, x], np.r_[x * (1 + p.powers(-6, 0)), p.powers(-9, 9)]


def beta_points(p):
    a = np.r_[p.powers(-9, 9), p.between(0, 12), p.between(-30, 30)]
    return a, np.r_[p.powers(-3, 2), p.between(0, 12), p.between(-30, 30)]


CASES = {
    "erf": Case(mp.erf, lambda p: [p.real(7)], 2),
    "erfc": Case(mp.erfc, lambda p: [p.real(27)], 4),
    "erfcx": Case(
        lambda x: mp.erfc(x) * mp.exp(x * x), lambda p: [np.r_[p.real(26), p.powers(0, 20)]], 4
    ),
    "ndtr": Case(normal, lambda p: [p.real(38)], 4),
    "log_ndtr": Case(
        lambda x: mp.log(normal(x)) if x < 0 else mp.log1p(-normal(-x)),
        lambda p: [np.r_[p.real(38), -p.powers(0, 15)]],
        4,
    ),
    "erfinv": Case(mp.erfinv, lambda p: [p.probabilities()], 4),
    "erfcinv": Case(erfcinv, lambda p: [2 * p.probabilities()], 4),
    "ndtri": Case(lambda q: -mp.sqrt(2) * erfcinv(2 * q), lambda p: [p.probabilities()], 4),
    "expit": Case(expit, lambda p: [p.real(700)], 3),
    "log_expit": Case(lambda x: -softplus(-x), lambda p: [p.real(700)], 3),
    "logit": Case(lambda q: mp.log(q / (1 - q)), lambda p: [p.probabilities()], 3),
    "softplus": Case(softplus, lambda p: [p.real(700)], 3),
    "silu": Case(lambda x: x * expit(x), lambda p: [p.real(80)], 3),
    "mish": Case(lambda x: x * mp.tanh(softplus(x)), lambda p: [p.real(80)], 3),
    "gelu": Case(lambda x: x * normal(x), lambda p: [p.real(12)], 4),
    "softsign": Case(lambda x: x / (1 + abs(x)), lambda p: [p.real()], 2),
    "rsqrt": Case(lambda x: 1 / mp.sqrt(x), lambda p: [p.positive()], 1),
    "gamma": Case(mp.gamma, lambda p: [np.r_[p.real(170), p.between(-34, 34)]], 6),
    "rgamma": Case(mp.rgamma, lambda p: [np.r_[p.real(170), p.between(-34, 34)]], 6),
    "gammaln": Case(
        lambda x: mp.loggamma(x).real, lambda p: [np.r_[p.positive(), p.real(200)]], 6, mirrored
    ),
    "psi": Case(mp.digamma, lambda p: [np.r_[p.positive(), p.real(200)]], 6, lambda x: x < 1 or 0),
    "polygamma": Case(
        lambda n, x: mp.psi(int(n), x), lambda p: [p.whole(0, 2.3), p.powers(-1, 2.5)], 6
    ),
    "zeta": Case(hurwitz, lambda p: [1 + p.powers(-4, 1.7), p.powers(-2, 5)], 6),
    "beta": Case(mp.beta, beta_points, 40, per_log=3),
    "betaln": Case(lambda a, b: mp.log(abs(mp.beta(a, b))), beta_points, 40, lambda a, b: 1),
    "binom": Case(mp.binomial, beta_points, 40, per_log=3),
    "poch": Case(mp.rf, beta_points, 40, per_log=3),
    "gammainc": Case(lambda a, x: gamma_tails(a, x)[0], Points.gamma, 40, per_log=4),
    "gammaincc": Case(lambda a, x: gamma_tails(a, x)[1], Points.gamma, 40, per_log=4),
    "pdtr": Case(lambda k, x: gamma_tails(mp.floor(k) + 1, x)[1], Points.gamma, 40, per_log=4),
    "betainc": Case(lambda *it: beta_tails(*it)[0], Points.beta, 60, per_log=4),
    "betaincc": Case(lambda *it: beta_tails(*it)[1], Points.beta, 60, per_log=4),
    "stdtr": Case(
        student,
        lambda p: [
            np.r_[p.shapes(), p.between(0.3, 2)],
            np.r_[p.deviations(160), -p.powers(0, p.reach)],
        ],
        60,
        per_log=4,
    ),
    "fdtrc": Case(lambda *it: fisher(*it)[1], Points.fisher, 60, per_log=4),
    "xlogy": Case(lambda x, y: x * mp.log(y), close_pairs, 3),
    "xlog1py": Case(lambda x, y: x * mp.log1p(y), close_pairs, 3),
    "entr": Case(lambda x: -x * mp.log(x), lambda p: [p.positive()], 3),
    "rel_entr": Case(lambda x, y: x * mp.log(x / y), close_pairs, 3),
    "kl_div": Case(lambda x, y: x * mp.log(x / y) - x + y, close_pairs, 4),
    "pseudo_huber": Case(lambda d, r: r * r / (1 + mp.hypot(1, r / d)), close_pairs, 3),
    "boxcox": Case(lambda x, k: mp.expm1(k * mp.log(x)) / k, box_cox_points, 3, per_log=2),
    "boxcox1p": Case(lambda x, k: mp.expm1(k * mp.log1p(x)) / k, box_cox_points, 3, per_log=2),
    "inv_boxcox": Case(
        lambda y, k: mp.exp(mp.log1p(k * y) / k), inverse_box_cox_points, 3, per_log=2
    ),
    "inv_boxcox1p": Case(
        lambda y, k: mp.expm1(mp.log1p(k * y) / k), inverse_box_cox_points, 3, per_log=2
    ),
    "exprel": Case(lambda x: mp.expm1(x) / x, lambda p: [p.real(715)], 3),
    "cosm1": Case(lambda x: -2 * mp.sin(x / 2) ** 2, lambda p: [p.real()], 4),
    **{f"i{n}": Case(bessel(mp.besseli, n), lambda p: [p.real(710)], 4) for n in (0, 1)},
    **{f"i{n}e": Case(bessel(mp.besseli, n, -1), lambda p: [p.real(1e6)], 4) for n in (0, 1)},
    **{f"k{n}": Case(bessel(mp.besselk, n), lambda p: [p.positive(700)[::2]], 6) for n in (0, 1)},
    **{
        f"k{n}e": Case(bessel(mp.besselk, n, 1), lambda p: [p.positive(1e6)[::2]], 6)
        for n in (0, 1)
    },
    **{f"j{n}": Case(bessel(mp.besselj, n), lambda p: [p.real(1e9)], 6, envelope) for n in (0, 1)},
    **{
        f"y{n}": Case(bessel(mp.bessely, n), lambda p: [p.positive(1e9)[::2]], 6, envelope)
        for n in (0, 1)
    },
    "exp1": Case(mp.e1, lambda p: [p.positive(700)], 12),
    "expi": Case(mp.ei, lambda p: [np.r_[p.real(710), p.between(10, 50)]], 12, lambda x: 0 < x < 1),
}
