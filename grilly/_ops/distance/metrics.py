"""Each metric as GLSL for shaders/distance/.

A *step* adds one feature to the sums `s` of a pair. It has the two values `x` and `y`, their
difference `d` and the weight `w`. The *finish* has `s`, and the `total` of the weights.
"""

from typing import NamedTuple


class Metric(NamedTuple):
    step: str
    finish: str = "s[0]"
    sums: int = 1
    planes: int = 1  # the numbers that a feature has; a step has them as `xs` and `ys`
    join: str = "x + y"  # of two parts' sums
    weight: str = "w"  # from what the caller gave
    cost: int = 2  # of a step, in multiply-adds


def _summing(*terms: str, finish: str, cost: int = 4) -> Metric:
    step = "; ".join(f"s[{at}] += {term}" for at, term in enumerate(terms))
    return Metric(step, finish, len(terms), cost=cost)


def _counting(*conditions: str, finish: str) -> Metric:
    return _summing(*[f"({it}) ? w : T(0)" for it in conditions], finish=finish)


def _ratio(numerator: str, denominator: str) -> str:
    return f"math_divide({numerator}, {denominator})"


def _entropy(x: str) -> str:
    return f"({x} > 0 ? {x} * math_log(math_divide({x}, (x + y) * T(0.5))) : T(0))"


_SQUARES = Metric("s[0] = multiply_add(w * d, d, s[0])")
_EUCLIDEAN = _SQUARES._replace(finish="math_sqrt(s[0])")
_BOTH = "is_nonzero(x) && is_nonzero(y)"
_EITHER = "is_nonzero(x) || is_nonzero(y)"
_ONE = "is_nonzero(x) != is_nonzero(y)"
_UNEQUAL = "!(x == y)"
_DICE = _ratio("s[0]", "2 * s[1] + s[0]")

METRICS = {
    "braycurtis": _summing("w * abs(d)", "w * abs(x + y)", finish=_ratio("s[0]", "s[1]")),
    "canberra": _summing(
        _ratio("w * abs(d)", f"({_EITHER}) ? abs(x) + abs(y) : T(1)"), finish="s[0]", cost=24
    ),
    # As in SciPy, it passes over NaN.
    "chebyshev": Metric("s[0] = w > 0 && abs(d) > s[0] ? abs(d) : s[0]", join="max(x, y)"),
    "cityblock": _summing("w * abs(d)", finish="s[0]", cost=2),
    # Of rows whose length is one.
    "cosine": Metric(
        "s[0] = multiply_add(x, y, s[0])", "1 - (abs(s[0]) > 1 ? sign(s[0]) : s[0])", cost=1
    ),
    "dice": _counting(_UNEQUAL, _BOTH, finish=_DICE),
    # Without weights, SciPy takes the values for degrees of truth.
    "fuzzy dice": _summing("x * (1 - y) + y * (1 - x)", "x * y", finish=_DICE),
    "euclidean": _EUCLIDEAN,
    "hamming": _counting(_UNEQUAL, finish=_ratio("s[0]", "total")),
    "jaccard": _counting(_ONE, _EITHER, finish=_ratio("s[0]", "s[1] == 0 ? T(1) : s[1]")),
    # Of rows whose sum is one. A row that is no distribution is negative.
    "jensenshannon": _summing(
        f"{_entropy('x')} + {_entropy('y')}",
        "x < 0 || y < 0 ? T(1) : T(0)",
        finish="s[1] > 0 ? infinity() : math_sqrt(s[0] < 0 ? T(0) : s[0] * T(0.5))",
        cost=128,
    ),
    # See shaders/distance/transform.comp.
    "mahalanobis": Metric(
        "s[0] = multiply_add(d, (xs[1] - ys[1]) + (xs[2] - ys[2]), s[0])",
        "math_sqrt(s[0])",
        planes=3,
        cost=6,
    ),
    "minkowski": _summing(
        "w * math_pow(abs(d), power())", finish="math_pow(s[0], inverse_power())", cost=128
    ),
    "rogerstanimoto": _counting(_ONE, finish=_ratio("2 * s[0]", "total + s[0]")),
    "russellrao": _counting(f"!({_BOTH})", finish=_ratio("s[0]", "total")),
    "seuclidean": _EUCLIDEAN._replace(weight="math_reciprocal(w)"),
    "sokalsneath": _counting(_ONE, _BOTH, finish=_ratio("2 * s[0]", "2 * s[0] + s[1]")),
    "sqeuclidean": _SQUARES,
    "yule": _counting(
        "is_nonzero(x) && !is_nonzero(y)",
        "!is_nonzero(x) && is_nonzero(y)",
        _BOTH,
        f"!({_EITHER})",
        finish=_ratio("2 * s[0] * s[1]", "s[0] * s[1] == 0 ? T(1) : s[2] * s[3] + s[0] * s[1]"),
    ),
}
