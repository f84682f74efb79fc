"""Integrate-and-fire neurons through all their time steps at once. Nothing waits for the device."""

import math
from typing import Any

from grilly._native import Array
from grilly._ops.layers import neurons
from grilly._runtime import _dtypes, _views
from grilly.array._common._conversion import cast
from grilly.array._common._function import Operand, planned
from grilly.array.fused._operands import check_floats, check_shapes


def _dynamics(
    name: str,
    x: Array,
    initial: Array | None,
    leak: Array | None,
    tau: float | None,
    threshold: float,
    reset: float | None,
    decay_input: bool,
) -> neurons.Dynamics:
    check_floats(name, x=x, initial=initial, leak=leak)
    if x.ndim == 0 or x.shape[0] == 0:
        raise ValueError(f"{name}: needs (time, ...) with at least one step, not shape {x.shape}")
    check_shapes(name, x.shape[1:], initial=initial)
    check_shapes(name, (), leak=leak)
    if tau is not None and leak is not None:
        raise ValueError(f"{name}: give tau or leak, not both")
    if tau is not None and not 1 <= tau < math.inf:
        raise ValueError(f"{name}: tau must be finite and at least 1, not {tau}")
    if decay_input and tau is None and leak is None:
        raise ValueError(f"{name}: decay_input needs tau or leak")
    return neurons.Dynamics(
        threshold=float(threshold),
        rest=0.0 if reset is None else float(reset),
        subtracts=reset is None,
        tau=None if tau is None else float(tau),
        leak=None if leak is None else cast(leak, _dtypes.computing_dtype(x.dtype)),
        decay_input=bool(decay_input),
    )


def _signal(signal: Array, x: Array) -> Array:
    """As (time, neuron) with dense rows. Input that is the same at every step is not repeated."""
    extents = x.shape
    shape = (extents[0], math.prod(extents[1:]))
    if signal._strides[0] == 0:
        row = _views.contiguous(cast(signal[:1], x.dtype))
        return _views.broadcast(_views.reshaped(row, (1, shape[1])), shape)
    rows = cast(signal, x.dtype)
    rows = rows if len(extents) == 2 else _views.reshaped(rows, shape)
    return rows if rows._strides[1] == 1 else _views.contiguous(rows)


def _state(state: Array | None, x: Array) -> Any:
    """Dense, in the dtype of potentials, and with the neurons on one axis."""
    if state is None:
        return None
    shape = (*state.shape[: state.ndim - x.ndim + 1], math.prod(x.shape[1:]))
    return _views.reshaped(_views.contiguous(cast(state, _dtypes.computing_dtype(x.dtype))), shape)


def _unflattened(flat: Array | None, x: Array) -> Any:
    if flat is None or x.ndim == 2:
        return flat
    return _views.reshaped(flat, flat.shape[:-1] + x.shape[1:])


@planned
def integrate_and_fire(
    x: Operand,
    initial: Operand | None = None,
    leak: Operand | None = None,
    /,
    *,
    tau: float | None = None,
    threshold: float = 1.0,
    reset: float | None = 0.0,
    decay_input: bool = False,
    checkpoints: bool = False,
    trace: bool = False,
) -> tuple[Array, Array, Array | None, Array | None]:
    """Runs neurons through `x`, (time, ...), from the potentials `initial` or from rest.

    A step charges `H = V - (V - rest) / tau + x`, with `x / tau` under `decay_input`, and spikes
    where `H >= threshold`. There V becomes `reset`, or loses `threshold` if that is None; rest is
    `reset` or 0. A 0-d `leak` stands for `1 / tau`. With neither, nothing leaks.

    Returns the spikes, the last potentials, the `checkpoints` that backward needs, and the `trace`
    of the potentials after every step; the last two are None unless asked for. Potentials are
    float32 for 16-bit input.

    >>> integrate_and_fire(xp.full(4, 0.5))[0].tolist()
    [0.0, 1.0, 0.0, 1.0]
    """
    name = "integrate_and_fire"
    dynamics = _dynamics(name, x, initial, leak, tau, threshold, reset, decay_input)
    found = neurons.forward(
        _signal(x, x), _state(initial, x), dynamics, bool(checkpoints), bool(trace)
    )
    spikes, last, saved, potentials = [_unflattened(it, x) for it in found]
    return spikes, last, saved, potentials


@planned
def integrate_and_fire_backward(
    gradient: Operand,
    checkpoints: Operand | None,
    x: Operand,
    initial: Operand | None = None,
    leak: Operand | None = None,
    /,
    *,
    last_gradient: Operand | None = None,
    trace_gradient: Operand | None = None,
    surrogate: str = "atan",
    alpha: float = 2.0,
    detach_reset: bool = False,
    tau: float | None = None,
    threshold: float = 1.0,
    reset: float | None = 0.0,
    decay_input: bool = False,
) -> tuple[Array, Array | None, Array | None]:
    """The gradients of `x`, `initial` and `leak`, from that of the spikes. None for None.

    A spike's derivative is the `surrogate`: "atan", "sigmoid" or "fast_sigmoid", with sharpness
    `alpha`. With `detach_reset` no gradient passes through the spike that causes a reset.
    """
    name = "integrate_and_fire_backward"
    dynamics = _dynamics(name, x, initial, leak, tau, threshold, reset, decay_input)
    if surrogate not in neurons.SLOPES:
        known = ", ".join(neurons.SLOPES)
        raise ValueError(f"{name}: surrogate must be one of {known}, not {surrogate!r}")
    if not 0 < alpha < math.inf:
        raise ValueError(f"{name}: alpha must be positive and finite, not {alpha}")
    if checkpoints is None:
        raise ValueError(f"{name}: needs the checkpoints of integrate_and_fire(checkpoints=True)")
    check_floats(
        name, gradient=gradient, last_gradient=last_gradient, trace_gradient=trace_gradient
    )
    check_shapes(name, x.shape, gradient=gradient, trace_gradient=trace_gradient)
    check_shapes(name, x.shape[1:], last_gradient=last_gradient)
    check_shapes(name, ((len(x) - 1) // neurons.SPAN, *x.shape[1:]), checkpoints=checkpoints)
    of_x, of_initial, of_leak = neurons.backward(
        _signal(x, x),
        _state(initial, x),
        _state(checkpoints, x),
        dynamics,
        (_signal(gradient, x), _state(last_gradient, x), _state(trace_gradient, x)),
        surrogate,
        float(alpha),
        detach_reset,
    )
    return (
        _unflattened(of_x, x),
        None if initial is None else cast(_unflattened(of_initial, x), initial.dtype),
        None if of_leak is None or leak is None else cast(of_leak, leak.dtype),
    )
