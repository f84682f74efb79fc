"""Softmax cross-entropy of a matrix of logits against class indices, and its gradient."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.shader import WORKGROUP_SIZE, shader, workgroups_for
from grilly._native import Array
from grilly._ops.creation import counting
from grilly._ops.indexing.gather import gather, gather_along
from grilly._ops.layers import steps
from grilly._ops.layers.layer_tuning import TUNING
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.reduce import reduce
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide, next_power_of_two
from grilly._runtime._dtypes import float32

# One workgroup takes a whole row, so this bounds an invocation's work.
_MOST_CLASSES = 1 << 20
_MOST_LANES = 256
# Of the logits that an invocation loads at once, so that enough are in flight.
_BACKWARD_BYTES = 32


class Labelled(NamedTuple):
    logits: Array
    targets: Array  # contiguous int64
    weight: Array | None  # contiguous, in the dtype of the sums
    ignore_index: int
    smoothing: float


def _has_shader(logits: Array) -> bool:
    return logits.shape[1] <= _MOST_CLASSES and steps.have_shaders(logits)


def _class_weights(data: Labelled) -> Array:
    logits = data.logits
    return steps.filled(logits, logits.shape[1:], 1) if data.weight is None else data.weight


def _labels_rule(targets: Array, classes: int, ignore_index: int) -> Outline:
    """Indices for the targets, with 0 for those ignored. One that is no class gathers an error."""
    return Outline(Result(targets.shape, targets.dtype))


def _labels_on_host(targets: NDArray[Any], classes: int, ignore_index: int) -> NDArray[Any]:
    labels = np.where(targets == ignore_index, 0, targets)
    if (bad := labels[(labels < 0) | (labels >= classes)]).size:
        raise IndexError(f"cross_entropy: target {bad[0]} is not one of {classes} classes")
    return labels


def _labels_composed(targets: Array, classes: int, ignore_index: int) -> Array:
    # A negative target must not count from the end.
    labels = steps.where(targets < 0, targets - classes, targets)
    return steps.where(targets == ignore_index, 0, labels)


_labels = primitive("class_labels", _labels_rule, host=_labels_on_host, composed=_labels_composed)


def _forward_rule(data: Labelled) -> Outline:
    """The rows' losses stacked on their weights, and four statistics of each row."""
    rows, dtype = data.logits.shape[0], _dtypes.computing_dtype(data.logits.dtype)
    return Outline((Result((2, rows), dtype), Result((rows, 4), dtype)), steps=data.logits.size)


def _forward_composed(data: Labelled) -> tuple[Array, Array]:
    logits, classes = steps.widened(data.logits), data.logits.shape[1]
    labels, weights = _labels(data.targets, classes, data.ignore_index), _class_weights(data)
    chosen = gather_along(logits, labels[:, None], 1)[:, 0]
    weight = gather(weights, (labels,), 0)
    maximum = reduce("maximum", logits, (1,), False, logits.dtype)
    logarithm = steps.log(steps.total(steps.exp(logits - maximum[:, None]), 1))
    whole_share = target_share = weight * (1 - data.smoothing)
    gaps: Array | float = 0.0
    if class_share := data.smoothing / classes:
        whole_share = target_share + steps.total(weights, 0) * class_share
        gaps = steps.total((chosen[:, None] - logits) * weights, 1) * class_share
    loss = whole_share * ((maximum - chosen) + logarithm) + gaps
    terms = steps.where(data.targets != data.ignore_index, steps.stack([loss, weight]), 0.0)
    return terms, steps.stack([maximum, logarithm, whole_share, target_share], 1)


def _forward_on_device(data: Labelled) -> tuple[Array, Array]:
    if not _has_shader(data.logits):
        return _forward_composed(data)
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


forward = primitive(
    "cross_entropy", _forward_rule, device=_forward_on_device, composed=_forward_composed
)


def _backward_rule(
    data: Labelled, gradient: Array, statistics: Array, divisor: Array | None
) -> Outline:
    """The gradient of the logits, from one for each row or a 0-d one for all."""
    return Outline(Result(data.logits.shape, data.logits.dtype), steps=data.logits.size)


def _backward_composed(
    data: Labelled, gradient: Array, statistics: Array, divisor: Array | None
) -> Array:
    logits, targets, classes = (
        steps.widened(data.logits),
        data.targets[:, None],
        data.logits.shape[1],
    )
    maximum, logarithm, whole_share, target_share = (statistics[:, at, None] for at in range(4))
    wanted = steps.where(counting(classes, logits.device) == targets, target_share, 0.0)
    if data.smoothing:
        wanted = wanted + _class_weights(data) * (data.smoothing / classes)
    factor = gradient if divisor is None else gradient / divisor
    result = (steps.exp(logits - maximum - logarithm) * whole_share - wanted) * factor[..., None]
    return steps.where(targets != data.ignore_index, result, 0.0)


def _aligned(x: Array) -> Array:
    return x if x._offset % 4 == 0 and _views.is_contiguous(x) else _native.convert(x, x.dtype)


def _backward_on_device(
    data: Labelled, gradient: Array, statistics: Array, divisor: Array | None
) -> Array:
    if not _has_shader(data.logits):
        return _backward_composed(data, gradient, statistics, divisor)
    logits, statistics = _aligned(data.logits), _aligned(statistics)
    result = _views.allocate(logits, logits.shape, logits.dtype)
    quads = _BACKWARD_BYTES // (4 * logits.dtype.itemsize)
    shader(
        "nn/cross_entropy_backward.comp",
        T=logits.dtype,
        SUM=float32,
        QUADS=quads,
        DIVIDES=divisor is not None,
        WEIGHTED=data.weight is not None,
    ).launch(
        workgroups_for(ceiling_divide(logits.size, 4 * quads)),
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


backward = primitive(
    "cross_entropy_backward",
    _backward_rule,
    device=_backward_on_device,
    composed=_backward_composed,
)
