"""How each dtype is held, loaded, stored and converted in GLSL.

Values narrower than 32 bits are computed in a 32-bit type and rounded back after every step.
"""

from typing import Any, NamedTuple

import numpy as np

from grilly._runtime import _dtypes as dtypes
from grilly._runtime._dtypes import DType, kind_of


class _Representation(NamedTuple):
    type: str
    decode: str  # of `bits`
    encode: str  # of `value`; bits beyond the item size are ignored
    round: str = "value"


def _narrow_signed(bits: int) -> _Representation:
    wrap = "bitfieldExtract({}, 0, " + str(bits) + ")"
    return _Representation("int", wrap.format("int(bits)"), "uint(value)", wrap.format("value"))


_REPRESENTATIONS: dict[str, _Representation] = {
    "bool": _Representation("bool", "bits != 0u", "uint(value)"),
    "int8": _narrow_signed(8),
    "int16": _narrow_signed(16),
    "int32": _Representation("int", "int(bits)", "uint(value)"),
    "int64": _Representation("int64_t", "int64_t(bits)", "uint64_t(value)"),
    "uint8": _Representation("uint", "bits", "value", "value & 0xFFu"),
    "uint16": _Representation("uint", "bits", "value", "value & 0xFFFFu"),
    "uint32": _Representation("uint", "bits", "value"),
    "uint64": _Representation("uint64_t", "bits", "value"),
    "float16": _Representation(
        "float",
        "float16_from_bits(bits)",
        "float16_to_bits(value)",
        "float16_round(value)",
    ),
    "bfloat16": _Representation(
        "float",
        "uintBitsToFloat(bits << 16)",
        "bfloat16_to_bits(value)",
        "uintBitsToFloat(bfloat16_to_bits(value) << 16)",
    ),
    "float32": _Representation("float", "uintBitsToFloat(bits)", "floatBitsToUint(value)"),
    "float64": _Representation("double", "uint64BitsToDouble(bits)", "doubleBitsToUint64(value)"),
    "complex64": _Representation(
        "vec2", "uintBitsToFloat(unpackUint2x32(bits))", "packUint2x32(floatBitsToUint(value))"
    ),
    "complex128": _Representation("dvec2", "uint64BitsToDouble(bits)", "doubleBitsToUint64(value)"),
}
_VECTORS = {"int": "ivec4", "uint": "uvec4", "int64_t": "i64vec4", "uint64_t": "u64vec4"}
_VECTORS |= {"float": "vec4", "double": "dvec4", "bool": "bvec4"}
_FUNCTIONS = ("load", "store", "load_quad", "store_quad", "decode", "encode", "round")


def glsl_type(dtype: DType) -> str:
    return _REPRESENTATIONS[dtype.name].type


def bits_type(dtype: DType) -> str:
    return {8: "uint64_t", 16: "u64vec2"}.get(dtype.itemsize, "uint")


def functions(dtype: DType) -> str:
    """GLSL that defines `load_float32` and its siblings for this dtype."""
    held = _REPRESENTATIONS[dtype.name]
    name, type_, bits, size = dtype.name, held.type, bits_type(dtype), dtype.itemsize
    address = f"address_of(base, index, {size})"
    decoded = ", ".join(f"decode_{name}(bits[{lane}])" for lane in range(4))
    encoded = ", ".join(f"encode_{name}(values[{lane}])" for lane in range(4))
    include = '#include "common/half.glsl"' if kind_of(dtype) == "f" and size == 2 else ""
    return f"""{include}
{type_} decode_{name}({bits} bits) {{ return {held.decode}; }}
{bits} encode_{name}({type_} value) {{ return {held.encode}; }}
{type_} round_{name}({type_} value) {{ return {held.round}; }}
{type_} load_{name}(uint64_t base, Index index) {{
    return decode_{name}(load_bits{size}({address}));
}}
void store_{name}(uint64_t base, Index index, {type_} value) {{
    store_bits{size}({address}, encode_{name}(value));
}}
{type_}[4] load_quad_{name}(uint64_t base, Index index) {{
    {bits} bits[4] = load_quad_bits{size}({address});
    return {type_}[4]({decoded});
}}
void store_quad_{name}(uint64_t base, Index index, {type_} values[4]) {{
    store_quad_bits{size}({address}, {encoded});
}}
"""


def alias(name: str, dtype: DType) -> str:
    """GLSL that lets a shader speak of `dtype` as `name`: T, T_load, T_IS_FLOAT and so on."""
    kind = kind_of(dtype)
    macros = {
        "": glsl_type(dtype),
        "4": _VECTORS.get(glsl_type(dtype), "void"),
        "_REAL": glsl_type(dtypes.real_dtype(dtype)),
        "_BITS": bits_type(dtype),
        "_BYTES": dtype.itemsize,
        "_IS_BOOL": int(kind == "b"),
        "_IS_SIGNED": int(kind == "i"),
        "_IS_FLOAT": int(kind == "f"),
        "_IS_BFLOAT16": int(dtypes.is_bfloat16(dtype)),
        "_IS_COMPLEX": int(kind == "c"),
        **{f"_{function}": f"{function}_{dtype.name}" for function in _FUNCTIONS},
    }
    return "".join(f"#define {name}{suffix} {value}\n" for suffix, value in macros.items())


def literal(value: Any, dtype: DType) -> str:
    """A GLSL expression with exactly this value, infinities included."""
    data = np.array(value, dtype).tobytes()
    suffix = "ul" if dtype.itemsize >= 8 else "u"
    words = [int.from_bytes(data[at : at + 8], "little") for at in range(0, len(data), 8)]
    listed = ", ".join(f"{word:#x}{suffix}" for word in words)
    return f"decode_{dtype.name}({bits_type(dtype)}({listed}))"


def conversion(expression: str, source: DType, target: DType) -> str:
    """GLSL that casts `expression` as NumPy's `astype` does."""
    if source == target:
        return expression
    from_kind, to_kind, type_ = kind_of(source), kind_of(target), glsl_type(target)
    if to_kind == "b":
        return f"is_nonzero({expression})" if from_kind in "fc" else f"bool({expression})"
    if to_kind == "c":
        if from_kind == "c":
            return f"to_other_precision({expression})"
        return f"{type_}({conversion(expression, source, dtypes.real_dtype(target))}, 0)"
    if from_kind == "c":
        return conversion(f"({expression}).x", dtypes.real_dtype(source), target)
    if from_kind == "f" and to_kind in "iu":
        through = {dtypes.uint64: "uint64", dtypes.int64: "int64", dtypes.uint32: "int64"}
        expression = f"to_{through.get(target, 'int32')}({expression})"
    elif glsl_type(source) == "int" and type_ in ("int64_t", "uint64_t"):
        expression = f"widen({expression})"
    elif (source, target) == (dtypes.float64, dtypes.float16):
        expression = f"narrow_to_odd({expression})"
    elif {glsl_type(source), type_} == {"float", "double"} and source != dtypes.float16:
        expression = f"to_other_precision({expression})"
    converted = f"{type_}({expression})"
    return f"round_{target.name}({converted})" if target.itemsize < 4 else converted
