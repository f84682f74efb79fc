"""The nodes of a graph, as a list of calls."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from torch.fx import Node

Call = tuple[Callable[..., Any], Sequence[Any], dict[str, Any]]


class _Slot(int):
    """Where a value is kept while a program runs."""


def _fetched(arguments: Iterable[Any], values: list[Any]) -> list[Any]:
    return [
        values[it] if type(it) is _Slot else _fetched(it, values) if type(it) is list else it
        for it in arguments
    ]


class Program:
    """It drops each value after its last use, so that Grilly need not store it."""

    # They never change, so `grilly.jit` need not watch them.
    __grilly_replayed__ = ("_steps", "_outputs")

    def __init__(self, inputs: Sequence[Node], calls: dict[Node, Call], outputs: Sequence[Any]):
        slots = {node: _Slot(at) for at, node in enumerate([*inputs, *calls])}

        def slotted(value: Any) -> Any:
            if isinstance(value, list | tuple):
                return [slotted(it) for it in value]
            return slots[value] if isinstance(value, Node) else value

        self._outputs = slotted(outputs)
        self._steps = []
        later = {it for it in outputs if isinstance(it, Node)}
        for node, (function, arguments, options) in reversed(calls.items()):
            dying = [slots[it] for it in (*node.all_input_nodes, node) if it not in later]
            later.update(node.all_input_nodes)
            named = (tuple(options), slotted(list(options.values()))) if options else None
            self._steps.append((function, slotted(arguments), named, dying))
        self._steps.reverse()

    def run(self, values: list[Any]) -> list[Any]:
        """The outputs. It takes over the list of the inputs."""
        for function, arguments, named, dying in self._steps:
            options = dict(zip(named[0], _fetched(named[1], values), strict=True)) if named else {}
            values.append(function(*_fetched(arguments, values), **options))
            del options
            for slot in dying:
                values[slot] = None
        return _fetched(self._outputs, values)
