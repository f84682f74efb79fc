"""Softmax cross-entropy against class indices."""

import operator

from grilly._native import Array
from grilly._ops.layers import cross_entropy as primitives, steps
from grilly._runtime import _dtypes, _views
from grilly.array._common._conversion import cast
from grilly.array._common._function import Operand, planned
from grilly.array._math import _sums
from grilly.array.fused._operands import (
    check_floats,
    check_shapes,
)


def _labelled(
    name: str,
    logits: Array,
    targets: Array,
    weight: Array | None,
    ignore_index: int,
    smoothing: float,
    reduction: str,
) -> primitives.Labelled:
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
    return primitives.Labelled(
        logits, targets, weight, operator.index(ignore_index), float(smoothing)
    )


@planned
def cross_entropy(
    logits: Operand,
    targets: Operand,
    weight: Operand | None = None,
    /,
    *,
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
    reduction: str = "mean",
) -> tuple[Array, Array, Array | None]:
    """The loss of (row, class) logits, as PyTorch defines it. Statistics and, for a mean, the total
    weight follow, for `cross_entropy_backward`. All are float32 for 16-bit logits.

    Nothing waits: on a Vulkan device a target that is no class raises IndexError when a result is
    read.

    >>> logits = xp.zeros((1, 4), dtype=xp.float32)
    >>> round(float(cross_entropy(logits, xp.asarray([2]))[0]), 4)
    1.3863
    """
    data = _labelled(
        "cross_entropy", logits, targets, weight, ignore_index, label_smoothing, reduction
    )
    terms, statistics = primitives.forward(data)
    if reduction == "none":
        return terms[0], statistics, None
    if reduction == "sum":
        return _sums.sum(terms[0]), statistics, None
    totals = steps.total(terms, 1)
    # Views, where plain integer indices would each copy.
    loss, total_weight = totals[0, ...], totals[1, ...]
    return loss / total_weight, statistics, total_weight


@planned
def cross_entropy_backward(
    gradient: Operand,
    logits: Operand,
    targets: Operand,
    statistics: Operand,
    total_weight: Operand | None,
    weight: Operand | None = None,
    /,
    *,
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
) -> Array:
    """The gradient of the logits, given that of the loss, which is 0-d or has one for each row."""
    name = "cross_entropy_backward"
    data = _labelled(name, logits, targets, weight, ignore_index, label_smoothing, "none")
    rows, dtype = logits.shape[0], _dtypes.computing_dtype(logits.dtype)
    check_shapes(name, (rows,) if gradient.ndim else (), gradient=gradient)
    check_shapes(name, (rows, 4), statistics=statistics)
    check_shapes(name, (), total_weight=total_weight)
    divisor = None if total_weight is None else cast(total_weight, dtype)
    return primitives.backward(data, cast(gradient, dtype), cast(statistics, dtype), divisor)
