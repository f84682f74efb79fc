"""Integrate-and-fire neurons over (time, neuron) arrays with dense rows, and their gradients."""

import functools
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.layers import steps
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide
from grilly._runtime._dtypes import float32

# Backward holds this many steps in registers, so forward keeps one potential in this many.
SPAN = 8
# A launch takes no more steps, which bounds an invocation's work. A multiple of SPAN.
MOST_STEPS = 4096
# The host pays for the calls of each step, however few the neurons, so each counts as this much.
_ELEMENTS_PER_STEP = 512

# The derivatives, over alpha, as functions of alpha times the distance from the threshold.
SLOPES: dict[str, Callable[[Array], Array]] = {
    "atan": lambda scaled: 0.5 / (1 + steps.square(math.pi / 2 * scaled)),
    "sigmoid": lambda scaled: 0.25 / steps.square(OPERATIONS["cosh"](scaled / 2)),
    "fast_sigmoid": lambda scaled: 0.5 / steps.square(1 + scaled),
}


class Dynamics(NamedTuple):
    threshold: float
    rest: float
    subtracts: bool
    tau: float | None
    leak: Array | None
    decay_input: bool


def _count_steps(x: Array) -> int:
    return x.size + _ELEMENTS_PER_STEP * (len(x) - 1)


def _at_rest(x: Array, rest: float) -> Array:
    return steps.filled(x, x.shape[1:], rest)


def _run(x: Array, initial: Array | None, dynamics: Dynamics) -> list[tuple[Array, Array, Array]]:
    """For each step: what the leak rate multiplies, and the potential before and after reset."""
    threshold, rest, subtracts, tau, leak, decay_input = dynamics
    potential = _at_rest(x, rest) if initial is None else initial
    history = []
    for current in steps.widened(x):
        drive = current - (potential - rest) if decay_input else rest - potential
        if leak is not None:
            potential = potential + drive * leak
        elif tau is not None:
            potential = potential + drive / tau
        charged = potential if decay_input else potential + current
        lowered = charged - threshold if subtracts else rest
        potential = steps.where(charged >= threshold, lowered, charged)
        history.append((drive, charged, potential))
    return history


def _segments(length: int) -> Iterator[tuple[slice, slice]]:
    """For each launch, its steps and the checkpoints within it. The next checkpoint is its end."""
    for first in range(0, length, MOST_STEPS):
        end = min(first + MOST_STEPS, length)
        yield slice(first, end), slice(first // SPAN, (end - 1) // SPAN)


def _rows(x: Array | None, rows: slice) -> Array | None:
    if x is None or rows.start == rows.stop:
        return None
    return x if rows.stop - rows.start == x.shape[0] else x[rows]


def _launch(
    path: str, x: Array, dynamics: Dynamics, choices: dict[str, Any], **parameters: Any
) -> None:
    length, neurons = x.shape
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
        SPAN=1 if length == 1 else SPAN // 2 if length <= SPAN // 2 else SPAN,
        **choices,
    ).launch(
        workgroups_for(ceiling_divide(neurons, 4)),
        x=x,
        x_stride=x._strides[0],
        neurons=neurons,
        steps=length,
        threshold=dynamics.threshold,
        rest=dynamics.rest,
        subtracts=int(dynamics.subtracts),
        tau=dynamics.tau or 1.0,
        inverse_tau=1 / (dynamics.tau or 1.0),
        leak=dynamics.leak,
        decay_input=int(dynamics.decay_input),
        **parameters,
    )


