"""One direction of one recurrent layer, as a single node of the graph.

Only what depends on the step before is computed step by step, by a plan that runs no Python.
Backward finds the gates and their slopes for all steps at once, and the gradient of each weight in
one product.
"""

from typing import Any

import grilly
import grilly.array as xp
from grilly.array import fused
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import Function, grad, is_grad_enabled
from grilly_nn.autograd._conversion import converted
from grilly_nn.autograd._primitive import ops
from grilly_nn.functional._gates import KINDS, Kind, Slopes, cut, widened
from grilly_nn.functional._linear import linear
from grilly_nn.functional._spatial import array_or_none


def step(
    kind: Kind, given: Tensor, hidden: Tensor, cell: Tensor | None, weight: Tensor, bias: Any
) -> tuple[Tensor, Any]:
    """The next hidden state and cell, from differentiable operations."""
    gates = (cut(ops, x, kind.gates) for x in (given, linear(hidden, weight, bias)))
    hidden, cell = kind.step(ops, *gates, hidden, cell)
    return converted(hidden, given.dtype), cell


def _composed(kind: Kind, *operands: Any) -> tuple[Any, ...]:
    given, hidden, cell, weight, bias, projection = operands
    states = []
    for gates in ops.unstack(given):
        hidden, cell = step(kind, gates, hidden, cell, weight, bias)
        hidden = hidden if projection is None else linear(hidden, projection)
        states.append(hidden)
    return ops.stack(states), hidden, None if cell is None else converted(cell, given.dtype)


def _differentiably(ctx: Any, grads: tuple[Any, ...]) -> tuple[Any, ...]:
    # Copies, since one tensor may be two of the operands or have been computed from another.
    operands: list[Any] = [None if x is None else x.clone() for x in ctx.saved_tensors[1:]]
    needs = ctx.needs_input_grad[1:]
    pairs = zip(_composed(ctx.kind, *operands), grads, strict=True)
    outputs, seeds = zip(*(pair for pair in pairs if pair[0] is not None), strict=True)
    wanted = [x for x, need in zip(operands, needs, strict=True) if need]
    used = [position for position, x in enumerate(outputs) if x.requires_grad]
    found = iter(
        grad([outputs[at] for at in used], wanted, [seeds[at] for at in used], create_graph=True)
    )
    return None, *(next(found) if need else None for need in needs)


def _rows(x: xp.ndarray) -> xp.ndarray:
    return xp.reshape(x, (x.shape[0] * x.shape[1], x.shape[2]))


def _summed_products(gradients: xp.ndarray, inputs: xp.ndarray) -> xp.ndarray:
    return fused.linear(_rows(gradients).T, _rows(xp.astype(inputs, gradients.dtype, copy=False)).T)


@fused.planned
def _step_forward(
    mode: str, given: xp.ndarray, before: xp.ndarray, after: xp.ndarray, cell: Any, *weights: Any
) -> Any:
    """Writes the next hidden state to `after`, and returns the next cell."""
    kind, (weight, bias, projection) = KINDS[mode], weights
    gates = (cut(xp, x, kind.gates) for x in (given, fused.linear(before, weight, bias)))
    hidden, cell = kind.step(xp, *gates, before, cell)
    if projection is not None:
        hidden = fused.linear(xp.astype(hidden, given.dtype, copy=False), projection)
    after[...] = hidden
    return cell


