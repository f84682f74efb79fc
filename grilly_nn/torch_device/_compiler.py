"""The backend of `torch.compile`: a graph of ATen operations, run on arrays.

The table's functions are called directly, so no tensor is made for a value inside the graph.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import torch
from torch._decomp import core_aten_decompositions
from torch._dynamo.backends.common import aot_autograd
from torch.fx import Node
from torch.utils._pytree import tree_leaves

from grilly_nn.torch_device import _table
from grilly_nn.torch_device._dtypes import Declined
from grilly_nn.torch_device._kernels import lowered, lowered_options
from grilly_nn.torch_device._layouts import Order, differ, order_of, strides_in
from grilly_nn.torch_device._memory import DEVICE, tensor_of, values_of
from grilly_nn.torch_device._program import Call, Program
from grilly_nn.torch_device._replay import Replayer
from grilly_nn.torch_device._schemas import positional_defaults

# A recording keeps its temporaries, and copies its inputs and outputs. Where those are larger than
# this, the kernels outlast their launches, and a replay would cost memory and save no time.
_MOST_RECORDED_BYTES = 256 << 20


def _is_aten(node: Node) -> bool:
    return isinstance(node.target, torch._ops.OpOverload)


def _is_view(node: Node) -> bool:
    if node.target is operator.getitem:
        return _is_view(node.args[0])
    return _is_aten(node) and bool(node.target.is_view)


def _values(node: Node) -> list[Any]:
    return list(tree_leaves(node.meta.get("val")))


def _dense_order(value: Any) -> Order:
    """Of a traced tensor that fills the start of its storage."""
    shape, strides, offset = tuple(value.shape), value.stride(), value.storage_offset()
    if all(type(it) is int for it in (*shape, *strides, offset)) and offset == 0:
        order = order_of(strides)
        if not differ(shape, strides, strides_in(order, shape)):
            return order
    raise Declined("as_strided of a part of a storage, or with dynamic shapes")


def _on_arrays(node: Node) -> Call:
    if not _is_aten(node):
        is_arithmetic = not any(isinstance(it, torch.Tensor) for it in _values(node))
        if node.target is operator.getitem or (node.op == "call_function" and is_arithmetic):
            return node.target, node.args, node.kwargs
        raise Declined(str(node.target))
    row = _table.rows().get(node.target)
    if row is None or node.target._schema.is_mutable:
        raise Declined(str(node.target))
    arguments = [*lowered(node.args), *positional_defaults(node.target)[len(node.args) :]]
    options = lowered_options(node.kwargs)
    if node.target.name().startswith("aten::as_strided"):
        options["order"] = _dense_order(node.args[0].meta["val"])
    return row.function, arguments, options


def _views_among(outputs: list[Any]) -> set[Node]:
    """The outputs that are views, and the views that they are made from. PyTorch makes these."""
    views = set()
    for node in outputs:
        while isinstance(node, Node) and _is_view(node):
            views.add(node)
            node = node.args[0]
    return views


def _placing(node: Node) -> tuple[Order, Any] | None:
    """The order and the device that PyTorch expects of a tensor."""
    value = node.meta.get("val")
    if not isinstance(value, torch.Tensor):
        return None
    strides = [it if isinstance(it, int) else it.node.hint for it in value.stride()]
    if None in strides:
        raise Declined("the shape of a result depends on the data")
    return order_of(strides), value.device


class _Graph:
    """One program computes on arrays. A second makes the outputs that are views of its results."""

    def __init__(self, module: Any) -> None:
        *nodes, last = module.graph.nodes
        outputs = list(last.args[0])
        constants = [it for it in nodes if it.op == "get_attr"]
        inputs = [it for it in nodes if it.op == "placeholder"] + constants
        self._constants = [operator.attrgetter(it.target)(module) for it in constants]
        if not all(isinstance(it, torch.Tensor) for it in self._constants):
            raise Declined("the graph has control flow")
        steps = [it for it in nodes if it.op not in ("placeholder", "get_attr")]
        views = _views_among(outputs)
        wanted = {it for node in views for it in node.all_input_nodes}
        wanted.update(it for it in outputs if isinstance(it, Node))
        passed = [it for it in inputs if it in wanted]
        results = [it for it in steps if it in wanted and it not in views]
        self._passed = [at for at, it in enumerate(inputs) if it in wanted]
        self._placings = [_placing(it) for it in results]
        self._program = Program(inputs, {it: _on_arrays(it) for it in steps}, results)
        calls = {it: (it.target, it.args, it.kwargs) for it in steps if it in views}
        self._views = Program([*passed, *results], calls, outputs)
        self._spare_bytes = self._room_in_recording(inputs, steps)
        self._replayer: Replayer | None = None

    @staticmethod
    def _room_in_recording(inputs: list[Node], steps: list[Node]) -> int:
        """How many bytes of inputs a recording may copy. Negative if there is to be none."""
        for value in (it for node in inputs + steps for it in _values(node)):
            extents = value.shape if isinstance(value, torch.Tensor) else [value]
            if any(isinstance(it, torch.SymInt | torch.SymFloat | torch.SymBool) for it in extents):
                return -1
        made = (
            it for node in steps if _is_aten(node) and not _is_view(node) for it in _values(node)
        )
        return _MOST_RECORDED_BYTES - sum(it.nbytes for it in made if isinstance(it, torch.Tensor))

    def _compute(self, inputs: list[Any]) -> list[Any]:
        if self._replayer is not None:
            results = self._replayer.run(inputs)
            if results is not None:
                return results
        elif self._spare_bytes >= 0 and all(isinstance(x, torch.Tensor) for x in inputs):
            self._replayer = Replayer(self._program, inputs, self._spare_bytes)
        arrays = [values_of(x) if isinstance(x, torch.Tensor) else x for x in inputs]
        inputs.clear()
        return self._program.run(arrays)

    def run(self, given: list[Any]) -> Any:
        """It empties the list, so that backward frees what was saved as it goes."""
        inputs = given + self._constants
        passed = [inputs[at] for at in self._passed]
        given.clear()
        for result, placing in zip(self._compute(inputs), self._placings, strict=True):
            if placing is not None:
                result = tensor_of(result, placing[0])
                result = result if placing[1] == DEVICE else result.to(placing[1])
            passed.append(result)
        return self._views.run(passed)


def _compile(module: Any, example_inputs: Any) -> Any:
    """If the table declines a node, PyTorch runs the graph an operation at a time."""
    chosen: list[Callable[[list[Any]], Any]] = []

    def run(given: list[Any]) -> Any:
        if chosen:
            return chosen[0](given)
        try:
            graph = _Graph(module)
            outputs = graph.run(given.copy())
        except Declined:
            chosen.append(lambda inputs: module.forward(*inputs))
            return run(given)
        chosen.append(graph.run)
        return outputs

    vars(run)["_boxed_call"] = True  # PyTorch then passes the inputs as one list
    return run


@functools.cache
def _decompositions() -> dict[Any, Any]:
    rows = _table.rows()
    return {it: rule for it, rule in core_aten_decompositions().items() if it not in rows}


def backend(module: Any, example_inputs: Any, **options: Any) -> Any:
    """`mode` and `options` are Inductor's, and change nothing."""
    return aot_autograd(fw_compiler=_compile, decompositions=_decompositions())(
        module, example_inputs
    )
