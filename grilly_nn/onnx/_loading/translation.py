"""Translates nodes into steps, expanding functions, and collects all that is not supported."""

import contextlib
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import onnx
from onnx import AttributeProto, TensorProto, helper

from grilly_nn.onnx._loading import binding, standard
from grilly_nn.onnx._loading.elements import (
    DTYPES,
    NARROW_BITS,
    Unsupported,
    port_of,
    unsupported_type,
)
from grilly_nn.onnx._loading.files import damaged, read_tensor
from grilly_nn.onnx._loading.inference import Types
from grilly_nn.onnx._loading.ordering import callee_of, check_calls, in_order, label_of, subgraphs
from grilly_nn.onnx._operators.table import NEWEST_OPSET, Operator, find
from grilly_nn.onnx._ports import Port
from grilly_nn.onnx._program import ABSENT, Graph, Step
from grilly_nn.onnx._values import Known

# What onnxruntime's tools put in the standard's domain, at any opset.
_WITHOUT_SCHEMA = ("LayerNormalization", "SimplifiedLayerNormalization")
_NUMBERS = {"value_float": TensorProto.FLOAT, "value_int": TensorProto.INT64}
# What takes integers of two or four bits, and gives others or passes them on.
_WIDEN_NARROW = ("DequantizeLinear", "GatherBlockQuantized", "Cast", "Shape")
_KEEP_NARROW = ("Gather", "Reshape", "Transpose", "Slice", "Squeeze", "Unsqueeze", "QuantizeLinear")


class Stored(NamedTuple):
    """A tensor in the file, not read yet."""

    name: str
    tensor: Any
    is_initializer: bool


@dataclass
class _Scope:
    names: ChainMap[str, int]
    steps: list[Step]
    opsets: Mapping[str, int]
    arguments: Mapping[str, Any] = field(default_factory=dict)  # of the function that it is in
    declared: Mapping[str, Any] = field(default_factory=dict)  # types, by name

    def slot(self, name: str, reader: str) -> int:
        if name and name not in self.names:
            raise damaged(f"{reader} reads {name!r}, which nothing gives")
        return self.names[name] if name else ABSENT