@fused.planned
def _step_back(
    of_hidden: xp.ndarray,
    of_cell: Any,
    at_this_step: list[Any],
    is_last_gate: xp.ndarray,
    weight: xp.ndarray,
    projection: Any,
) -> tuple[Any, Any]:
    """Overwrites the step's slopes with its gradients, and returns those of the states before."""
    of_output, of_state, gates, carried, through_cell = at_this_step
    arriving = widened(xp, of_output) + of_hidden
    if projection is not None:
        of_state[...] = arriving
        arriving = widened(xp, fused.linear(of_state, projection.T))
    if through_cell is None:
        gates[...] = gates * arriving[:, None]
    else:
        of_cell = of_cell + arriving * through_cell
        grilly.evaluate(of_cell)
        gates[...] = gates * xp.where(is_last_gate, arriving[:, None], of_cell[:, None])
        of_cell = of_cell * carried
    side_by_side = xp.reshape(gates, (len(gates), gates.shape[1] * gates.shape[2]))
    of_hidden = fused.linear(side_by_side[:, : len(weight)], weight.T)
    if carried is not None and through_cell is None:
        grilly.evaluate(arriving)
        of_hidden = of_hidden + arriving * carried
    return of_hidden, of_cell


def _through_time(
    slopes: Slopes, grads: tuple[Any, ...], weight: xp.ndarray, projection: xp.ndarray | None
) -> tuple[Any, ...]:
    """The gradients of every step's gates and hidden state, and of the first state and cell."""
    of_outputs, of_hidden, of_cell = map(array_or_none, grads)
    length, batch, width = slopes.gates[0].shape
    apart = xp.stack([xp.astype(x, weight.dtype, copy=False) for x in slopes.gates], axis=2)
    of_states = None if projection is None else xp.empty_like(of_outputs)
    series = of_outputs, of_states, apart, slopes.carried, slopes.through_cell
    constants = xp.arange(4, device=weight.device)[:, None] == 3, weight, projection
    for time in reversed(range(length)):
        at_this_step = [None if x is None else x[time] for x in series]
        of_hidden, of_cell = _step_back(of_hidden, of_cell, at_this_step, *constants)
    of_gates = xp.reshape(apart, (length, batch, len(slopes.gates) * width))
    return of_gates, of_states, of_hidden, of_cell


class Recurrence(Function):
    """From the input's gates `(L, N, G)` and the first state, to all hidden states and the last."""

    @staticmethod
    def forward(ctx: Any, mode: str, *operands: Any) -> tuple[Any, ...]:
        given, hidden, cell, weight, bias, projection = map(array_or_none, operands)
        states = xp.empty((len(given) + 1, *hidden.shape), dtype=given.dtype, device=given.device)
        states[0] = hidden
        for time in range(len(given)):
            cell = _step_forward(
                mode, given[time], states[time], states[time + 1], cell, weight, bias, projection
            )
        ctx.kind = KINDS[mode]
        ctx.save_for_backward(Tensor(states), *operands)
        # Copies, so that the caller may write to them.
        last_cell = None if cell is None else Tensor(xp.astype(cell, given.dtype))
        return Tensor(states[1:].copy()), Tensor(states[-1].copy()), last_cell

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        if is_grad_enabled():
            return _differentiably(ctx, grads)
        states, given, _, cell, weight, bias, projection = map(array_or_none, ctx.saved_tensors)
        kind, before, needs = ctx.kind, states[:-1], ctx.needs_input_grad
        slopes = kind.slopes(
            cut(xp, given, kind.gates),
            cut(xp, fused.linear(before, weight, bias), kind.gates),
            before,
            cell,
        )
        unprojected: Any = slopes.unprojected if needs[6] else None
        slopes = slopes._replace(unprojected=None)
        of_gates, of_states, of_hidden, of_cell = _through_time(slopes, grads, weight, projection)
        of_given = of_recurrent = of_gates[..., : len(weight)]
        if extra := of_gates.shape[2] - len(weight):
            of_given = xp.concat([of_recurrent[..., :-extra], of_gates[..., -extra:]], axis=2)
        return (
            None,
            of_given,
            of_hidden,
            of_cell,
            _summed_products(of_recurrent, before) if needs[4] else None,
            xp.sum(of_recurrent, axis=(0, 1)) if needs[5] else None,
            _summed_products(of_states, unprojected) if needs[6] else None,
        )
