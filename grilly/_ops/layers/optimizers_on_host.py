"""What shaders/optimizers/ computes, for one parameter, on NumPy arrays that are written to."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


@np.errstate(all="ignore")
def step(
    adam: bool,
    arrays: Sequence[Any],
    count: Any,
    settings: NDArray[Any],
    *,
    maximize: bool,
    decoupled: bool,
    nesterov: bool,
) -> None:
    """`arrays` are the parameter, its gradient, average, square and maximum, or None."""
    target, _, averages, squares, maxima = arrays
    widened: list[Any] = [it if it is None else np.asarray(it, settings.dtype) for it in arrays]
    x, slope, mean, power, maximum = widened
    rate, decay, *rest = settings
    slope = -slope if maximize else slope
    if decoupled:
        x = x * (1 - rate * decay)
    elif decay != 0:
        slope = slope + decay * x
    if count is not None:
        count += 1
    if adam:
        mean_weight, power_weight, epsilon = rest
        first, second = -np.expm1(count * np.log1p(-settings[2:4]))
        averages[...] = mean = mean + mean_weight * (slope - mean)
        squares[...] = power = power * (1 - power_weight) + power_weight * slope * slope
        if maxima is not None:
            maxima[...] = power = np.maximum(maximum, power)
        rate, slope = rate / first, mean / (np.sqrt(power) * (1 / np.sqrt(second)) + epsilon)
    elif averages is not None:
        momentum, weight = rest
        averages[...] = velocity = slope if count == 1 else momentum * mean + weight * slope
        slope = slope + momentum * velocity if nesterov else velocity
    target[...] = x - rate * slope


@np.errstate(all="ignore")
def scale(x: NDArray[Any], factor: NDArray[Any], divide: bool) -> bool:
    """Whether the results are all finite."""
    x[...] = (np.divide if divide else np.multiply)(x.astype(factor.dtype, copy=False), factor)
    return bool(np.isfinite(x).all())
