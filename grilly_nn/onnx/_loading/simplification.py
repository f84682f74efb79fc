"""Computes what is constant, removes what is not read, and notes when each value can go."""

import contextlib

from grilly_nn.onnx._loading.patterns import fuse
from grilly_nn.onnx._program import ABSENT, Graph, Step
from grilly_nn.onnx._values import Known


def _is_folded(step: Step, constants: list[Known | None]) -> bool:
    if any(slot != ABSENT and constants[slot] is None for slot in step.inputs):
        return False
    # A step that fails may be in a branch that is never taken. If not, the call raises.
    with contextlib.suppress(Exception):
        if results := step.folded([constants[slot] for slot in step.inputs]):
            for slot, result in zip(step.outputs, results, strict=False):
                constants[slot] = result
            return True
    return False


def _prune(graph: Graph) -> None:
    own = {*graph.inputs, *(slot for step in graph.steps for slot in step.outputs)}
    live, kept = set(graph.outputs), []
    for step in reversed(graph.steps):
        if live.intersection(step.outputs):
            reads = step.reads()
            step.dropped = [
                slot for slot in {*reads, *step.outputs} if slot in own and slot not in live
            ]
            live.update(reads)
            kept.append(step)
    graph.steps, graph.captured = kept[::-1], live - own
    graph.dropped = [*own.intersection(graph.outputs), *(set(graph.inputs) - live)]


def simplify(graph: Graph, constants: list[Known | None]) -> None:
    remaining = []
    for step in graph.steps:
        for inner in step.graphs:
            simplify(inner, constants)
        if not _is_folded(step, constants):
            remaining.append(step)
    graph.steps = remaining
    _prune(graph)
    fuse(graph, constants)
    _prune(graph)
