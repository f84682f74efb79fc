"""The module that runs a graph."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import grilly.array as xp
from grilly_nn._runtime._dtypes import DType, float16, float32
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.modules import Module
from grilly_nn.onnx._ports import Port
from grilly_nn.onnx._program import Graph
from grilly_nn.onnx._values import Context, Known, Value, as_tensor

_DEEPEST_NAME = 32


@dataclass(eq=False)
class Program:
    graph: Graph
    ports: list[Port]  # of the inputs
    constants: list[Known | None]  # one for each value, which is None if it is no constant
    weights: dict[int, tuple[list[str], str]]  # the children that lead to each, and its name there


@public("grilly_nn.onnx")
class Model(Module):
    """An ONNX model, as `load` returns it.

    Call it with its inputs, by position or by name. It returns a tensor, or a tuple if the graph
    has several outputs. Its parameters and buffers have the names of the graph's initializers.
    `metadata` is the file's dict of strings.
    """

    # Nothing changes it, so a replay need not compare its constants.
    __grilly_replayed__ = ("_program",)

    def __init__(self, program: Program, metadata: Mapping[str, str], device: Any) -> None:
        super().__init__()
        self._program, self.metadata, self.training = program, dict(metadata), False
        self._anchor = Tensor(xp.empty(0, dtype=float32, device=device))  # follows `to`
        self._floats: DType | None = None

    @property
    def input_names(self) -> list[str]:
        """In the order of the arguments."""
        return [port.name for port in self._program.ports]

    @property
    def output_names(self) -> list[str]:
        """In the order of the results."""
        return [port.name for port in self._program.graph.ports]

    def forward(self, /, *inputs: Any, **named: Any) -> Any:
        """Runs the graph. It waits only where a shape or a branch depends on data."""
        program = self._program
        context = Context(self._anchor.array.device, self._floats, list(program.constants))
        for slot, (path, name) in program.weights.items():
            owner = self
            for child in path:
                owner = owner._modules[child]
            context.slots[slot] = getattr(owner, name)
        values = [port.read(x, context) for port, x in _bound(program.ports, inputs, named)]
        taken = {id(context.slots[slot]._version) for slot in program.weights}
        for value in values:
            items = value if isinstance(value, tuple) else (value,)
            taken.update(id(x._version) for x in items if x is not None)
        results = [_delivered(x, context, taken) for x in program.graph.run(list(values), context)]
        return results[0] if len(results) == 1 else tuple(results)

    def _add_weight(self, slot: int, name: str, weight: Tensor) -> None:
        """Dots lead through children, as in PyTorch. A name that is taken gets underscores."""
        *parts, last = (part.replace(".", "_") or "_" for part in name.split(".", _DEEPEST_NAME))
        owner: Module = self
        path = []
        for part in parts:
            while part not in owner._modules and hasattr(owner, part):
                part += "_"
            if part not in owner._modules:
                owner.add_module(part, Module().eval())
            owner = owner._modules[part]
            path.append(part)
        while hasattr(owner, last):
            last += "_"
        if isinstance(weight, Parameter):
            owner.register_parameter(last, weight)
        else:
            owner.register_buffer(last, weight)
        self._program.weights[slot] = path, last

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        super()._apply(fn, recurse)
        single, half = (fn(self._anchor.to(dtype)) for dtype in (float32, float16))
        self._anchor = single
        if single.dtype == half.dtype:
            self._floats = single.array.dtype
        return self

    def __repr__(self) -> str:
        lines = [f"  input {port}" for port in self._program.ports]
        lines += [f"  output {port}" for port in self._program.graph.ports]
        return "\n".join([f"{type(self).__name__}(", *lines, ")"])


def _bound(
    ports: Sequence[Port], inputs: Sequence[Any], named: Mapping[str, Any]
) -> list[tuple[Port, Any]]:
    names = [port.name for port in ports]
    given = dict(zip(names, inputs, strict=False))
    faults = [f"got {len(inputs)} inputs"] if len(inputs) > len(names) else []
    faults += [f"has no input {name!r}" for name in named if name not in names]
    faults += [f"got {name!r} twice" for name in named if name in given]
    given |= named
    faults += [f"needs {it.name!r}" for it in ports if it.name not in given and not it.is_optional]
    if faults:
        expected = "; ".join(map(str, ports)) or "none"
        raise TypeError(f"the model {' and '.join(faults)}. Its inputs are {expected}")
    return [(port, given.get(port.name)) for port in ports]


def _delivered(value: Value, context: Context, taken: set[int]) -> Any:
    """An output that the caller may write to: it shares no weight's, input's or output's memory."""
    if value is None:
        return None
    if isinstance(value, tuple):
        return [_delivered(item, context, taken) for item in value]
    x = as_tensor(value, context)
    if id(x._version) in taken or not x.array.flags.writeable:
        x = ops.asarray(x, copy=True)
    x = x.contiguous()
    taken.add(id(x._version))
    return x
