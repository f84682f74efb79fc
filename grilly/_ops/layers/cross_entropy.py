"""Softmax cross-entropy of a non-empty matrix of logits, of at most 32 bits."""

from typing import NamedTuple

from grilly import _native
from grilly._compiler.shader import (
    WORKGROUP_SIZE,
    ceiling_divide,
    next_power_of_two,
    shader,
    workgroups_for,
)
from grilly._native import Array
from grilly._ops.layers.layer_tuning import TUNING
from grilly._runtime import _views
from grilly._runtime._dtypes import float32

# One workgroup takes a whole row, so this bounds an invocation's work.
MOST_CLASSES = 1 << 20
_MOST_LANES = 256


class Labelled(NamedTuple):
    logits: Array
    targets: Array  # contiguous int64
    weight: Array | None  # contiguous, in the dtype of the sums
    ignore_index: int
    smoothing: float


def forward(data: Labelled) -> tuple[Array, Array]:
    """The rows' losses stacked on their weights, and four statistics of each row."""
    logits = _views.contiguous(data.logits)
    rows, classes = logits.shape
    lanes = next_power_of_two(ceiling_divide(classes, 4 * TUNING.cross_entropy_quads))
    roomy = logits.device.limits["workgroup_invocations"] >= _MOST_LANES
    lanes = min(lanes, _MOST_LANES if roomy else WORKGROUP_SIZE)
    invocations = max(lanes, WORKGROUP_SIZE)
    terms = _views.allocate(logits, (2, rows), float32)
    statistics = _views.allocate(logits, (rows, 4), float32)
    shader(
        "nn/cross_entropy.comp",
        invocations,
        T=logits.dtype,
        SUM=float32,
        SMOOTHS=data.smoothing > 0,
        WEIGHTED=data.weight is not None,
    ).launch(
        ceiling_divide(rows * lanes, invocations),
        logits=logits,
        targets=data.targets,
        weight=data.weight,
        terms=terms,
        statistics=statistics,
        ignore_index=data.ignore_index,
        rows=rows,
        classes=classes,
        lanes=lanes,
        smoothing=data.smoothing,
    )
    return terms, statistics


def _aligned(x: Array) -> Array:
    return x if x._offset % 4 == 0 and _views.is_contiguous(x) else _native.convert(x, x.dtype)


def backward(data: Labelled, gradient: Array, statistics: Array, divisor: Array | None) -> Array:
    """The gradient of the logits, from one for each row or a 0-d one for all."""
    logits, statistics = _aligned(data.logits), _aligned(statistics)
    result = _views.allocate(logits, logits.shape, logits.dtype)
    shader(
        "nn/cross_entropy_backward.comp",
        T=logits.dtype,
        SUM=float32,
        DIVIDES=divisor is not None,
        WEIGHTED=data.weight is not None,
    ).launch(
        workgroups_for(ceiling_divide(logits.size, 4)),
        logits=logits,
        targets=data.targets,
        weight=data.weight,
        statistics=statistics,
        gradient=gradient,
        divisor=divisor,
        result=result,
        ignore_index=data.ignore_index,
        count=logits.size,
        gradient_stride=gradient._strides[0] if gradient.ndim else 0,
        classes=logits.shape[1],
        class_share=data.smoothing / logits.shape[1],
    )
    return result
