"""The two ways to start backward. They check their arguments and hand over to the engine."""

from collections.abc import Sequence
from typing import Any

import grilly.array as xp
from grilly_nn.autograd._base import wrap
from grilly_nn.autograd._engine import Key, key_of, run_backward
from grilly_nn.autograd._graph import Edge, edge_of
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._tensor import Tensor

Tensors = Tensor | Sequence[Tensor]
OptionalTensors = Tensor | Sequence[Tensor | None] | None


def _listed(given: Any) -> list[Any]:
    return [given] if given is None or isinstance(given, Tensor) else list(given)


def _seed(output: Tensor, given: Any) -> tuple[Edge, Tensor]:
    if not isinstance(output, Tensor):
        raise TypeError(f"backward starts from tensors, not from {type(output).__name__}")
    edge = edge_of(output)
    if edge is None:
        raise RuntimeError("backward: the tensor does not require grad and has no grad_fn")
    array = output.array
    if given is None:
        if array.size != 1 or array.dtype.kind == "c":
            raise RuntimeError(
                "backward: a gradient is implied only for real scalar outputs, not for"
                f" {array.dtype} of shape {array.shape}"
            )
        return edge, wrap(xp.ones(array.shape, dtype=array.dtype, device=array.device))
    given = ops.asarray(given, device=array.device)
    if given.shape != array.shape:
        raise RuntimeError(
            f"backward: a gradient of shape {given.shape} for an output of shape {array.shape}"
        )
    return edge, given


def _run(
    outputs: Tensors,
    seeds: OptionalTensors,
    inputs: Sequence[Tensor] | None,
    retain_graph: bool | None,
    create_graph: bool,
    *,
    collects: bool,
) -> dict[Key, Tensor]:
    roots = _listed(outputs)
    given = [None] * len(roots) if seeds is None else _listed(seeds)
    if len(given) != len(roots):
        raise RuntimeError(f"backward: {len(given)} gradients for {len(roots)} outputs")
    if inputs is not None and not inputs:
        raise RuntimeError("backward: inputs cannot be empty")
    starts = list(map(_seed, roots, given))
    retain_graph = create_graph if retain_graph is None else retain_graph
    return run_backward(starts, inputs, retain_graph, create_graph, collects)


def backward(
    tensors: Tensors,
    grad_tensors: OptionalTensors = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Tensors | None = None,
) -> None:
    """Adds the gradient of `tensors` to the `grad` of each leaf, or of each of `inputs`.

    Saved values are freed on the way, unless `retain_graph`. With `create_graph` the gradients can
    be differentiated in turn. Does not wait for the device.

    >>> x = nn.tensor([1.0, 2.0], requires_grad=True)
    >>> backward((x * x).sum())
    >>> x.grad
    tensor([2., 4.])
    """
    chosen = None if inputs is None else _listed(inputs)
    _run(tensors, grad_tensors, chosen, retain_graph, create_graph, collects=False)


def grad(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: OptionalTensors = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    *,
    materialize_grads: bool = False,
) -> tuple[Any, ...]:
    """The gradient of `outputs` for each of `inputs`. No `grad` attribute changes.

    An input that the outputs do not depend on is an error, or gives None with `allow_unused`, or
    zeros with `materialize_grads`.

    >>> x = nn.tensor([1.0, 2.0], requires_grad=True)
    >>> grad((x * x).sum(), x)
    (tensor([2., 4.]),)
    """
    if not only_inputs:
        raise ValueError("grad: to accumulate into other leaves too, use backward")
    chosen = _listed(inputs)
    keys = [key_of(x) for x in chosen]
    found = _run(outputs, grad_outputs, chosen, retain_graph, create_graph, collects=True)
    results = [found.get(key) for key in keys]
    for position, result in enumerate(results):
        if result is None and materialize_grads:
            zeros = xp.zeros_like(chosen[position].array)
            results[position] = Tensor(zeros, requires_grad=create_graph)
        elif result is None and not allow_unused:
            raise RuntimeError(
                f"grad: input {position} was not used in the graph; allow_unused=True gives None"
            )
    return tuple(results)
