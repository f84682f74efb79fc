"""One batched call of a function of tensors, which is one node of the graph."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._generators import redirected
from grilly_nn.autograd import grad
from grilly_nn.autograd._graph import Edge, Gradients, Node, attach, edge_of, is_recorded
from grilly_nn.autograd._modes import Switch, state
from grilly_nn.autograd._tensor import Array, Tensor
from grilly_nn.func._batching.rules import find_rule
from grilly_nn.func._batching.twins import Twins, Unbatchable

DRAWS = "vmap: the function draws random numbers; pass randomness='same' or 'different'"


class _ForEach:
    """A generator whose everyday methods draw for every sample."""

    def __init__(self, twins: Twins, generator: Any) -> None:
        self._twins, self._generator = twins, generator

    def _draw(self, name: str, shape: Sequence[int], **options: Any) -> Array:
        twins = self._twins
        before, twins.on_draw = twins.on_draw, lambda: None
        try:
            return twins.sample_of(getattr(self._generator, name)((twins.size, *shape), **options))
        finally:
            twins.on_draw = before

    def __getattr__(self, name: str) -> Any:
        if name in ("random", "standard_normal"):
            return functools.partial(self._draw, name)
        return getattr(self._generator, name)


def _forbid_draws() -> None:
    raise RuntimeError(DRAWS)


@contextlib.contextmanager
def _batching(twins: Twins, randomness: str) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if randomness == "error":
            twins.on_draw = _forbid_draws
        elif randomness == "different":
            twins.on_draw = lambda: twins.refuse("this kind of random number")
            stack.enter_context(redirected(functools.partial(_ForEach, twins)))
        stack.enter_context(Switch(readers=(*state.readers, twins.reading)))
        stack.enter_context(twins.listening())
        yield
    if twins.failure is not None:
        raise twins.failure


class _SampleGraph:
    """The graph of one sample. Wherever it reaches what all samples share, it has a new leaf."""

    def __init__(
        self, twins: Twins, samples: list[Tensor], outputs: list[Tensor], start: int
    ) -> None:
        self._twins, self._samples, self._outputs = twins, samples, outputs
        self.shared: dict[tuple[int, int], tuple[Edge, Tensor]] = {}
        self._other_edges: dict[Node, Sequence[Edge | None]] = {}
        own, waiting = set(map(id, samples)), [edge[0] for edge in map(edge_of, outputs) if edge]
        while waiting:
            node = waiting.pop()
            if not isinstance(node, Node) or node in self._other_edges:
                continue
            edges = self._other_edges[node] = list(node.edges)
            for at, edge in enumerate(edges):
                if edge and isinstance(edge[0], Node) and edge[0].sequence > start:
                    waiting.append(edge[0])
                elif edge and id(edge[0]) not in own:
                    edges[at] = edge_of(self._leaf_for(edge))

    def _leaf_for(self, edge: Edge) -> Tensor:
        target, slot, shape, dtype = edge
        leaf = Tensor(xp.broadcast_to(xp.zeros((), dtype), shape), requires_grad=True)
        return self.shared.setdefault((id(target), slot), (edge, leaf))[1]

    def _exchange_edges(self) -> None:
        for node, edges in self._other_edges.items():
            node.edges, self._other_edges[node] = edges, node.edges

    def pull(self, grads: Gradients, needs: Sequence[bool]) -> Gradients:
        """For the batches, and then for what is shared."""
        twins, leaves = self._twins, [*self._samples, *(leaf for _, leaf in self.shared.values())]
        outputs = [x for x, g in zip(self._outputs, grads, strict=True) if g is not None]
        seeds = [Tensor(twins.sample_of(g.array)) for g in grads if g is not None]
        wanted = [x for x, need in zip(leaves, needs, strict=True) if need]
        self._exchange_edges()
        try:
            with _batching(twins, "same"):
                found = iter(grad(outputs, wanted, seeds, retain_graph=True, allow_unused=True))
        except Unbatchable as step:
            raise NotImplementedError(f"vmap: backward cannot batch {step}") from None
        finally:
            self._exchange_edges()
        results = [next(found) if need else None for need in needs]
        for at, g in enumerate(results):
            if g is not None:
                each = twins.spread(g.array)
                results[at] = Tensor(xp.array(each) if at < len(self._samples) else each.sum(0))
        return results


def _backward(grads: Gradients, needs: Sequence[bool], values: dict[str, Any]) -> Gradients:
    if state.grad_enabled:
        raise NotImplementedError(
            "vmap: the gradient through it cannot be differentiated again; take the inner gradient"
            " inside, as in vmap(grad(f))"
        )
    return values["graph"].pull(grads, needs)


def run_batched(
    function: Callable[[list[Tensor]], list[Tensor]], batches: Sequence[Tensor], randomness: str
) -> list[Tensor]:
    """The function's outputs for all samples. Raises `Unbatchable` if it has to run for each."""
    twins, start = Twins(len(batches[0]), find_rule), Node("", _backward, (), 0, True).sequence
    samples = [Tensor(twins.sample_of(x.array), requires_grad=is_recorded(x)) for x in batches]
    twins.start()
    with _batching(twins, randomness):
        # An output gets a node of its own, since it may be a tensor that all samples share.
        outputs = [x.clone() if x.requires_grad else x for x in function(samples)]
    results = [Tensor(xp.array(twins.spread(x.array))) for x in outputs]
    if is_recorded(*outputs):
        graph = _SampleGraph(twins, samples, outputs, start)
        edges = [*map(edge_of, batches), *(edge for edge, _ in graph.shared.values())]
        node = Node("VmapBackward", _backward, edges, len(results), True)
        for slot, (result, output) in enumerate(zip(results, outputs, strict=True)):
            if output.requires_grad:
                attach(node, slot, result)
        node.keep("graph", graph)
        node.holds_data = True  # so that backward frees it
    return results
