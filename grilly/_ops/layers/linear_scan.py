"""The first-order linear recurrence along the middle axis of (batch, time, channel) arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._ops.layers import steps
from grilly._ops.layers.layer_tuning import TUNING
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide

_FEWEST_STEPS = 32
_MOST_STEPS = 4096


def _rule(x: Array, decay: Array, backwards: bool) -> Outline:
    """`h[t] = decay[t] * h[t - 1] + x[t]`, or if `backwards` `decay[t + 1] * h[t + 1] + x[t]`.

    The operands have one shape and dtype, and at least two steps.
    """
    return Outline(Result(x.shape, x.dtype))


def _direction(backwards: bool) -> tuple[slice, slice]:
    return slice(None), slice(None, None, -1 if backwards else 1)


def _scan_by_pairs(x: NDArray[Any], decay: NDArray[Any]) -> NDArray[Any]:
    """Joins neighbouring steps, scans those pairs, and fills in the steps between."""

    def times(factor: NDArray[Any], other: NDArray[Any]) -> NDArray[Any]:
        # A product of decays may overflow where the state that it meets is still zero.
        return np.where(np.isinf(factor) & (other == 0), other, factor * other)

    result = np.array(x)
    if (pairs := x.shape[1] // 2) > 0:
        within, between = decay[:, ::2], decay[:, 1::2]
        joined = times(within, x[:, : 2 * pairs : 2]) + x[:, 1::2]
        result[:, 1::2] = _scan_by_pairs(joined, within[:, 1:] * between[:, : pairs - 1])
        result[:, 2::2] += times(between, result[:, 1:-1:2])
    return result


def _on_host(x: NDArray[Any], decay: NDArray[Any], backwards: bool) -> NDArray[Any]:
    order = _direction(backwards)
    x, decay = steps.widened_on_host(x), steps.widened_on_host(decay)
    return _scan_by_pairs(x[order], decay[:, 1:][order])[order]


def _scan_into(result: Array, x: Array, decay: Array) -> None:
    """result[t] = decay[t - 1] * result[t - 1] + x[t], for at least two steps.

    With few channels, time is cut into segments. The states between them obey the same recurrence.
    """
    batches, length, channels = x.shape
    wanted = max(TUNING.scan_invocations // (batches * channels), 1)
    segment_length = min(max(ceiling_divide(length, wanted), _FEWEST_STEPS), _MOST_STEPS)
    shape = (batches, ceiling_divide(length, segment_length), channels)
    sum_dtype = _dtypes.computing_dtype(x.dtype)

    def launch(target: Array, products: Array | None, carries: Array | None) -> None:
        shader("nn/linear_scan.comp", T=x.dtype, SUM=sum_dtype, TOTALS=products is not None).launch(
            workgroups_for(batches * shape[1] * channels),
            x=x,
            decay=decay,
            carries=carries,
            result=target,
            products=products,
            x_strides=x._strides,
            decay_strides=decay._strides,
            result_strides=target._strides,
            batches=batches,
            steps=length,
            segment_steps=segment_length,
            channels=channels,
            segments=shape[1],
        )

    carries = None
    if shape[1] > 1:
        totals, products, carries = (_views.allocate(x, shape, sum_dtype) for _ in range(3))
        launch(totals, products, None)
        _scan_into(carries, totals, products[:, 1:])
    launch(result, None, carries)


def _on_device(x: Array, decay: Array, backwards: bool) -> Array:
    order, result = _direction(backwards), _views.allocate(x, x.shape, x.dtype)
    _scan_into(result[order], x[order], decay[:, 1:][order])
    return result


linear_scan = primitive("linear_scan", _rule, host=_on_host, device=_on_device)