class Translation:
    def __init__(self, model: Any, path: Path | None) -> None:
        self.count = ABSENT + 1  # of values
        self.stored: dict[int, Stored] = {}
        self.problems: dict[str, list[str]] = {}  # with the places that have each
        self._path, self._types = path, Types()
        self._narrow: dict[int, int] = {}  # the element types of such values
        self._functions = {(it.domain, it.name, it.overload): it for it in model.functions}
        check_calls(model.graph, self._functions)
        opsets = standard.opsets_of(model)
        if opsets.get("", 0) > (newest := onnx.defs.onnx_opset_version()):
            known = f"onnx {onnx.__version__} knows opsets up to {newest}"
            self.report(Unsupported(f"opset {opsets['']}: {known}"), "the model")
        weights = {it.name for it in model.graph.initializer}
        inputs = [it for it in model.graph.input if it.name not in weights]
        self.ports = [self._port(it) for it in inputs]
        self.graph = self._graph(model.graph, _Scope(ChainMap(), [], opsets), inputs)

    def report(self, problem: Unsupported, place: str) -> None:
        self.problems.setdefault(str(problem), []).append(place)

    @contextlib.contextmanager
    def _reporting(self, place: str) -> Iterator[None]:
        try:
            yield
        except Unsupported as problem:
            self.report(problem, place)

    def _new(self) -> int:
        self.count += 1
        return self.count - 1

    def _port(self, value: Any) -> Port:
        with self._reporting(repr(value.name)):
            return port_of(value)
        return Port(value.name)

    def _store(self, name: str, tensor: Any, is_initializer: bool) -> int:
        slot = self._new()
        self.stored[slot] = Stored(str(name), tensor, is_initializer)
        self._types.declare(slot, helper.make_tensor_type_proto(tensor.data_type, tensor.dims))
        if tensor.data_type in NARROW_BITS:
            self._narrow[slot] = tensor.data_type
        elif tensor.data_type not in DTYPES:
            self.report(unsupported_type(tensor.data_type), repr(name))
        return slot

    def _graph(self, graph: Any, outer: _Scope, inputs: Sequence[Any]) -> Graph:
        declared = {it.name: it.type for it in (*graph.value_info, *graph.output)}
        scope = _Scope(outer.names.new_child(), [], outer.opsets, outer.arguments, declared)
        for tensor in graph.initializer:
            scope.names[tensor.name] = self._store(tensor.name, tensor, True)
        for sparse in graph.sparse_initializer:
            self.report(Unsupported("a sparse tensor"), repr(sparse.values.name))
            scope.names[sparse.values.name] = self._new()
        slots = [self._new() for _ in inputs]
        for value, slot in zip(inputs, slots, strict=True):
            scope.names[value.name] = slot
            self._types.declare(slot, value.type)
        self._nodes(graph.node, scope)
        outputs = [scope.slot(it.name, "an output") for it in graph.output]
        for slot in self._narrow.keys() & outputs:
            self.report(unsupported_type(self._narrow[slot]), "an output")
        return Graph(slots, scope.steps, outputs, [self._port(it) for it in graph.output])

    def _nodes(self, nodes: Sequence[Any], scope: _Scope) -> None:
        for node in in_order(nodes):
            node, label = _resolved(node, scope.arguments), label_of(node)
            inputs = [scope.slot(name, f"the node {label}") for name in node.input]
            try:
                outputs = self._node(node, inputs, scope)
            except Unsupported as problem:
                self.report(problem, label)
                outputs = [self._new() for _ in node.output]
                for graph in subgraphs(node):
                    self._graph(graph, scope, graph.input)
            for name, slot in zip(node.output, outputs, strict=False):
                if name:
                    scope.names[name] = slot
                    self._types.declare(slot, scope.declared.get(name, onnx.TypeProto()))

    def _node(self, node: Any, inputs: list[int], scope: _Scope) -> list[int]:
        """The numbers of its outputs."""
        if function := self._functions.get(callee_of(node)):
            defaults = {it.name: it for it in function.attribute_proto}
            return self._expand(function, node, defaults, inputs, scope)
        domain, schema = standard.domain_of(node), standard.schema_of(node, scope.opsets)
        name = f"{domain}.{node.op_type}" if domain else str(node.op_type)
        if schema is not None:
            standard.check_form(node, schema)
            if name == "Identity":
                return inputs
            if name == "Constant":
                return [self._store(node.output[0], _constant(node), False)]
        version = schema.since_version if schema else 0
        is_known = schema or domain == "com.microsoft" or name in _WITHOUT_SCHEMA
        if is_known and version <= NEWEST_OPSET and (operator := find(name, version)):
            return self._step(operator, node, schema, inputs, scope)
        if not standard.has_body(schema):
            of_opset = f" of opset {scope.opsets[domain]}" if not domain and find(name, 99) else ""
            raise Unsupported(f"the operator {name}{of_opset}")
        types = [] if schema.has_function else [self._types.of(slot) for slot in inputs]
        body = standard.body_of(node, schema, types)
        return self._expand(body, node, standard.defaults_of(schema), inputs, scope)

    def _expand(
        self, function: Any, node: Any, defaults: Any, inputs: list[int], outer: _Scope
    ) -> list[int]:
        if len(inputs) > len(function.input) or len(node.output) > len(function.output):
            raise damaged(f"the node {label_of(node)} has more values than its function")
        if callee_of(node) in self._functions and subgraphs(node):
            raise Unsupported("a graph as an attribute of a function")
        names = dict.fromkeys(function.input, ABSENT) | dict(zip(function.input, inputs))  # noqa: B905
        opsets = {**outer.opsets, **standard.opsets_of(function)}
        arguments = {**defaults, **{it.name: it for it in node.attribute}}
        scope = _Scope(ChainMap(names), outer.steps, opsets, arguments)
        self._nodes(function.node, scope)
        wanted = zip(function.output, node.output, strict=False)
        return [scope.slot(name if used else "", label_of(node)) for name, used in wanted]

    def _step(
        self, operator: Operator, node: Any, schema: Any, inputs: list[int], scope: _Scope
    ) -> list[int]:
        def read(attribute: Any) -> Graph | Known:
            if attribute.type == AttributeProto.GRAPH:
                return self._graph(attribute.g, scope, attribute.g.input)
            if attribute.t.data_type not in DTYPES or attribute.t.data_type in NARROW_BITS:
                raise unsupported_type(attribute.t.data_type)
            return Known.of(read_tensor(attribute.t, self._path).copy())

        label, given = label_of(node), list(node.attribute)
        outputs = [self._new() for _ in node.output]
        count = max((at + 1 for at, name in enumerate(node.output) if name), default=0)
        count = len(outputs) if operator.outputs is None else count
        supplied = {"outputs": count, "version": schema and schema.since_version}
        supplied |= self._narrow_options(node.op_type, given, inputs, outputs)
        defaults = standard.defaults_of(schema) if schema else {}
        attributes = binding.attributes_for(
            operator, given, defaults, read, lambda problem: self.report(problem, label)
        )
        attributes |= {name: it for name, it in supplied.items() if name in operator.parameters}
        used = list(inputs)
        while used and used[-1] == ABSENT:
            used.pop()
        for problem in binding.misfits(operator, used, count, attributes):
            self.report(problem, label)
        step = Step(operator, used, outputs[:count], attributes, label)
        scope.steps.append(step)
        like = inputs[:1] * count
        for graph in step.graphs:
            like = _checked_body(step, graph, len(inputs))
        self._types.note(node, None if step.graphs else schema, scope.opsets, inputs, outputs, like)
        return outputs

    def _narrow_options(
        self, name: str, given: list[Any], inputs: list[int], outputs: list[int]
    ) -> dict[str, Any]:
        """Follows integers of two and four bits. It takes their type out of `given`."""
        found = [self._narrow[slot] for slot in inputs if slot in self._narrow]
        for attribute in list(given) if name == "QuantizeLinear" else ():
            if attribute.name == "output_dtype" and attribute.i in NARROW_BITS:
                given.remove(attribute)
                found.append(attribute.i)
        if not found or name in _WIDEN_NARROW:
            return {"is_narrow": bool(found)}
        if name not in _KEEP_NARROW:
            raise unsupported_type(found[0])
        self._narrow[outputs[0]] = found[0]
        return {"output_dtype": DTYPES[found[0]], "bits": NARROW_BITS[found[0]]}


