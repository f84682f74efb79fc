"""Branches and loops. A condition that the device computes is waited for."""

# mypy: warn-return-any=False

import itertools
from collections.abc import Sequence
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._dtypes import float32, int64
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.onnx._operators.table import operator
from grilly_nn.onnx._values import Context, Known, Value, as_number, as_tensor

# `_program.Graph`, which is made of these operators.
Body = Any


@operator("If", outputs=None)
def branch(condition: bool, *, then_branch: Body, else_branch: Body, context: Context) -> Value:
    return (then_branch if condition else else_branch).run([], context)


def _stacked(rows: Sequence[Sequence[Value]], ports: Sequence[Any], context: Context) -> list[Any]:
    """What the turns of a loop gave, with one tensor for each of these outputs."""
    if rows:
        return [ops.stack([as_tensor(x, context) for x in it]) for it in zip(*rows, strict=True)]
    results = []
    for port in ports:
        shape = (0, *(0 if type(extent) is str else extent for extent in port.shape or ()))
        dtype = context.dtype(float32 if port.dtype is None else port.dtype)
        results.append(Tensor(xp.empty(shape, dtype=dtype, device=context.device)))
    return results


@operator("Loop", outputs=None)
def loop(
    turns: int | None = None, condition: Value = None, *initial: Value, body: Body, context: Context
) -> list[Value]:
    # With a count and no condition, the body's is ignored.
    is_counted = turns is not None and condition is None
    state, rows = [Known.of(True) if condition is None else condition, *initial], []
    for turn in itertools.count() if turns is None else range(turns):
        if not is_counted and not as_number(state[0]):
            break
        state.insert(0, Known.of(turn, int64))
        state = body.run(state, context)
        rows.append(state[1 + len(initial) :])
        del state[1 + len(initial) :]
    return [*state[1:], *_stacked(rows, body.ports[len(state) :], context)]


@operator("Scan", since=9, outputs=None)
def scan(
    *operands: Tensor,
    body: Body,
    num_scan_inputs: int,
    scan_input_axes: list[int] | None = None,
    scan_input_directions: list[int] | None = None,
    scan_output_axes: list[int] | None = None,
    scan_output_directions: list[int] | None = None,
    context: Context,
) -> list[Value]:
    carried, zeros = len(operands) - num_scan_inputs, itertools.repeat(0)
    state, rows = list(operands[:carried]), []
    inputs = operands[carried:], scan_input_axes or zeros, scan_input_directions or zeros
    series = [ops.unstack(x, axis=axis)[:: -1 if back else 1] for x, axis, back in zip(*inputs)]  # noqa: B905
    for items in zip(*series, strict=True):
        state.extend(items)
        state = body.run(state, context)
        rows.append(state[carried:])
        del state[carried:]
    stacks = _stacked(rows, body.ports[carried:], context)
    for x, axis, back in zip(stacks, scan_output_axes or zeros, scan_output_directions or zeros):  # noqa: B905
        state.append((ops.flip(x, axis=0) if back else x).movedim(0, axis))
    return state


@operator("Scan", outputs=None)
def scan_batches(
    sequence_lens: None,
    *operands: Tensor,
    body: Body,
    directions: list[int] | None = None,
    num_scan_inputs: int,
    context: Context,
) -> list[Value]:
    options = {"num_scan_inputs": num_scan_inputs, "scan_input_directions": directions}
    batches = zip(*map(ops.unstack, operands), strict=True)
    rows = [scan(*batch, body=body, context=context, **options) for batch in batches]  # type: ignore[arg-type]
    return _stacked(rows, body.ports, context)


@operator("SequenceMap", outputs=None)
def map_sequence(*operands: Value, body: Body, context: Context) -> list[Value]:
    count = len(operands[0])
    columns = [it if isinstance(it, tuple) else (it,) * count for it in operands]
    rows = [body.run(list(items), context) for items in zip(*columns, strict=True)]
    return list(zip(*rows, strict=True)) or [()] * len(body.ports)
