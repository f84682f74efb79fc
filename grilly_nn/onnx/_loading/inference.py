"""The types of values, on which some of the standard's function bodies depend."""

import contextlib
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import onnx
from onnx import helper


class Types:
    """Few models ask for one, so nothing is inferred until then."""

    def __init__(self) -> None:
        self._known: dict[int, Any] = {}
        self._pending: deque[tuple[Any, ...]] = deque()

    def declare(self, slot: int, kind: Any) -> None:
        if kind.WhichOneof("value"):
            self._known[slot] = kind

    def note(
        self,
        node: Any,
        schema: Any,
        opsets: Mapping[str, int],
        inputs: Sequence[int],
        outputs: Sequence[int],
        like: Sequence[int],
    ) -> None:
        """Where ONNX cannot infer them, the outputs have the element types of those in `like`."""
        self._pending.append((node, schema, opsets, inputs, outputs, like))

    def of(self, slot: int) -> Any:
        while self._pending:
            self._infer(*self._pending.popleft())
        return self._known.get(slot, onnx.TypeProto())

    def _infer(self, node: Any, schema: Any, opsets: Any, *slots: Sequence[int]) -> None:
        inputs, outputs, like = slots
        found = {}
        if schema is not None and all(slot in self._known for slot in inputs if slot):
            given = {name: self._known[it] for name, it in zip(node.input, inputs, strict=True) if it}
            imports = [helper.make_opsetid(*item) for item in opsets.items()]
            with contextlib.suppress(onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
                found = onnx.shape_inference.infer_node_outputs(schema, node, given, None, None, imports)
        for name, slot, other in zip(node.output, outputs, like, strict=False):
            if name in found:
                self._known.setdefault(slot, found[name])
            elif other in self._known and (element := self._known[other].tensor_type.elem_type):
                self._known.setdefault(slot, helper.make_tensor_type_proto(element, None))
