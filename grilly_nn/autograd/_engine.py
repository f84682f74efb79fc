"""Runs the graph backward, youngest node first, and frees it on the way."""

import operator
import threading
from collections.abc import Sequence

import grilly
import grilly.array as xp
from grilly_nn._runtime._dtypes import DType
from grilly_nn._runtime._journal import Journal, current_journal
from grilly_nn.autograd._callbacks import calling_back
from grilly_nn.autograd._conversion import contiguous
from grilly_nn.autograd._gradient_hooks import after_hooks
from grilly_nn.autograd._graph import Edge, Node, edge_of
from grilly_nn.autograd._in_place import overwrite
from grilly_nn.autograd._modes import state
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._recorded_grad import note_assignment
from grilly_nn.autograd._tensor import Tensor, increment_version

# Names a tensor in the graph: the id of its node and its output's number, or a leaf's id and 0.
Key = tuple[int, int]

_age = operator.attrgetter("sequence")
# Threads may share a leaf, as in PyTorch.
_accumulation_lock = threading.RLock()


def _fitted(grad: Tensor, shape: tuple[int, ...], dtype: DType, source: str) -> Tensor:
    """A gradient without the axes and the width that its operand gained by promotion."""
    found = grad.array.shape
    if found != shape:
        extra = len(found) - len(shape)
        if extra < 0 or any(
            own not in (1, got) for own, got in zip(shape, found[extra:], strict=True)
        ):
            raise RuntimeError(f"{source} returned a gradient of shape {found} for shape {shape}")
        stretched = [extra + axis for axis, own in enumerate(shape) if own != found[extra + axis]]
        grad = ops.sum(grad, axis=(*range(extra), *stretched), keepdims=not extra)
        if grad.array.shape != shape:
            grad = ops.reshape(grad, shape)
    if grad.array.dtype != dtype:
        if grad.array.dtype.kind == "c" and dtype.kind != "c":
            grad = ops.real(grad)
        if state.grad_enabled:
            grad = ops.astype(grad, dtype, copy=False)
        elif grad.array.dtype != dtype:
            grad = Tensor(xp.asarray(grad.array, dtype))
    return grad


def _laid_out_as(tensor: Tensor, grad: Tensor, owned: bool) -> Tensor:
    """The gradient in memory of its own, in the tensor's order, so that both view alike."""
    if owned and grad.array.strides == tensor.array.strides:
        return grad
    if tensor.array.flags.c_contiguous:
        return contiguous(grad if owned else ops.asarray(grad, copy=True))
    return overwrite(Tensor(xp.empty_like(tensor.array)), grad)


def _accumulate(tensor: Tensor, grad: Tensor, owned: bool, journal: Journal | None) -> None:
    with _accumulation_lock:
        total = earlier = tensor.grad if journal else tensor._grad
        if total is None:
            total = tensor._grad = _laid_out_as(tensor, grad, owned)
        elif state.grad_enabled or total._edge is not None:
            total = tensor._grad = ops.add(total, grad)
        else:
            total.array[...] = total.array + grad.array
            increment_version(total)
    if total is not earlier and journal:
        note_assignment(journal, tensor, is_new=True)
    # A pending gradient would keep the activations that it reads alive.
    grilly.evaluate(total.array)


