"""Turns a shader file and its specialisation into a kernel. See docs/kernels.md."""

import functools
import re
from typing import Any

import numpy as np

from grilly import _native
from grilly._compiler import arithmetic, glsl_types, sources
from grilly._compiler.compiler import compile_pipeline
from grilly._compiler.fused import FusedCode
from grilly._compiler.preamble import preamble
from grilly._compiler.program import Program
from grilly._runtime._counts import ceiling_divide
from grilly._runtime._device import Device

# The most that every Vulkan device must allow.
WORKGROUP_SIZE = 128

_COMMON = ("common/index.glsl", "common/memory.glsl", "common/convert.glsl")
_PARAMETERS = re.compile(r"^parameters \{(.*?)^\};", re.MULTILINE | re.DOTALL)
_FIELD = re.compile(r"^\s*(\w+) (\w+)(?:\[(\w+)\])?;", re.MULTILINE)
_ARRAY_FIELD = re.compile(r"(\w+) \w+\[(\w+)\];")
_CONSTANT = re.compile(r"layout\(constant_id = (\d+)\) const \w+ (\w+)")


def workgroups_for(invocations: int) -> int:
    return ceiling_divide(invocations, WORKGROUP_SIZE)


def _declare_parameters(fields: str, in_block: bool) -> str:
    # glslang 13 gives a local array the first type that it made with that element and length.
    # If that is a parameter's, it has a stride, which SPIR-V forbids there (VUID 10684). Global
    # initialisers are translated first, so these make the plain types.
    plain_types = "".join(
        f"{type_} plain{at}[{count}], plain{at}_copy[{count}] = plain{at}; "
        for at, (type_, count) in enumerate(dict.fromkeys(_ARRAY_FIELD.findall(fields)))
    )
    first = "uint64_t grilly_first_workgroup;"
    if not in_block:
        return (
            f"{plain_types}layout(push_constant, std430) uniform Parameters {{{first}{fields}}} p;"
            " Index first_workgroup() { return Index(p.grilly_first_workgroup); }"
        )
    return (
        f"{plain_types}layout(buffer_reference, std430, buffer_reference_align = 16)"
        f" readonly buffer Parameters {{{fields}}};"
        f" layout(push_constant) uniform Root {{ {first} Parameters p; }};"
        " Index first_workgroup() { return Index(grilly_first_workgroup); }"
    )


class Specialised:
    """The text of a shader, with its types, macros and constants chosen."""

    def __init__(self, path: str, text: str, workgroup_size: int, choices: dict[str, Any]) -> None:
        self.path = path
        self.workgroup_size = workgroup_size
        self.text = text
        text = sources.expand(text, path, set())
        ids = {name: int(number) for number, name in _CONSTANT.findall(text)}
        self.constants = {ids[name]: int(value) for name, value in choices.items() if name in ids}
        self.dtypes = {name: it for name, it in choices.items() if isinstance(it, np.dtype)}
        self.macros = {
            name: value
            for name, value in choices.items()
            if name not in ids and name not in self.dtypes
        }
        block = _PARAMETERS.search(text)
        assert block is not None, f"{path} declares no parameters"
        self.fields = [
            (name, type_, int(choices.get(count, count or 0)))
            for type_, name, count in _FIELD.findall(block[1])
        ]

    def _definitions(self, fused: FusedCode | None) -> str:
        used = {*self.dtypes.values(), *(fused.dtypes if fused else ())}
        parts = [f'#include "{path}"\n' for path in _COMMON]
        parts += [glsl_types.functions(dtype) for dtype in sorted(used, key=str)]
        # Before the kernel's own macros, which would otherwise rewrite a user's names.
        parts.append(fused.definitions if fused else "")
        parts += [glsl_types.alias(name, dtype) for name, dtype in self.dtypes.items()]
        types = [glsl_types.glsl_type(dtype) for dtype in self.dtypes.values()]
        for name, value in self.macros.items():
            if isinstance(value, str):
                parts.append(sources.math_includes(value, types))
            text = str(value).lower() if isinstance(value, bool) else value
            parts.append(f"#define {name} {text}\n")
        return "".join(parts) + (fused.includes if fused else "")

    def source(
        self, device: Device, wide: bool, in_block: bool, program: dict[str, Any] | None
    ) -> str:
        fused = FusedCode(Program(**program), self.dtypes.get("FETCHED")) if program else None
        included: set[str] = set()
        body = sources.expand(self._definitions(fused), "definitions", included)
        body += sources.expand(self.text, self.path, included)

        def declare(block: re.Match[str]) -> str:
            # The generated code takes no lines, so that errors point into the file.
            extra = fused.fields if fused else ""
            code = fused.functions.replace("\n", " ") if fused else ""
            return _declare_parameters(block[1] + extra, in_block) + code

        head = preamble(device, wide, self.workgroup_size)
        if "HAS_FUSED_FMA" in body:
            head += arithmetic.definitions(device, shader)
        return head + _PARAMETERS.sub(declare, body)

    def build(
        self, device: Device, wide: bool, in_block: bool, program: dict[str, Any] | None
    ) -> _native.Pipeline:
        source = self.source(device, wide, in_block, program)
        return compile_pipeline(device, self.path, source, self.constants, self.workgroup_size)


@functools.lru_cache(maxsize=None, typed=True)
def shader(path: str, workgroup_size: int = WORKGROUP_SIZE, **choices: Any) -> _native.Kernel:
    """The kernel for a file under shaders/. It compiles when it is first launched.

    A choice that is a dtype becomes a type alias, one that the file declares as a specialization
    constant sets that, and any other becomes a macro.
    """
    specialised = Specialised(path, sources.read(path), workgroup_size, choices)
    return _native.Kernel(path, specialised.fields, specialised.build)
