"""The arithmetic on each channel's numbers in the usual batch norm, as one launch.

The operands are contiguous float32 vectors. Factors come back in the shape `spread`, which
broadcasts against the norm's input.
"""

from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._runtime import _views
from grilly._runtime._dtypes import float32


def takes(*vectors: Array | None) -> bool:
    return all(x is not None and x.dtype == float32 and x._strides == (1,) for x in vectors)


def forward(
    statistics: tuple[Array, Array],
    weight: Array | None,
    running: tuple[Array | None, Array | None],
    spread: tuple[int, ...],
    count: int,
    momentum: float,
    epsilon: float,
) -> tuple[Array, Array]:
    """The inverse deviations and the scales. Moves the running mean and variance."""
    means, variances = statistics
    inverse = _views.allocate(means, spread[:1], float32)
    scales = _views.allocate(means, spread, float32)
    shader("nn/batch_factors.comp", T=float32).launch(
        workgroups_for(spread[0]),
        means=means,
        variances=variances,
        weight=weight,
        running_means=running[0],
        running_variances=running[1],
        inverse_deviations=inverse,
        scales=scales,
        channels=spread[0],
        epsilon=epsilon,
        retained=1 - momentum,
        mean_share=momentum,
        variance_share=momentum * (count / (count - 1)),
    )
    return inverse, scales


def backward(
    sums: tuple[Array, Array], inverse: Array, weight: Array, spread: tuple[int, ...], count: int
) -> tuple[Array, Array, Array, Array]:
    """The weight's gradient, then the scales, slopes and offsets of the input's."""
    of_weight = _views.allocate(inverse, spread[:1], float32)
    scales, slopes, offsets = [_views.allocate(inverse, spread, float32) for _ in range(3)]
    shader("nn/batch_gradient_factors.comp", T=float32).launch(
        workgroups_for(spread[0]),
        totals=sums[0],
        products=sums[1],
        inverse_deviations=inverse,
        weight=weight,
        weight_gradient=of_weight,
        scales=scales,
        slopes=slopes,
        offsets=offsets,
        channels=spread[0],
        inverse_count=1 / count,
    )
    return of_weight, scales, slopes, offsets
