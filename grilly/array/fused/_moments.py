"""The steps that all the norms share. Sums run over the outer and inner axes of
(outer, channel, inner) arrays.
"""

from grilly._native import Array
from grilly._ops.layers.norms import channel_sums
from grilly.array._common._conversion import cast
from grilly.array._manipulation._repeat import repeat
from grilly.array._math import _sums
from grilly.array._ufuncs._catalogue import sqrt, square
from grilly.array.fused._operand_checks import has_kernel, widened


def moments(name: str, x: Array) -> tuple[Array, Array]:
    """Each channel's mean and biased variance."""
    if has_kernel(name, x):
        return channel_sums(x)
    x, count = widened(x), x.shape[0] * x.shape[2]
    rough = _sums.sum(x, axis=(0, 2)) / count
    # NumPy adds along an outer axis in order, which leaves an error worth a second pass.
    mean = rough + _sums.sum(x - rough[:, None], axis=(0, 2)) / count
    return mean, _sums.sum(square(x - mean[:, None]), axis=(0, 2)) / count


def gradient_sums(name: str, gradient: Array, x: Array, mean: Array) -> tuple[Array, Array]:
    """Each channel's sums of g and of g (x - mean). Neighbouring channels may share a mean."""
    if has_kernel(name, x):
        return channel_sums(x, gradient, mean)
    gradient = widened(gradient)
    means = repeat(mean, x.shape[1] // max(mean.size, 1))
    return _sums.sum(gradient, axis=(0, 2)), _sums.sum(gradient * (x - means[:, None]), axis=(0, 2))


def inverse_deviation(variance: Array, eps: float) -> Array:
    deviation: Array = sqrt(variance + eps)
    return 1 / deviation


def affine(x: Array, weight: Array | None, bias: Array | None) -> Array:
    x = x if weight is None else x * cast(weight, x.dtype)
    return x if bias is None else x + cast(bias, x.dtype)


def parameter_gradient(total: Array, weight: Array | None) -> Array:
    return total if weight is None else cast(total, weight.dtype)
