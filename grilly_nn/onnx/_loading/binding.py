"""Matches a node with the signature of the function that implements it."""

import math
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal

from onnx import AttributeProto, helper

from grilly_nn._runtime._dtypes import DType
from grilly_nn.onnx._loading.elements import Unsupported, dtype_of
from grilly_nn.onnx._operators.sampling import Seed
from grilly_nn.onnx._operators.table import Operator, without_none

_SUPPLIED = ("context", "outputs", "version")
_PLAIN_TYPES = {int: AttributeProto.INT, float: AttributeProto.FLOAT}


def plain(attribute: Any) -> Any:
    value = helper.get_attribute_value(attribute)
    if attribute.type == AttributeProto.STRINGS:
        return [item.decode(errors="replace") for item in value]
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _value(name: str, attribute: Any, annotation: Any, read: Callable[[Any], Any]) -> Any:
    annotation = without_none(annotation)
    if attribute.type in (AttributeProto.GRAPH, AttributeProto.TENSOR):
        return read(attribute)
    value, is_list = plain(attribute), typing.get_origin(annotation) is list
    if annotation == DType:
        return dtype_of(value) if value else None
    choices = typing.get_args(annotation)[0] if is_list else annotation
    if (
        _PLAIN_TYPES.get(annotation, attribute.type) != attribute.type
        or (annotation is Seed and not math.isfinite(value))
        or (
            typing.get_origin(choices) is Literal
            and any(it not in typing.get_args(choices) for it in (value if is_list else [value]))
        )
    ):
        raise Unsupported(f"{name} with {attribute.name}={value!r}")
    return Seed(value) if annotation is Seed else value


def attributes_for(
    operator: Operator,
    given: Sequence[Any],
    defaults: Mapping[str, Any],
    read: Callable[[Any], Any],
    report: Callable[[Unsupported], None],
) -> dict[str, Any]:
    """The function's keywords. `read` gives those that are graphs or tensors."""
    found = {}
    for name, attribute in {**defaults, **{it.name: it for it in given}}.items():
        if name in operator.parameters and name not in _SUPPLIED:
            try:
                annotation = operator.parameters[name].annotation
                found[name] = _value(operator.name, attribute, annotation, read)
            except Unsupported as problem:
                found[name] = None
                report(problem)
        elif name not in operator.ignores.split() and (
            name not in defaults or plain(defaults[name]) != plain(attribute)
        ):
            report(Unsupported(f"{operator.name} with the attribute {name}"))
    return found


def _takes_none(annotation: Any) -> bool:
    return annotation is None or without_none(annotation) is not annotation


def misfits(
    operator: Operator, inputs: Sequence[int], outputs: int, attributes: Mapping[str, Any]
) -> Iterator[Unsupported]:
    """What else of a node the function does not take, or needs in vain."""
    name = operator.name
    if operator.outputs is not None and outputs > operator.outputs:
        yield Unsupported(f"{name} with {outputs} outputs")
    if len(inputs) > len(operator.inputs) and not operator.is_variadic:
        yield Unsupported(f"{name} with {len(inputs)} inputs")
    given = {formal.name for formal, slot in zip(operator.inputs, inputs, strict=False) if slot}
    placed = {formal.name for formal in operator.inputs[: len(inputs)]}
    for formal in operator.parameters.values():
        if formal.annotation is None and formal.name in given:
            yield Unsupported(f"{name} with the input {formal.name}")
        elif formal.name in placed and formal.name in attributes:
            yield Unsupported(f"{name} with {formal.name} as both an input and an attribute")
        elif (
            formal.default is formal.empty
            and not (formal.name in placed and _takes_none(formal.annotation))
            and formal.kind is not formal.VAR_POSITIONAL
            and formal.name not in (*given, *attributes, *_SUPPLIED)
        ):
            yield Unsupported(f"{name} without {formal.name}")
