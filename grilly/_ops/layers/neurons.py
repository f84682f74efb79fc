"""Integrate-and-fire neurons over (time, neuron) arrays with dense rows, and their gradients."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from grilly._compiler.shader import ceiling_divide, shader, workgroups_for
from grilly._native import Array
from grilly._runtime import _views
from grilly._runtime._dtypes import float32

# Backward holds this many steps in registers, so forward keeps one potential in this many.
SPAN = 8
# A launch takes no more steps, which bounds an invocation's work. A multiple of SPAN.
MOST_STEPS = 4096


class Dynamics(NamedTuple):
    threshold: float
    rest: float
    subtracts: bool
    tau: float | None
    leak: Array | None
    decay_input: bool


def _segments(steps: int) -> Iterator[tuple[slice, slice]]:
    """For each launch, its steps and the checkpoints within it. The next checkpoint is its end."""
    for first in range(0, steps, MOST_STEPS):
        end = min(first + MOST_STEPS, steps)
        yield slice(first, end), slice(first // SPAN, (end - 1) // SPAN)


def _rows(x: Array | None, rows: slice) -> Array | None:
    if x is None or rows.start == rows.stop:
        return None
    return x if rows.stop - rows.start == x.shape[0] else x[rows]


def _launch(
    path: str, x: Array, dynamics: Dynamics, choices: dict[str, Any], **parameters: Any
) -> None:
    steps, neurons = x.shape
    # The bits of every count and place that must be a multiple of four for loads of vectors.
    places = neurons
    for it in (x, *parameters.values()):
        if type(it) is Array:
            places |= it._offset | (it._strides[0] if it.ndim == 2 and it.shape[0] > 1 else 0)
    leak = "NO_LEAK" if dynamics.tau is None else "LEAK_BY_TAU"
    shader(
        path,
        T=x.dtype,
        STATE=float32,
        VECTOR=places % 4 == 0,
        LEAK=leak if dynamics.leak is None else "LEAK_FROM_ARRAY",
        # A short run would otherwise load its last step again and again.
        SPAN=1 if steps == 1 else SPAN // 2 if steps <= SPAN // 2 else SPAN,
        **choices,
    ).launch(
        workgroups_for(ceiling_divide(neurons, 4)),
        x=x,
        x_stride=x._strides[0],
        neurons=neurons,
        steps=steps,
        threshold=dynamics.threshold,
        rest=dynamics.rest,
        subtracts=int(dynamics.subtracts),
        tau=dynamics.tau or 1.0,
        inverse_tau=1 / (dynamics.tau or 1.0),
        leak=dynamics.leak,
        decay_input=int(dynamics.decay_input),
        **parameters,
    )


def forward(
    x: Array, initial: Array | None, dynamics: Dynamics, checkpointed: bool, traced: bool
) -> tuple[Array, Array, Array | None, Array | None]:
    """The spikes, the last potential, and if wanted the checkpoints and every potential."""
    steps, neurons = x.shape
    spikes, last = _views.allocate(x, x.shape, x.dtype), _views.allocate(x, (neurons,), float32)
    trace = _views.allocate(x, x.shape, float32) if traced else None
    saved = _views.allocate(x, ((steps - 1) // SPAN, neurons), float32) if checkpointed else None
    for rows, within in _segments(steps):
        end = last
        if rows.stop < steps:
            end = _views.allocate(x, (neurons,), float32) if saved is None else saved[within.stop]
        _launch(
            "nn/neuron.comp",
            x if steps <= MOST_STEPS else x[rows],
            dynamics,
            {},
            initial=initial,
            spikes=_rows(spikes, rows),
            last=end,
            checkpoints=_rows(saved, within),
            trace=_rows(trace, rows),
        )
        initial = end
    return spikes, last, saved, trace


def backward(
    x: Array,
    initial: Array | None,
    saved: Array,
    dynamics: Dynamics,
    gradients: tuple[Array, Array | None, Array | None],
    surrogate: str,
    alpha: float,
    detach_reset: bool,
) -> tuple[Array, Array | None, list[Array]]:
    """From the gradients of the spikes, the last potential and the trace: those of `x` and of
    `initial`, and arrays whose total is that of the leak.
    """
    of_spikes, of_last, of_trace = gradients
    steps, neurons = x.shape
    of_x, shares = _views.allocate(x, x.shape, x.dtype), []
    for rows, within in reversed(list(_segments(steps))):
        start = saved[within.start - 1] if rows.start else initial
        of_start = None if start is None else _views.allocate(x, (neurons,), float32)
        if dynamics.leak is not None:
            shares.append(_views.allocate(x, (ceiling_divide(neurons, 4),), float32))
        _launch(
            "nn/neuron_backward.comp",
            x if steps <= MOST_STEPS else x[rows],
            dynamics,
            {"SURROGATE": surrogate.upper(), "TRACED": of_trace is not None},
            initial=start,
            checkpoints=_rows(saved, within),
            of_spikes=_rows(of_spikes, rows),
            of_spikes_stride=of_spikes._strides[0],
            of_last=of_last,
            of_trace=_rows(of_trace, rows),
            of_x=_rows(of_x, rows),
            of_initial=of_start,
            of_leak=shares[-1] if shares else None,
            detach_reset=int(detach_reset),
            alpha=alpha,
        )
        of_last = of_start
    return of_x, of_last, shares
