"""Integrate-and-fire neurons step by step, for the host and for float64.

The functions match those of `grilly._ops.layers.neurons`.
"""

import math
from collections.abc import Callable

from grilly._native import Array
from grilly._ops.layers.neurons import SPAN, Dynamics
from grilly._runtime import _dtypes
from grilly.array._common._conversion import cast
from grilly.array._creation._filled import full
from grilly.array._manipulation._joining import stack
from grilly.array._sorting._searching import where
from grilly.array._ufuncs import _catalogue
from grilly.array._ufuncs._catalogue import cosh, square
from grilly.array.fused._operand_checks import widened

# The derivatives, over alpha, as functions of alpha times the distance from the threshold.
SLOPES: dict[str, Callable[[Array], Array]] = {
    "atan": lambda scaled: 0.5 / (1 + square(math.pi / 2 * scaled)),
    "sigmoid": lambda scaled: 0.25 / square(cosh(scaled / 2)),
    "fast_sigmoid": lambda scaled: 0.5 / square(1 + scaled),
}


def _at_rest(x: Array, rest: float) -> Array:
    return full(x.shape[1:], rest, dtype=_dtypes.computing_dtype(x.dtype), device=x.device)


def _run(x: Array, initial: Array | None, dynamics: Dynamics) -> list[tuple[Array, Array, Array]]:
    """For each step: what the leak rate multiplies, and the potential before and after reset."""
    threshold, rest, subtracts, tau, leak, decay_input = dynamics
    potential = _at_rest(x, rest) if initial is None else initial
    steps = []
    for current in widened(x):
        drive = current - (potential - rest) if decay_input else rest - potential
        if leak is not None:
            potential = potential + drive * leak
        elif tau is not None:
            potential = potential + drive / tau
        charged = potential if decay_input else potential + current
        lowered = charged - threshold if subtracts else rest
        potential = where(charged >= threshold, lowered, charged)
        steps.append((drive, charged, potential))
    return steps


def forward(
    x: Array, initial: Array | None, dynamics: Dynamics, checkpointed: bool, traced: bool
) -> tuple[Array, Array, Array | None, Array | None]:
    _, charged, potentials = zip(*_run(x, initial, dynamics), strict=True)
    saved = stack([*potentials[SPAN - 1 : -1 : SPAN], potentials[-1]])[:-1]
    return (
        cast(stack(charged) >= dynamics.threshold, x.dtype),
        potentials[-1],
        saved if checkpointed else None,
        stack(potentials) if traced else None,
    )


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
    threshold, rest, subtracts, tau, leak, decay_input = dynamics
    of_spikes, of_last, of_trace = gradients
    rate = leak if leak is not None else 1 / tau if tau else 0.0
    of_potential = _at_rest(x, 0) if of_last is None else of_last
    of_inputs, of_leak = [], _at_rest(x, 0)
    for step, (drive, charged, _) in reversed(list(enumerate(_run(x, initial, dynamics)))):
        if of_trace is not None:
            of_potential = of_potential + of_trace[step]
        of_spike = widened(of_spikes[step])
        if not detach_reset:
            of_spike = of_spike - of_potential * (threshold if subtracts else charged - rest)
        if not subtracts:
            of_potential = where(charged >= threshold, 0, of_potential)
        slope = alpha * SLOPES[surrogate](alpha * _catalogue.abs(charged - threshold))
        of_charged = of_potential + of_spike * slope
        of_inputs.append(of_charged * rate if decay_input else of_charged)
        if leak is not None:
            of_leak = of_leak + of_charged * drive
        of_potential = of_charged * (1 - rate)
    of_x = cast(stack(of_inputs[::-1]), x.dtype)
    return of_x, None if initial is None else of_potential, [] if leak is None else [of_leak]
