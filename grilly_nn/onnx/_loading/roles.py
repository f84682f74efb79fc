"""Decides which stored tensors are constants, which buffers and which parameters."""

import enum
import math
from collections.abc import Mapping

from grilly_nn._runtime._dtypes import FLOATING
from grilly_nn.onnx._loading.elements import DTYPES
from grilly_nn.onnx._loading.translation import Stored
from grilly_nn.onnx._program import ABSENT, Graph, Step
from grilly_nn.onnx._values import SMALL

_WEIGHTS_NAMES = ("weight", "bias", "running_mean", "running_var")


class Role(enum.Enum):
    CONSTANT = enum.auto()
    BUFFER = enum.auto()
    PARAMETER = enum.auto()


def _deciding_shapes(steps: list[Step], small: set[int]) -> set[int]:
    """The values that the host reads, and the small ones from which it can compute those."""
    static, read = {ABSENT, *small}, set()
    for step in steps:
        if step.operator.measures or (step.operator.folds and static.issuperset(step.inputs)):
            static.update(step.outputs)
    for step in reversed(steps):
        operator = step.operator
        is_read = any(slot in read and slot in static for slot in step.outputs)
        for at, slot in enumerate(step.inputs):
            if operator.reads_numbers(at) or (is_read and not operator.measures):
                read.add(slot)
    return read


def _used_as(steps: list[Step], trait: str) -> set[int]:
    return {
        slot
        for step in steps
        for at, slot in enumerate(step.inputs)
        if step.operator.input_at(at).name in getattr(step.operator, trait).split()
    }


def roles_of(graph: Graph, stored: Mapping[int, Stored]) -> dict[int, Role]:
    steps = list(graph.walk())
    sizes = {slot: math.prod(it.tensor.dims) for slot, it in stored.items()}
    small = {slot for slot, size in sizes.items() if size <= SMALL}
    read = _deciding_shapes(steps, small)
    trained, kept = _used_as(steps, "trains"), _used_as(steps, "keeps")
    # Some exporters write every weight as a Constant node.
    has_initializers = any(it.is_initializer for it in stored.values())
    roles = {}
    for slot, (name, tensor, is_initializer) in stored.items():
        is_weight = is_initializer or (not has_initializers and slot in trained)
        # Others make an initializer of every epsilon and exponent.
        is_lone = sizes[slot] <= 1 and slot not in trained and not name.endswith(_WEIGHTS_NAMES)
        if slot in read:
            roles[slot] = Role.CONSTANT
        elif not is_weight or is_lone or DTYPES[tensor.data_type].kind not in FLOATING:
            roles[slot] = Role.CONSTANT if slot in small else Role.BUFFER
        else:
            roles[slot] = Role.BUFFER if slot in kept else Role.PARAMETER
    return roles
