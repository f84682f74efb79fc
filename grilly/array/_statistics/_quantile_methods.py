"""NumPy's methods of estimating a quantile."""

from collections.abc import Callable

from grilly._native import Array
from grilly.array._sorting._searching import where
from grilly.array._ufuncs._catalogue import ceil, floor, rint

_Position = Callable[[Array, Array], Array]


def _plotting_position(alpha: float, beta: float) -> _Position:
    return lambda n, q: n * q + (alpha + q * (1 - alpha - beta)) - 1


def _closest_observation(n: Array, q: Array) -> Array:
    place = n * q - 1.5
    below: Array = floor(place)
    return below + ((place > below) | (below % 2 == 0))


def _averaged_inverted_cdf(n: Array, q: Array) -> Array:
    place = n * q - 1
    return where(floor(place) == place, place + 0.5, ceil(place))


# Where quantile q of n sorted values lies, counting from zero (Hyndman and Fan, 1996).
AT_ELEMENTS: dict[str, _Position] = {
    "inverted_cdf": lambda n, q: ceil(n * q - 1),
    "closest_observation": _closest_observation,
    "lower": lambda n, q: floor((n - 1) * q),
    "higher": lambda n, q: ceil((n - 1) * q),
    "nearest": lambda n, q: rint((n - 1) * q),
}
BETWEEN_ELEMENTS: dict[str, _Position] = {
    "linear": lambda n, q: (n - 1) * q,
    "midpoint": lambda n, q: (floor((n - 1) * q) + ceil((n - 1) * q)) / 2,
    "averaged_inverted_cdf": _averaged_inverted_cdf,
    "interpolated_inverted_cdf": _plotting_position(0, 1),
    "hazen": _plotting_position(0.5, 0.5),
    "weibull": _plotting_position(0, 0),
    "median_unbiased": _plotting_position(1 / 3, 1 / 3),
    "normal_unbiased": _plotting_position(3 / 8, 3 / 8),
}
