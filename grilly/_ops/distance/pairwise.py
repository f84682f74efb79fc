"""SciPy's metrics between all pairs of rows."""

import math
from typing import Any

import numpy as np
import scipy.spatial.distance
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.distance.kernels import distances, with_transform
from grilly._ops.distance.metrics import METRICS
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.reduce import reduce
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType

# The keyword of a metric's one array, where that is not "w".
PARAMETERS = {"seuclidean": "V", "mahalanobis": "VI", "jensenshannon": None}
_SPECIAL_POWERS = {1: "cityblock", 2: "euclidean", math.inf: "chebyshev", -math.inf: "chebyshev"}


def _rule(
    metric: str, a: Array, b: Array | None, parameter: Array | None, power: float, dtype: DType
) -> Outline:
    """`cdist`, or `pdist` if there is no `b`, for real matrices with one or more columns.

    The metric has its full name, and `parameter` has `dtype`. Only "minkowski" reads `power`.
    """
    shape = (len(a) * (len(a) - 1) // 2,) if b is None else (len(a), len(b))
    return Outline(Result(shape, dtype), math.prod(shape) * a.shape[1])


def _on_host(
    metric: str,
    a: NDArray[Any],
    b: NDArray[Any] | None,
    parameter: NDArray[Any] | None,
    power: float,
    dtype: DType,
) -> Any:
    options: dict[Any, Any] = {"p": power} if metric == "minkowski" else {}
    if parameter is not None:
        options[PARAMETERS.get(metric, "w")] = parameter
    operands = [x.astype(np.float64, copy=False) for x in (a, b) if x is not None]
    function = scipy.spatial.distance.pdist if b is None else scipy.spatial.distance.cdist
    return function(*operands, metric, **options)


def _sums(x: Array) -> Array:
    return reduce("add", x, (x.ndim - 1,), True, x.dtype)


def _divided(x: Array, divisors: Array) -> Array:
    """NaN for a divisor of zero, without the warning that the host would give."""
    return x / OPERATIONS["where"](divisors == 0, math.nan, divisors)


def _directions(x: Array, weights: Array | None, is_centred: bool) -> Array:
    if is_centred and weights is None:
        x = x - _sums(x) / x.shape[1]
    elif is_centred and weights is not None:
        x = x - _sums(x * _divided(weights, _sums(weights)))
    if weights is not None:
        x = x * OPERATIONS["sqrt"](weights)
    return _divided(x, OPERATIONS["sqrt"](_sums(x * x)))


def _distributions(x: Array) -> Array:
    totals = _sums(x)
    is_invalid = reduce("logical_or", x < 0, (1,), True, _dtypes.bool_) | (totals == 0)
    return OPERATIONS["where"](is_invalid, -1, _divided(x, totals))


def _on_device(
    metric: str, a: Array, b: Array | None, parameter: Array | None, power: float, dtype: DType
) -> Array:
    operands = [
        x if x.dtype == dtype else _native.convert(x, dtype) for x in (a, b) if x is not None
    ]
    weights = None if parameter is None else _views.contiguous(parameter)
    if metric in ("cosine", "correlation"):
        operands = [_directions(x, weights, metric == "correlation") for x in operands]
        metric, weights = "cosine", None
    elif metric == "jensenshannon":
        operands = [_distributions(x) for x in operands]
    elif metric == "mahalanobis" and weights is not None:
        operands, weights = [with_transform(_views.contiguous(x), weights) for x in operands], None
    elif metric == "minkowski":
        metric = _SPECIAL_POWERS.get(power, metric)
    elif metric == "dice" and weights is None:
        metric = "fuzzy dice"
    first, *second = map(_views.contiguous, operands)
    return distances(METRICS[metric], first, second[0] if second else None, weights, power)


pairwise = primitive("pairwise_distances", _rule, host=_on_host, device=_on_device)
