"""The order in which a graph's nodes run, and the checks that there is one."""

import graphlib
import heapq
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from grilly_nn.onnx._loading.files import damaged

# Once functions are expanded.
MOST_NODES = 2**20
_DEEPEST_CALL = 32


def subgraphs(node: Any) -> list[Any]:
    return [it.g for it in node.attribute if it.HasField("g")]


def _every_node(nodes: Sequence[Any]) -> Iterator[Any]:
    for node in nodes:
        yield node
        for graph in subgraphs(node):
            yield from _every_node(graph.node)


def _names_read(node: Any) -> set[str]:
    names = set(node.input)
    for graph in subgraphs(node):
        own = {it.name for it in (*graph.input, *graph.initializer)}
        own.update(name for inner in graph.node for name in inner.output)
        names |= {it.name for it in graph.output}.union(*map(_names_read, graph.node)) - own
    return names


def _sorter(needs: Mapping[Any, Any], describe: Any, kind: str) -> graphlib.TopologicalSorter[Any]:
    sorter = graphlib.TopologicalSorter(needs)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        cycle = " -> ".join(map(describe, error.args[1][:10]))
        raise damaged(f"the {kind} form a cycle: {cycle}") from None
    return sorter


def label_of(node: Any) -> str:
    return f"{node.op_type} {node.name or next(iter(node.output), '')!r}"


def in_order(nodes: Sequence[Any]) -> Iterator[Any]:
    """As near to the file's order as lets each node follow those that it reads."""
    nodes, makers = list(nodes), {}
    for at, node in enumerate(nodes):
        words = node.op_type, node.domain, *node.output, *(it.name for it in node.attribute)
        if bytes in map(type, (*words, *node.input)):
            raise damaged(f"the node {label_of(node)} has a name that is not UTF-8")
        for name in filter(None, node.output):
            if name in makers:
                raise damaged(f"two nodes give the value {name!r}")
            makers[name] = at
    needs = {
        at: [makers[it] for it in _names_read(node) if it in makers]
        for at, node in enumerate(nodes)
    }
    sorter = _sorter(needs, lambda at: label_of(nodes[at]), "nodes")
    ready: list[int] = []
    while sorter.is_active():
        for at in sorter.get_ready():
            heapq.heappush(ready, at)
        at = heapq.heappop(ready)
        sorter.done(at)
        yield nodes[at]


def callee_of(node: Any) -> tuple[str, str, str]:
    return node.domain, node.op_type, node.overload


def check_calls(graph: Any, functions: Mapping[Any, Any]) -> None:
    """Refuses functions that call themselves, or that would expand beyond reason."""
    bodies = {key: it.node for key, it in functions.items()} | {None: graph.node}
    calls = {key: [*map(callee_of, _every_node(nodes))] for key, nodes in bodies.items()}
    needs = {key: functions.keys() & set(callees) for key, callees in calls.items()}
    sorter = _sorter(needs, lambda key: str(key[1]), "functions")
    sizes: dict[Any, int] = {}
    for _ in range(_DEEPEST_CALL + 1):
        for key in sorter.get_ready():
            sizes[key] = 1 + sum(sizes.get(callee, 1) for callee in calls[key])
            sorter.done(key)
    if None not in sizes:
        raise damaged(f"the functions call each other more than {_DEEPEST_CALL} deep")
    if sizes[None] > MOST_NODES:
        raise damaged(f"the model expands to {sizes[None]} nodes, and the limit is {MOST_NODES}")
