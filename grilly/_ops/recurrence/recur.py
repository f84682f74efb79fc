"""The primitive that runs a recursive filter along the middle axis of (outer, time, inner)."""

from typing import Any

import numpy as np
import scipy.signal
from numpy.typing import NDArray

from grilly._compiler.shader import WORKGROUP_SIZE
from grilly._native import Array
from grilly._ops.constants import constant
from grilly._ops.pieces import UNTILED_WORK, long_shader, work_in
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.recurrence.cascade import Cascade, Rows
from grilly._ops.recurrence.chunks import MOST_STATES, run_in_chunks
from grilly._runtime import _views

# One invocation adds all the terms of an output.
HIGHEST_ORDER = 1 << 18
_TERMS_IN_LAUNCH = 1 << 15


def _rule(x: Array, initial: Array | None, rows: Rows, is_biquads: bool) -> Outline:
    """The outputs for `x`, which is not empty, and the final state if there is an initial one.

    `rows` is a `Cascade`'s, with values of the dtype of `x` and with a[0] = 1. There is one row, or
    there are biquads with at most MOST_STATES. States are (outer, inner, element).
    """
    final = None if initial is None else Result(initial.shape, x.dtype)
    return Outline((Result(x.shape, x.dtype), final))


def _on_host(x: NDArray[Any], initial: NDArray[Any] | None, rows: Rows, is_biquads: bool) -> Any:
    table = np.array(rows, x.dtype)
    if is_biquads:
        if initial is None:
            return scipy.signal.sosfilt(table, x, 1), None
        states = initial.reshape(*initial.shape[:2], -1, 2).transpose(2, 0, 3, 1)
        y, final = scipy.signal.sosfilt(table, x, 1, states)
        return y, final.transpose(1, 3, 0, 2).reshape(initial.shape)
    b, a = table.reshape(2, -1)
    if initial is None:
        return scipy.signal.lfilter(b, a, x, 1), None
    y, final = scipy.signal.lfilter(b, a, x, 1, initial.swapaxes(1, 2))
    return y, final.swapaxes(1, 2)


def _run_high_order(
    cascade: Cascade, x: Array, initial: Array | None, y: Array, final: Array | None
) -> None:
    (outer, samples, inner), order = x.shape, cascade.order
    times = samples if final is None else samples + order
    terms_in_block = min(order, samples) + WORKGROUP_SIZE
    span = max(_TERMS_IN_LAUNCH // terms_in_block, 1) * WORKGROUP_SIZE
    work = work_in(x.dtype, outer * inner * min(span, times) * terms_in_block * UNTILED_WORK)
    kernel = long_shader("recurrence/high_order.comp", work, T=x.dtype)
    coefficients = constant(cascade.weights(), x.device)
    for begin in range(0, times, span):
        kernel.launch(
            outer * inner,
            x=x,
            coefficients=coefficients,
            initial=initial,
            y=y,
            final=final,
            x_strides=x._strides,
            samples=samples,
            order=order,
            begin=begin,
            end=min(begin + span, times),
            inner=inner,
        )


def _on_device(
    x: Array, initial: Array | None, rows: Rows, is_biquads: bool
) -> tuple[Array, Array | None]:
    cascade, y = Cascade(rows, x.dtype, is_biquads), _views.allocate(x, x.shape, x.dtype)
    final = None
    if initial is not None:
        initial, final = _views.contiguous(initial), _views.allocate(x, initial.shape, x.dtype)
    run = run_in_chunks if cascade.states * cascade.parts <= MOST_STATES else _run_high_order
    run(cascade, x, initial, y, final)
    return y, final


recur = primitive("recur", _rule, host=_on_host, device=_on_device)