def _checked_body(step: Step, graph: Graph, inputs: int) -> list[int]:
    """The body's outputs that stand for the node's."""
    name, outputs, carried = step.operator.name, graph.outputs, 0
    if name == "If":
        inputs = 0
    elif name == "Loop":
        outputs, carried = outputs[1:], inputs - 2
    elif name == "Scan":
        inputs -= ABSENT in step.inputs[:1]  # the lengths of opset 8
        carried = inputs - step.attributes["num_scan_inputs"]
    if len(graph.inputs) != inputs or not 0 <= carried <= len(outputs) >= len(step.outputs):
        raise damaged(f"the node {step.label} and its graph differ in their numbers of values")
    return outputs


def _resolved(node: Any, arguments: Mapping[str, Any]) -> Any:
    """The node, with the function's attributes in place of its references to them."""
    if not any(it.ref_attr_name for it in node.attribute):
        return node
    copy = onnx.NodeProto()
    copy.CopyFrom(node)
    del copy.attribute[:]
    for attribute in node.attribute:
        source = arguments.get(attribute.ref_attr_name) if attribute.ref_attr_name else attribute
        if source is not None:
            copy.attribute.append(source)
            copy.attribute[-1].name = attribute.name
    return copy


def _constant(node: Any) -> Any:
    if len(node.attribute) != 1:
        raise damaged(f"the node {label_of(node)} must have one value")
    (attribute,) = node.attribute
    if attribute.name == "value":
        return attribute.t
    if (kind := _NUMBERS.get(str(attribute.name).removesuffix("s"))) is None:
        raise Unsupported(f"Constant with the attribute {attribute.name}")
    value = binding.plain(attribute)
    is_list = isinstance(value, list)
    return helper.make_tensor(
        "", kind, [len(value)] if is_list else [], value if is_list else [value]
    )
