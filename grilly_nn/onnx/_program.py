"""A graph as a list of steps over numbered values, and how it runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from grilly.array import fused
from grilly_nn.onnx._operators.table import Operator
from grilly_nn.onnx._ports import Port
from grilly_nn.onnx._values import SMALL, Context, Known, Value, host

# The number of the value that stands for an input that is left out.
ABSENT = 0


@dataclass(eq=False)
class Step:
    operator: Operator
    inputs: Sequence[int]
    outputs: Sequence[int]
    attributes: dict[str, Any]
    label: str
    dropped: Sequence[int] = ()  # what no later step reads
    # The last operands that were all known, and their results. Each call with the same shapes
    # meets the same objects here, and so does no shape arithmetic.
    memo: tuple[list[Any], list[Any]] | None = None

    @property
    def graphs(self) -> list["Graph"]:
        return [it for it in self.attributes.values() if type(it) is Graph]

    def reads(self) -> list[int]:
        """The inputs, and the values that its graphs take from around them."""
        return [*self.inputs, *(slot for graph in self.graphs for slot in graph.captured)]

    def folded(self, values: list[Any]) -> list[Any] | None:
        """The results as `Known`, or None if they are work for the device."""
        operator, memo = self.operator, self.memo
        if operator.measures:
            values = [tuple(values[0].shape)]
        elif operator.folds:
            for value in values:
                if value is not None and (type(value) is not Known or value.size > SMALL):
                    return None
        else:
            return None
        if memo is None or memo[0] != values:
            if operator.size is not None and operator.size(*values) > SMALL:
                return None
            with fused.unrecorded():
                results = operator.call(values, self.attributes, host())
            memo = self.memo = values, [it if type(it) is Known else Known(it) for it in results]
        return memo[1]

    def run(self, context: Context) -> None:
        slots = context.slots
        values = [slots[slot] for slot in self.inputs]
        try:
            results = self.folded(values) or self.operator.call(values, self.attributes, context)
        except Exception as error:
            error.add_note(f"in the ONNX node {self.label}, of {', '.join(map(_shown, values))}")
            raise
        for slot, result in zip(self.outputs, results, strict=False):
            slots[slot] = result
        for slot in self.dropped:
            slots[slot] = None


def _shown(value: Value) -> str:
    if isinstance(value, tuple):
        return f"a sequence of {len(value)}"
    return "None" if value is None else f"{value.dtype}{list(value.shape)}"


@dataclass(eq=False)
class Graph:
    inputs: list[int]
    steps: list[Step]
    outputs: list[int]
    ports: list[Port]  # of the outputs
    captured: set[int] = field(default_factory=set)  # weights, constants and outer graphs' values
    dropped: Sequence[int] = ()  # what only the caller needs

    def run(self, values: list[Value], context: Context) -> list[Value]:
        """It empties `values`, so that each is dropped after its last use."""
        slots = context.slots
        for slot in reversed(self.inputs):
            slots[slot] = values.pop()
        for step in self.steps:
            step.run(context)
        results = [slots[slot] for slot in self.outputs]
        for slot in self.dropped:
            slots[slot] = None
        return results

    def walk(self) -> Iterator[Step]:
        """The steps at any depth, each after those whose results it reads."""
        for step in self.steps:
            for graph in step.graphs:
                yield from graph.walk()
            yield step
