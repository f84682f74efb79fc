"""Softmax cross-entropy against class indices."""

import operator

from grilly._native import Array
from grilly._ops.layers import cross_entropy as kernels
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import ArrayLike
from grilly.array._common._conversion import cast
from grilly.array._common._reduction import reduce
from grilly.array._creation import _filled
from grilly.array._creation._ranges import arange
from grilly.array._indexing._taking import take, take_along_axis
from grilly.array._manipulation._joining import stack
from grilly.array._math import _extrema, _sums
from grilly.array._sorting._searching import where
from grilly.array._ufuncs._catalogue import exp, log
from grilly.array.fused._operand_checks import (
    check_floats,
    check_shapes,
    has_kernel,
    optional_arrays,
    widened,
)


def _labelled(
    name: str, arrays: list[Array], ignore_index: int, smoothing: float, reduction: str
) -> kernels.Labelled:
    logits, targets, weight = arrays
    check_floats(name, logits=logits, weight=weight)
    if logits.ndim != 2 or logits.shape[1] == 0:
        raise ValueError(f"{name}: logits need the axes (row, class), not shape {logits.shape}")
    if targets.dtype.kind not in "iu":
        raise TypeError(f"{name}: targets must be integer class indices, not {targets.dtype}")
    check_shapes(name, logits.shape[:1], targets=targets)
    if weight is not None:
        check_shapes(name, logits.shape[1:], weight=weight)
        weight = _views.contiguous(cast(weight, _dtypes.computing_dtype(logits.dtype)))
    if not 0 <= smoothing <= 1:
        raise ValueError(f"{name}: label_smoothing must be between 0 and 1, not {smoothing}")
    if reduction not in ("none", "sum", "mean"):
        raise ValueError(f"{name}: reduction must be 'none', 'sum' or 'mean', not {reduction!r}")
    if not -(2**63) <= operator.index(ignore_index) < 2**63:
        raise ValueError(f"{name}: ignore_index {ignore_index} does not fit 64 bits")
    targets = _views.contiguous(cast(targets, _dtypes.int64))
    return kernels.Labelled(logits, targets, weight, operator.index(ignore_index), float(smoothing))


def _has_kernel(name: str, logits: Array) -> bool:
    return logits.shape[1] <= kernels.MOST_CLASSES and has_kernel(name, logits)


def _class_weights(data: kernels.Labelled, like: Array) -> Array:
    ones = _filled.ones(like.shape[1], dtype=like.dtype, device=like.device)
    return ones if data.weight is None else data.weight


def _composed_forward(data: kernels.Labelled) -> tuple[Array, Array]:
    logits, classes = widened(data.logits), data.logits.shape[1]
    counts = data.targets != data.ignore_index
    labels = where(counts, data.targets, 0)
    if logits.device.kind == "host" and (bad := labels[(labels < 0) | (labels >= classes)]).size:
        raise IndexError(f"cross_entropy: target {int(bad[0])} is not one of {classes} classes")
    # A negative label must not count from the end.
    labels = where(labels < 0, labels - classes, labels)
    chosen = take_along_axis(logits, labels[:, None], axis=1)[:, 0]
    weights = _class_weights(data, logits)
    weight = take(weights, labels)
    maximum = _extrema.max(logits, axis=1)
    logarithm = log(_sums.sum(exp(logits - maximum[:, None]), axis=1))
    whole_share = target_share = weight * (1 - data.smoothing)
    gaps: Array | float = 0.0
    if class_share := data.smoothing / classes:
        whole_share = target_share + _sums.sum(weights) * class_share
        gaps = _sums.sum((chosen[:, None] - logits) * weights, axis=1) * class_share
    loss = whole_share * ((maximum - chosen) + logarithm) + gaps
    statistics = stack([maximum, logarithm, whole_share, target_share], axis=1)
    return where(counts, stack([loss, weight]), 0.0), statistics


def _composed_backward(
    data: kernels.Labelled, gradient: Array, statistics: Array, divisor: Array | None
) -> Array:
    logits, targets = widened(data.logits), data.targets[:, None]
    maximum, logarithm, whole_share, target_share = (statistics[:, at, None] for at in range(4))
    classes = arange(logits.shape[1], device=logits.device)
    wanted = where(classes == targets, target_share, 0.0)
    if data.smoothing:
        wanted = wanted + _class_weights(data, logits) * (data.smoothing / logits.shape[1])
    factor = cast(gradient, logits.dtype) / (1 if divisor is None else divisor)
    result = (exp(logits - maximum - logarithm) * whole_share - wanted) * factor[..., None]
    return cast(where(targets != data.ignore_index, result, 0.0), data.logits.dtype)


def cross_entropy(
    logits: ArrayLike,
    targets: ArrayLike,
    weight: ArrayLike | None = None,
    /,
    *,
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
    reduction: str = "mean",
) -> tuple[Array, Array, Array | None]:
    """The loss of (row, class) logits, as PyTorch defines it. Statistics and, for a mean, the total
    weight follow, for `cross_entropy_backward`. All are float32 for 16-bit logits.

    Nothing waits: on a Vulkan device a target that is no class raises IndexError at the next read.

    >>> logits = xp.zeros((1, 4), dtype=xp.float32)
    >>> round(float(cross_entropy(logits, xp.asarray([2]))[0]), 4)
    1.3863
    """
    name = "cross_entropy"
    arrays = optional_arrays(name, logits, targets, weight)
    data = _labelled(name, arrays, ignore_index, label_smoothing, reduction)
    forward = kernels.forward if _has_kernel(name, data.logits) else _composed_forward
    terms, statistics = forward(data)
    if reduction == "none":
        return terms[0], statistics, None
    if reduction == "sum":
        return _sums.sum(terms[0]), statistics, None
    totals = reduce(name, "add", terms, 1, False, terms.dtype)
    # Views, where plain integer indices would each copy.
    loss, total_weight = totals[0, ...], totals[1, ...]
    return loss / total_weight, statistics, total_weight


def cross_entropy_backward(
    gradient: ArrayLike,
    logits: ArrayLike,
    targets: ArrayLike,
    statistics: ArrayLike,
    total_weight: ArrayLike | None,
    weight: ArrayLike | None = None,
    /,
    *,
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
) -> Array:
    """The gradient of the logits, given that of the loss, which is 0-d or has one for each row."""
    name = "cross_entropy_backward"
    *arrays, incoming, saved, divisor = optional_arrays(
        name, logits, targets, weight, gradient, statistics, total_weight
    )
    data = _labelled(name, arrays, ignore_index, label_smoothing, "none")
    rows, dtype = data.logits.shape[0], _dtypes.computing_dtype(data.logits.dtype)
    check_shapes(name, (rows,) if incoming.ndim else (), gradient=incoming)
    check_shapes(name, (rows, 4), statistics=saved)
    check_shapes(name, (), total_weight=divisor)
    backward = kernels.backward if _has_kernel(name, data.logits) else _composed_backward
    divisor = None if divisor is None else cast(divisor, dtype)
    return backward(data, cast(incoming, dtype), cast(saved, dtype), divisor)
