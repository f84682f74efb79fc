"""The time loop of a neuron: in one kernel each way, or step by step for any surrogate."""

from collections.abc import Callable
from typing import Any, NamedTuple

import grilly.array as xp
from grilly.array import fused
from grilly_nn._tensor.shapes import stack
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import Function, grad, is_grad_enabled
from grilly_nn.autograd._primitive import on_one_device, widened
from grilly_nn.functional._fused_rules import arrays, needed, tensors
from grilly_nn.snn._surrogates import FUSED_NAMES


class Dynamics(NamedTuple):
    """The keywords of `fused.integrate_and_fire`."""

    threshold: float
    reset: float | None
    tau: float | None = None
    decay_input: bool = False


class Settings(NamedTuple):
    dynamics: Dynamics
    surrogate: Callable[[Tensor], Tensor]
    detach_reset: bool
    traced: bool


def _step_by_step(x: Tensor, initial: Any, leak: Any, settings: Settings) -> tuple[Any, Any, Any]:
    threshold, reset, tau, decay_input = settings.dynamics
    rest = reset or 0.0
    currents = widened(x).unbind(0)
    dtype = currents[0].dtype
    potential = currents[0].new_full(x.shape[1:], rest) if initial is None else initial.to(dtype)
    spikes, trace = [], []
    for current in currents:
        if leak is not None or tau is not None:
            drive = current - (potential - rest) if decay_input else rest - potential
            potential = potential + (drive / tau if leak is None else drive * leak.to(dtype))
        charged = potential if decay_input else potential + current
        spike = settings.surrogate(charged - threshold)
        fired = spike.detach() if settings.detach_reset else spike
        if reset is None:
            potential = charged - threshold * fired
        else:
            potential = charged * (1 - fired) + rest * fired
        spikes.append(spike)
        trace += [potential] * settings.traced
    return stack(spikes).to(x.dtype), potential, stack(trace) if trace else None


class IntegrateAndFire(Function):
    _fresh_gradients = True

    @staticmethod
    def forward(ctx: Any, x: Tensor, initial: Any, leak: Any, settings: Settings) -> Any:
        found = fused.integrate_and_fire(
            *arrays(x, initial, leak),
            checkpoints=any(ctx.needs_input_grad),
            trace=settings.traced,
            **settings.dynamics._asdict(),
        )
        spikes, last, checkpoints, trace = tensors(*found)
        ctx.save_for_backward(checkpoints, x, initial, leak)
        ctx.set_materialize_grads(False)
        ctx.settings = settings
        return spikes, last, trace

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        settings, needs = ctx.settings, ctx.needs_input_grad
        if is_grad_enabled():
            return _differentiable_gradients(ctx.saved_tensors[1:], settings, needs, gradients)
        saved, (of_spikes, of_last, of_trace) = arrays(*ctx.saved_tensors), arrays(*gradients)
        if of_spikes is None:
            of_spikes = xp.broadcast_to(xp.zeros_like(saved[1][0]), saved[1].shape)
        found = fused.integrate_and_fire_backward(
            of_spikes,
            *saved,
            last_gradient=of_last,
            trace_gradient=of_trace,
            surrogate=FUSED_NAMES[type(settings.surrogate)],
            alpha=settings.surrogate.alpha,
            detach_reset=settings.detach_reset,
            **settings.dynamics._asdict(),
        )
        return needed(found, needs)


def _differentiable_gradients(
    inputs: tuple[Any, ...], settings: Settings, needs: tuple[bool, ...], gradients: tuple[Any, ...]
) -> tuple[Tensor | None, ...]:
    # Copies, so that an input that was computed from another does not pass its gradient on twice.
    x, initial, leak = copies = [
        it.clone() if need else it for it, need in zip(inputs, needs, strict=False)
    ]
    results = zip(_step_by_step(x, initial, leak, settings), gradients, strict=True)
    outputs, incoming = zip(*(pair for pair in results if pair[1] is not None), strict=True)
    wanted = [it for it, need in zip(copies, needs, strict=False) if need]
    found = iter(grad(outputs, wanted, incoming, create_graph=True))
    return tuple(next(found) if need else None for need in needs)


def fire(x: Tensor, initial: Any, leak: Any, settings: Settings) -> tuple[Tensor, Tensor, Any]:
    """The spikes, the last potential and, if `traced`, every potential."""
    run = IntegrateAndFire.apply if type(settings.surrogate) in FUSED_NAMES else _step_by_step
    x, initial, leak = on_one_device(x, initial, leak)
    spikes, last, trace = run(x, initial, leak, settings)
    return spikes, last, trace