class _Pass:
    """One run. Nodes and leaves are known by their ids, since `==` on a tensor is elementwise.

    With `collects`, the gradients of `inputs` go to `results` rather than to their `grad`. A
    gradient is `owned` if nothing else refers to its memory, so that a leaf takes it uncopied.
    """

    def __init__(
        self, roots: Sequence[Edge], inputs: Sequence[Tensor] | None, collects: bool
    ) -> None:
        self.collects = collects
        self.journal = current_journal()
        self.inputs: dict[Key, Tensor] | None = None
        self.results: dict[Key, Tensor] = {}
        self.node_grads: dict[Node, list[Tensor | None]] = {}
        self.leaf_grads: dict[int, tuple[Tensor, bool]] = {}
        self.uses_left: dict[int, int] = {}
        self.nodes = self._walk(roots)
        self.useful: set[Node] = set()
        if inputs is not None:
            self.inputs = {key_of(x): x for x in inputs}
            for node in self.nodes:
                # A node without edges marks where the graph was cut, and may hide an input.
                if not node.edges or any(map(self.leads_to_input, node.edges)):
                    self.useful.add(node)

    def _walk(self, roots: Sequence[Edge]) -> list[Node]:
        """The nodes below the roots, oldest first. Counts the uses of each leaf."""
        seen: set[Node] = set()
        uses = self.uses_left
        waiting: list[Edge | None] = list(roots)
        while waiting:
            edge = waiting.pop()
            if edge is None:
                continue
            target = edge[0]
            if not isinstance(target, Node):
                uses[id(target)] = uses.get(id(target), 0) + 1
            elif target not in seen:
                seen.add(target)
                waiting += target.edges
        return sorted(seen, key=_age)

    def leads_to_input(self, edge: "Edge | None") -> bool:
        if edge is None or self.inputs is None:
            return edge is not None
        target = edge[0]
        return (id(target), edge[1]) in self.inputs or (
            isinstance(target, Node) and target in self.useful
        )

    def send(self, edge: Edge, given: Tensor | None, owned: bool, source: str) -> None:
        """Adds a gradient to those that have gone along an edge. None adds nothing."""
        target, slot, shape, dtype = edge
        grad = given
        if grad is not None and (grad.array.dtype is not dtype or grad.array.shape != shape):
            grad = _fitted(grad, shape, dtype, source)
            owned = owned or grad is not given
        if isinstance(target, Node):
            if grad is not None:
                grads = self.node_grads.get(target)
                if grads is None:
                    grads = self.node_grads[target] = [None] * target.outputs
                grads[slot] = grad if grads[slot] is None else ops.add(grads[slot], grad)
            return
        key = id(target)
        if key in self.leaf_grads:
            earlier = self.leaf_grads.pop(key)
            grad, owned = earlier if grad is None else (ops.add(earlier[0], grad), True)
        self.uses_left[key] -= 1
        if grad is None:
            return
        if self.uses_left[key]:
            self.leaf_grads[key] = grad, owned
        else:
            self._finish_leaf(target, grad, owned and grad._view is None)

    def _finish_leaf(self, leaf: Tensor, grad: Tensor, owned: bool) -> None:
        if leaf._gradient_hooks:
            grad, owned = after_hooks(leaf._gradient_hooks, ops.asarray(grad, copy=True)), False
        if self.collects:
            grilly.evaluate(grad.array)
            self.results[id(leaf), 0] = grad if owned else ops.asarray(grad, copy=True)
        elif leaf._is_source:
            _accumulate(leaf, grad, owned, self.journal)
            if leaf._accumulation_hooks:
                for hook in tuple(leaf._accumulation_hooks.values()):
                    hook(leaf)

    def _finish_outputs(self, node: Node, grads: list[Tensor | None]) -> None:
        for slot, grad in enumerate(grads):
            if grad is None:
                continue
            if node.hooks and node.hooks.get(slot):
                # A hook may write to what it is given, which other branches may share.
                grad = grads[slot] = after_hooks(node.hooks[slot], ops.asarray(grad, copy=True))
            keeper = self.inputs.get((id(node), slot)) if self.inputs else None
            if self.collects:
                if keeper is not None:
                    self.results[id(node), slot] = ops.asarray(grad, copy=True)
                continue
            if keeper is None and node.retainers and slot in node.retainers:
                keeper = node.retainers[slot]()
            if keeper is not None:
                _accumulate(keeper, grad, False, self.journal)

    def step(self, node: Node, retain_graph: bool) -> None:
        edges = node.edges
        if self.inputs is None:
            needs = list(map(bool, edges))
        else:
            needs = [self.leads_to_input(edge) for edge in edges]
        grads = self.node_grads.pop(node, None)
        if grads is not None and (node.hooks or node.retainers or self.inputs):
            self._finish_outputs(node, grads)
        if grads is None or (edges and True not in needs):
            results: Sequence[Tensor | None] = [None] * len(edges)
        else:
            results = node.run(grads, needs, retain_graph)
        given = grads and grads[0]
        for position, edge in enumerate(edges):
            if edge and needs[position]:
                result = results[position]
                self.send(edge, result, node.fresh and result is not given, node.label)


def key_of(tensor: Tensor) -> Key:
    edge = edge_of(tensor)
    if edge is None:
        raise RuntimeError("one of the differentiated tensors does not require grad")
    return id(edge[0]), edge[1]


def run_backward(
    starts: Sequence[tuple[Edge, Tensor]],
    inputs: Sequence[Tensor] | None,
    retain_graph: bool,
    create_graph: bool,
    collects: bool,
) -> dict[Key, Tensor]:
    """Sends each gradient along its edge, then steps every node below. Returns what it collects."""
    run = _Pass([edge for edge, _ in starts], inputs, collects)
    modes = state.grad_enabled, state.autocast_dtype, state.packer
    with calling_back(collects):
        try:
            state.grad_enabled, state.autocast_dtype, state.packer = bool(create_graph), None, None
            for edge, seed in starts:
                if inputs is None or run.leads_to_input(edge):
                    run.send(edge, seed, False, "the caller")
            for node in reversed(run.nodes):
                run.step(node, retain_graph)
        finally:
            state.grad_enabled, state.autocast_dtype, state.packer = modes
    return run.results
