"""The arithmetic on each channel's numbers while a batch norm trains: usually one launch."""

from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._ops.layers import steps
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _views
from grilly._runtime._dtypes import float32


def _are_usual(*vectors: Array | None) -> bool:
    return all(
        x is not None and x.size and x.dtype == float32 and x._strides == (1,) for x in vectors
    )


def _forward_rule(
    means: Array,
    variances: Array,
    weight: Array | None,
    running_means: Array | None,
    running_variances: Array | None,
    count: int,
    momentum: float | Array,
    epsilon: float,
) -> Outline:
    """The inverse deviations and the scales, from the statistics of `count` values to a channel.

    Moves the running statistics.
    """
    result = Result(means.shape, means.dtype)
    running = [x for x in (running_means, running_variances) if x is not None]
    return Outline((result, result), writes=running)


def _forward_composed(
    means: Array,
    variances: Array,
    weight: Array | None,
    running_means: Array | None,
    running_variances: Array | None,
    count: int,
    momentum: float | Array,
    epsilon: float,
) -> tuple[Array, Array]:
    if running_means is not None:
        running_means[...] = running_means * (1 - momentum) + means * momentum
    if running_variances is not None:
        share = momentum * (count / (count - 1))
        running_variances[...] = running_variances * (1 - momentum) + variances * share
    inverse = steps.inverse_deviation(variances, epsilon)
    return inverse, steps.weighted(inverse, weight)


def _forward_on_device(
    means: Array,
    variances: Array,
    weight: Array | None,
    running_means: Array | None,
    running_variances: Array | None,
    count: int,
    momentum: float | Array,
    epsilon: float,
) -> tuple[Array, Array]:
    vectors = means, variances, weight, running_means, running_variances
    if not (type(momentum) is float and type(epsilon) is float and _are_usual(*vectors)):
        return _forward_composed(*vectors, count, momentum, epsilon)
    inverse, scales = [_views.allocate(means, means.shape, float32) for _ in range(2)]
    shader("nn/batch_factors.comp", T=float32).launch(
        workgroups_for(means.size),
        means=means,
        variances=variances,
        weight=weight,
        running_means=running_means,
        running_variances=running_variances,
        inverse_deviations=inverse,
        scales=scales,
        channels=means.size,
        epsilon=epsilon,
        retained=1 - momentum,
        mean_share=momentum,
        variance_share=momentum * (count / (count - 1)),
    )
    return inverse, scales


forward = primitive(
    "batch_factors", _forward_rule, device=_forward_on_device, composed=_forward_composed
)


def _backward_rule(
    totals: Array, products: Array, inverse: Array, weight: Array | None, count: int
) -> Outline:
    """The weight's gradient, then the scales, slopes and offsets of the input's."""
    return Outline((Result(totals.shape, totals.dtype),) * 4)


def _backward_composed(
    totals: Array, products: Array, inverse: Array, weight: Array | None, count: int
) -> tuple[Array, Array, Array, Array]:
    scales, of_weight = steps.weighted(inverse, weight), products * inverse
    shares = scales * (1 / max(count, 1))
    return of_weight, scales, of_weight * inverse * shares, totals * shares


def _backward_on_device(
    totals: Array, products: Array, inverse: Array, weight: Array | None, count: int
) -> tuple[Array, Array, Array, Array]:
    if not (count and _are_usual(totals, products, inverse, weight)):
        return _backward_composed(totals, products, inverse, weight, count)
    of_weight, scales, slopes, offsets = [
        _views.allocate(totals, totals.shape, float32) for _ in range(4)
    ]
    shader("nn/batch_gradient_factors.comp", T=float32).launch(
        workgroups_for(totals.size),
        totals=totals,
        products=products,
        inverse_deviations=inverse,
        weight=weight,
        weight_gradient=of_weight,
        scales=scales,
        slopes=slopes,
        offsets=offsets,
        channels=totals.size,
        inverse_count=1 / count,
    )
    return of_weight, scales, slopes, offsets


backward = primitive(
    "batch_gradient_factors",
    _backward_rule,
    device=_backward_on_device,
    composed=_backward_composed,
)
