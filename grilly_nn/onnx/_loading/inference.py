"""The types of values, on which some of the standard's function bodies depend."""

import contextlib
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import onnx
from onnx import helper
from onnx.shape_inference import InferenceError, infer_node_outputs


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
            pairs = zip(node.input, inputs, strict=True)
            given = {name: self._known.get(slot, onnx.TypeProto()) for name, slot in pairs if name}
            imports = [helper.make_opsetid(*item) for item in opsets.items()]
            with contextlib.suppress(InferenceError, onnx.checker.ValidationError, ValueError):
                found = infer_node_outputs(schema, node, given, None, None, imports)
        for name, slot, other in zip(node.output, outputs, like, strict=False):
            if name in found:
                self._known.setdefault(slot, found[name])
            elif other in self._known and (element := self._known[other].tensor_type.elem_type):
                self._known.setdefault(slot, helper.make_tensor_type_proto(element, None))
