"""The stages of loading, in their order."""

from typing import Any

import grilly.array as xp
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.onnx._errors import UnsupportedModelError
from grilly_nn.onnx._loading.files import read_model, read_tensor
from grilly_nn.onnx._loading.roles import Role, roles_of
from grilly_nn.onnx._loading.simplification import simplify
from grilly_nn.onnx._loading.translation import Translation
from grilly_nn.onnx._model import Model, Program
from grilly_nn.onnx._values import Known


def _described(problem: str, places: list[str]) -> str:
    others = len(set(places)) - 1
    return f"{problem}, in {places[0]}" + f" and {others} more" * bool(others)


def assemble(source: Any, device: Any) -> Model:
    proto, path = read_model(source)
    translation = Translation(proto, path)
    if translation.problems:
        raise UnsupportedModelError(_described(*item) for item in translation.problems.items())
    graph, stored = translation.graph, translation.stored
    roles = roles_of(graph, stored)
    constants: list[Known | None] = [None] * translation.count
    for slot, role in roles.items():
        if role is Role.CONSTANT:
            constants[slot] = Known.of(read_tensor(stored[slot].tensor, path).copy())
    simplify(graph, constants)
    constants = [it if slot in graph.captured else None for slot, it in enumerate(constants)]
    metadata = {it.key: it.value for it in proto.metadata_props}
    model = Model(Program(graph, translation.ports, constants, {}), metadata, device)
    for slot, role in roles.items():
        if role is not Role.CONSTANT and slot in graph.captured:
            array = xp.asarray(read_tensor(stored[slot].tensor, path), device=device, copy=True)
            weight = Parameter(array) if role is Role.PARAMETER else Tensor(array)
            model._add_weight(slot, stored[slot].name, weight)
    return model