def _forward_rule(
    x: Array, initial: Array | None, dynamics: Dynamics, checkpointed: bool, traced: bool
) -> Outline:
    """The spikes, the last potential, and if wanted the checkpoints and every potential."""
    (length, neurons), state = x.shape, _dtypes.computing_dtype(x.dtype)
    saved = Result(((length - 1) // SPAN, neurons), state) if checkpointed else None
    trace = Result(x.shape, state) if traced else None
    results = Result(x.shape, x.dtype), Result((neurons,), state), saved, trace
    return Outline(results, _count_steps(x))


def _forward_composed(
    x: Array, initial: Array | None, dynamics: Dynamics, checkpointed: bool, traced: bool
) -> tuple[Array, Array, Array | None, Array | None]:
    _, charged, potentials = zip(*_run(x, initial, dynamics), strict=True)
    saved = steps.stack([*potentials[SPAN - 1 : -1 : SPAN], potentials[-1]])[:-1]
    return (
        steps.cast(steps.stack(charged) >= dynamics.threshold, x.dtype),
        potentials[-1],
        saved if checkpointed else None,
        steps.stack(potentials) if traced else None,
    )


def _forward_on_device(
    x: Array, initial: Array | None, dynamics: Dynamics, checkpointed: bool, traced: bool
) -> tuple[Array, Array, Array | None, Array | None]:
    if not steps.have_shaders(x):
        return _forward_composed(x, initial, dynamics, checkpointed, traced)
    length, neurons = x.shape
    spikes, last = _views.allocate(x, x.shape, x.dtype), _views.allocate(x, (neurons,), float32)
    trace = _views.allocate(x, x.shape, float32) if traced else None
    saved = _views.allocate(x, ((length - 1) // SPAN, neurons), float32) if checkpointed else None
    for rows, within in _segments(length):
        end = last
        if rows.stop < length:
            end = _views.allocate(x, (neurons,), float32) if saved is None else saved[within.stop]
        _launch(
            "nn/neuron.comp",
            x if length <= MOST_STEPS else x[rows],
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


forward = primitive(
    "integrate_and_fire", _forward_rule, device=_forward_on_device, composed=_forward_composed
)


def _backward_rule(
    x: Array,
    initial: Array | None,
    saved: Array,
    dynamics: Dynamics,
    gradients: tuple[Array, Array | None, Array | None],
    surrogate: str,
    alpha: float,
    detach_reset: bool,
) -> Outline:
    """The gradients of `x`, `initial` and the leak, from those of the spikes, the last potential
    and the trace.
    """
    of_initial = None if initial is None else Result(initial.shape, initial.dtype)
    of_leak = None if dynamics.leak is None else Result((), dynamics.leak.dtype)
    return Outline((Result(x.shape, x.dtype), of_initial, of_leak), _count_steps(x))


def _backward_composed(
    x: Array,
    initial: Array | None,
    saved: Array,
    dynamics: Dynamics,
    gradients: tuple[Array, Array | None, Array | None],
    surrogate: str,
    alpha: float,
    detach_reset: bool,
) -> tuple[Array, Array | None, Array | None]:
    threshold, rest, subtracts, tau, leak, decay_input = dynamics
    of_spikes, of_last, of_trace = gradients
    rate = leak if leak is not None else 1 / tau if tau else 0.0
    of_potential = _at_rest(x, 0) if of_last is None else of_last
    of_inputs, of_leak = [], _at_rest(x, 0)
    for step, (drive, charged, _) in reversed(list(enumerate(_run(x, initial, dynamics)))):
        if of_trace is not None:
            of_potential = of_potential + of_trace[step]
        of_spike = steps.widened(of_spikes[step])
        if not detach_reset:
            of_spike = of_spike - of_potential * (threshold if subtracts else charged - rest)
        if not subtracts:
            of_potential = steps.where(charged >= threshold, 0, of_potential)
        slope = alpha * SLOPES[surrogate](alpha * abs(charged - threshold))
        of_charged = of_potential + of_spike * slope
        of_inputs.append(of_charged * rate if decay_input else of_charged)
        if leak is not None:
            of_leak = of_leak + of_charged * drive
        of_potential = of_charged * (1 - rate)
    of_x = steps.cast(steps.stack(of_inputs[::-1]), x.dtype)
    of_initial = None if initial is None else of_potential
    return of_x, of_initial, None if leak is None else steps.total(of_leak, 0)


def _backward_on_device(
    x: Array,
    initial: Array | None,
    saved: Array,
    dynamics: Dynamics,
    gradients: tuple[Array, Array | None, Array | None],
    surrogate: str,
    alpha: float,
    detach_reset: bool,
) -> tuple[Array, Array | None, Array | None]:
    if not steps.have_shaders(x):
        return _backward_composed(
            x, initial, saved, dynamics, gradients, surrogate, alpha, detach_reset
        )
    of_spikes, of_last, of_trace = gradients
    length, neurons = x.shape
    of_x, shares = _views.allocate(x, x.shape, x.dtype), []
    for rows, within in reversed(list(_segments(length))):
        start = saved[within.start - 1] if rows.start else initial
        of_start = None if start is None else _views.allocate(x, (neurons,), float32)
        if dynamics.leak is not None:
            shares.append(_views.allocate(x, (ceiling_divide(neurons, 4),), float32))
        _launch(
            "nn/neuron_backward.comp",
            x if length <= MOST_STEPS else x[rows],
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
    totals = [steps.total(share, 0) for share in shares]
    return of_x, of_last, functools.reduce(operator.add, totals) if totals else None


backward = primitive(
    "integrate_and_fire_backward",
    _backward_rule,
    device=_backward_on_device,
    composed=_backward_composed,
)
