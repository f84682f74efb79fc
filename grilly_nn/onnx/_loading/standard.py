"""What the standard says of a node: its form, its defaults and the function that defines it."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import onnx
from onnx import defs

from grilly_nn.onnx._loading.elements import Unsupported
from grilly_nn.onnx._loading.files import damaged
from grilly_nn.onnx._loading.ordering import label_of

OLDEST_OPSET = 7


def domain_of(it: Any) -> str:
    return "" if it.domain == "ai.onnx" else str(it.domain)


def opsets_of(owner: Any) -> dict[str, int]:
    return {domain_of(it): it.version for it in owner.opset_import}


@functools.lru_cache(maxsize=1024)
def _schema(name: str, version: int, domain: str) -> Any:
    try:
        return defs.get_schema(name, version, domain)
    except defs.SchemaError:
        return None


def schema_of(node: Any, opsets: Mapping[str, int]) -> Any:
    """None for an operator that is not the standard's."""
    domain, name = domain_of(node), str(node.op_type)
    if domain not in opsets:
        raise damaged(f"the node {label_of(node)} is of the domain {domain!r}, which has no opset")
    version = min(max(opsets[domain], 0), 2**16)
    schema = _schema(name, version, domain)
    if schema is not None and not domain and version < OLDEST_OPSET:
        later = _schema(name, OLDEST_OPSET, domain)
        if later is None or later.since_version != schema.since_version:
            raise Unsupported(f"{name} of opset {version}, which is below {OLDEST_OPSET}")
    return schema


def check_form(node: Any, schema: Any) -> None:
    label, single = f"the node {label_of(node)}", defs.OpSchema.FormalParameterOption.Single
    if not schema.min_input <= len(node.input) <= schema.max_input:
        raise damaged(f"{label} cannot have {len(node.input)} inputs")
    if not schema.min_output <= len(node.output) <= schema.max_output:
        raise damaged(f"{label} cannot have {len(node.output)} outputs")
    for name, formal in zip(node.input, schema.inputs, strict=False):
        # Exports of opset 11 leave out what Resize does not use, as later opsets allow.
        if not name and formal.option == single and formal.name not in ("roi", "scales"):
            raise damaged(f"{label} lacks its input {formal.name}")
    given = {it.name: it.type for it in node.attribute}
    for name, formal in schema.attributes.items():
        if formal.required and name not in given:
            raise damaged(f"{label} lacks its attribute {name}")
        if given.get(name, formal.type.value) != formal.type.value:
            raise damaged(f"the attribute {name} of {label} must be of the type {formal.type.name}")


@functools.lru_cache(maxsize=1024)
def defaults_of(schema: Any) -> dict[str, Any]:
    return {
        name: it.default_value for name, it in schema.attributes.items() if it.default_value.type
    }


def has_body(schema: Any) -> bool:
    return bool(schema and (schema.has_function or schema.has_context_dependent_function))


def body_of(node: Any, schema: Any, types: Sequence[Any]) -> Any:
    """The function that defines the operator, for these types of inputs."""
    if schema.has_function:
        data = schema.get_function_with_opset_version(max(schema.function_opset_versions))
    else:
        try:
            data = schema.get_context_dependent_function_with_opset_version(
                max(schema.context_dependent_function_opset_versions),
                node.SerializeToString(),
                [it.SerializeToString() for it in types],
            )
        except (RuntimeError, ValueError, onnx.shape_inference.InferenceError) as error:
            raise Unsupported(f"{node.op_type} in this form ({error})") from None
    body = onnx.FunctionProto.FromString(data)
    if not body.output:
        raise Unsupported(f"{node.op_type} with these attributes, or with inputs of unknown types")
    return body
