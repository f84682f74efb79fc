"""The `parameters` block of a user's shader, and the GLSL that reaches its arrays safely."""

import re
from typing import NamedTuple

import numpy as np

from grilly._compiler.glsl_types import glsl_type
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType
from grilly._user_kernels.binding import DTYPES
from grilly._user_kernels.checking import PREFIX
from grilly._user_kernels.text import Text, blank

SCALARS: dict[str, DType] = {
    "Index": _dtypes.int64,
    "int": _dtypes.int32,
    "uint": _dtypes.uint32,
    "int64_t": _dtypes.int64,
    "uint64_t": _dtypes.uint64,
    "float": _dtypes.float32,
    "double": _dtypes.float64,
}
_RESERVED = ("invocations", "workgroups", "length")
_BLOCK = re.compile(r"\bparameters\s*\{([^{}]*)\}\s*;?")
_FIELD = re.compile(r"(?:(Input|Output|InOut)\s*<\s*(\w+)\s*>\s*|(\w+)\s+)([A-Za-z]\w*)", re.ASCII)

ACCESSORS = f"""#include "common/fault.glsl"
#define size(array) p.{PREFIX}size_of_##array
#define load(array, at) {PREFIX}load_from_##array(int64_t(at))
#define store(array, at, value) {PREFIX}store_into_##array(int64_t(at), value)
#define atomic_add(array, at, value) {PREFIX}atomic_add_to_##array(int64_t(at), value)
bool {PREFIX}is_inside(int64_t at, Index count) {{
    bool inside = uint64_t(at) < uint64_t(count);
    if (!inside) report_fault(p.{PREFIX}fault, at, int64_t(count));
    return inside;
}}
"""


class Field(NamedTuple):
    name: str
    use: str | None  # Input, Output or InOut for an array
    type: str  # a dtype's name or a type variable; for a scalar, GLSL's name or a type variable
    line: int

    def declaration(self, dtype: DType) -> str:
        """The lines of the real block."""
        if self.use is None:
            return f"{self.type if self.type in SCALARS else glsl_type(dtype)} {self.name};\n"
        # What a shader leaves unwritten must keep its value, so an output is read as well.
        use = "Input" if self.use == "Input" else "InOut"
        return f"{use} {PREFIX}array_{self.name};\nIndex {PREFIX}size_of_{self.name};\n"

    def accessors(self, dtype: DType) -> str:
        name, type_, base = self.name, glsl_type(dtype), f"p.{PREFIX}array_{self.name}"
        inside = f"{PREFIX}is_inside(at, size({name}))"
        lines = []
        if self.use in ("Input", "InOut"):
            lines.append(
                f"{type_} {PREFIX}load_from_{name}(int64_t at) {{"
                f" if ({inside}) return load_{dtype.name}({base}, Index(at)); return {type_}(0); }}"
            )
        if self.use in ("Output", "InOut"):
            lines.append(
                f"void {PREFIX}store_into_{name}(int64_t at, {type_} value) {{"
                f" if ({inside}) store_{dtype.name}({base}, Index(at), value); }}"
            )
        if self.use == "InOut" and dtype in (np.int32, np.uint32):
            word = f"Word(address_of({base}, Index(at), 4)).value"
            lines.append(
                f"{type_} {PREFIX}atomic_add_to_{name}(int64_t at, {type_} value) {{"
                f" if ({inside}) return {type_}(atomicAdd({word}, uint(value)));"
                f" return {type_}(0); }}"
            )
        return "".join(f"{line}\n" for line in lines)


def read_parameters(source: Text) -> tuple[list[Field], str]:
    """The fields, and the code without its block."""
    code = source.code
    block = _BLOCK.search(code)
    if block is None:
        raise source.error(
            1, "a whole shader needs a parameters { ... }; block, and an elementwise one operands"
        )
    fields: list[Field] = []
    for entry in re.finditer(r"[^;\s][^;]*", block[1]):
        line = source.line_of(block.start(1) + entry.start())
        parts = _FIELD.fullmatch(entry[0].rstrip())
        if parts is None or parts[3] in ("Input", "Output", "InOut"):
            raise source.error(line, "expected a field such as 'Input<float32> x;' or 'int n;'")
        use, element, scalar, name = parts.groups()
        if name in _RESERVED or name in [field.name for field in fields]:
            raise source.error(line, f"the name '{name}' is taken")
        if use and element not in DTYPES and not element[0].isupper():
            raise source.error(line, f"'{element}' is neither a dtype nor a capitalised variable")
        fields.append(Field(name, use, element or scalar, line))
    variables = {field.type for field in fields if field.use} - set(DTYPES)
    for field in fields:
        if field.use is None and field.type not in (*SCALARS, *variables):
            raise source.error(
                field.line, f"a scalar is one of {', '.join([*SCALARS, *variables])}"
            )
    if not any(field.use in ("Output", "InOut") for field in fields):
        raise source.error(source.line_of(block.start()), "no array is an Output or InOut")
    return fields, code[: block.start()] + blank(block[0]) + code[block.end() :]
