"""The recorded operations, and the values that they keep for backward.

References run only from results to operands, and a node keeps arrays rather than tensors, so
nothing here is part of a cycle.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from grilly_nn._runtime._dtypes import INEXACT, DType
from grilly_nn._runtime._hooks import Hooks
from grilly_nn.autograd._base import wrap
from grilly_nn.autograd._modes import state
from grilly_nn.autograd._tensor import Array, Tensor

# Where a gradient goes: a node and the number of its output, or a leaf and 0; then the shape and
# the dtype that the gradient must have.
Edge: TypeAlias = "tuple[Node | Tensor, int, tuple[int, ...], DType]"
Gradients: TypeAlias = Sequence[Tensor | None]
# From the outputs' gradients, which operands want one, and the saved values.
Rule: TypeAlias = Callable[[Gradients, Sequence[bool], dict[str, Any]], Gradients]

_sequence = itertools.count()


class Group(tuple[Any, ...]):
    """A tuple that may hold tensors, each of which is saved."""

    __slots__ = ()


class Saved:
    """A tensor's value and place in the graph, and how often it had been written to."""

    __slots__ = ("array", "counter", "edge", "slot", "version")

    def __init__(self, tensor: Tensor, node: "Node") -> None:
        packer = state.packer
        self.array: Any = tensor.array if packer is None else packer(tensor.array)
        self.counter = counter = tensor._version
        self.version = counter[0]
        self.edge = edge = edge_of(tensor)
        self.slot: int | None = None
        if edge is not None and edge[0] is node:
            self.slot, self.edge = edge[1], None

    def restore(self, node: "Node") -> Tensor:
        if self.counter[0] != self.version:
            raise RuntimeError(
                f"backward: a value that {node.name()} needs has been modified by an inplace"
                " operation; write to a clone, or use the operation that makes a new tensor"
            )
        array = self.array if type(self.array) is Array else self.array()
        tensor = wrap(array)
        tensor._version = self.counter
        tensor._edge = (
            self.edge if self.slot is None else (node, self.slot, array.shape, array.dtype)
        )
        return tensor


class Node:
    """One recorded operation: a tensor's `grad_fn`."""

    __slots__ = (
        "edges",
        "fresh",
        "holds_data",
        "hooks",
        "label",
        "outputs",
        "retainers",
        "rule",
        "saved",
        "sequence",
    )

    def __init__(
        self, label: str, rule: Rule, edges: Sequence["Edge | None"], outputs: int, fresh: bool
    ) -> None:
        self.label = label
        self.rule = rule
        self.edges = edges
        self.outputs = outputs
        # Whether each result of the rule is new memory, a tracked view, or a gradient it was given.
        self.fresh = fresh
        self.saved: dict[str, Any] | None = {}
        self.holds_data = False
        self.hooks: dict[int, Hooks] | None = None
        self.retainers: dict[int, Callable[[], Tensor | None]] | None = None
        # A node is younger than all that it depends on, so this orders backward.
        self.sequence = next(_sequence)

    def name(self) -> str:
        return self.label

    def __repr__(self) -> str:
        return f"<{self.label}>"

    def keep(self, name: str, value: Any) -> None:
        """Saves a value for the rule. The outputs must be attached first."""
        if isinstance(value, Tensor):
            value, self.holds_data = Saved(value, self), True
        elif type(value) is Group:
            items = list(value)
            for position, item in enumerate(value):
                if isinstance(item, Tensor):
                    items[position], self.holds_data = Saved(item, self), True
            value = Group(items)
        self.saved[name] = value  # type: ignore[index]

    def run(self, grads: Gradients, needs: Sequence[bool], retain_graph: bool) -> Gradients:
        values = self.saved
        if values is None:
            raise RuntimeError(
                f"backward: trying to go through {self.label} a second time, but what it saved has"
                " been freed; pass retain_graph=True to the first call"
            )
        if self.holds_data:
            stored, values = values, values.copy()
            for name, value in stored.items():
                if type(value) is Saved:
                    values[name] = value.restore(self)
                elif type(value) is Group:
                    values[name] = Group(
                        [item.restore(self) if type(item) is Saved else item for item in value]
                    )
            if not retain_graph:
                self.saved = None
        return self.rule(grads, needs, values)


def move_to(tensor: Tensor, edge: "Edge | None") -> None:
    """Replaces a tensor's history. If it retained its gradient, it still does."""
    old, tensor._edge = tensor._edge, edge
    if old and edge and isinstance(old[0], Node) and isinstance(edge[0], Node):
        retainers = old[0].retainers or {}
        if old[1] in retainers and retainers[old[1]]() is tensor:
            edge[0].retainers = {**(edge[0].retainers or {}), edge[1]: retainers.pop(old[1])}


def edge_of(value: Any) -> "Edge | None":
    """Where the gradient of an operand goes, if it wants one."""
    if not isinstance(value, Tensor):
        return None
    if value._view is not None:
        value._view.refresh(value)
    if value._is_source:
        array = value.array
        return value, 0, array.shape, array.dtype
    return value._edge


def attach(node: Node, slot: int, output: Tensor) -> None:
    """Makes `node` the history of `output`, unless that holds integers or booleans."""
    array = output.array
    if array.dtype.kind in INEXACT:
        output._edge = (node, slot, array.shape, array.dtype)


def record(
    label: str, rule: Rule, operands: Sequence[Any], outputs: Sequence[Tensor], **saved: Any
) -> None:
    """Records an operation with any number of operands and outputs, if one wants a gradient."""
    if state.grad_enabled:
        edges = list(map(edge_of, operands))
        if any(edges):
            node = Node(label, rule, edges, len(outputs), True)
            for slot, output in enumerate(outputs):
                attach(node, slot, output)
            for name, value in saved.items():
                node.keep(name, value)


def record_result(label: str, rule: Rule, operands: Sequence[Any], output: Tensor) -> Node | None:
    """As `record`, for one inexact output. Returns the node, which is then told what to `keep`."""
    if not state.grad_enabled:
        return None
    edges = list(map(edge_of, operands))
    if not any(edges):
        return None
    node, array = Node(label, rule, edges, 1, True), output.array
    output._edge = (node, 0, array.shape, array.dtype)
    return node


def is_recorded(*operands: Any) -> bool:
    """Whether an operation on these would be recorded."""
    return state.grad_enabled and any(map(edge_of, operands))
