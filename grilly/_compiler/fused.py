"""Writes the GLSL of a fused program, which native/graph/program.cpp describes.

The elementwise kernel gets `locate` and `run_quad`. Any other gets `fetch` and `fetch_quad`, which
give the source's elements by their position in C order.
"""

from collections.abc import Sequence
from typing import NamedTuple

from grilly._compiler import sources
from grilly._compiler.glsl_types import conversion, glsl_type
from grilly._compiler.loops import OPERAND_NAMES, Loop
from grilly._runtime._dtypes import DType

Value = tuple[str, int]  # "load", "scalar" or "step", and which one
_LANES = range(4)
_LIGHT_COST = 6


class Program(NamedTuple):
    ndim: int
    consecutive: bool
    loads: Sequence[tuple[DType, str, bool]]  # dtype, reach, whether it reads positions
    scalars: Sequence[DType]
    steps: Sequence[tuple[Loop, Sequence[Value]]]
    stores: Sequence[tuple[DType, Value]]
    result: Value
    tiled: bool = False


def _function(signature: str, *statements: str) -> str:
    return "\n".join([f"{signature} {{", *(f"    {line};" for line in statements), "}\n"])


class FusedCode:
    def __init__(self, program: Program, fetched: DType | None) -> None:
        self._program = program
        self._arrays = [f"load{index}" for index in range(len(program.loads))]
        self._arrays += [f"store{index}" for index in range(len(program.stores))]
        self._loops = list(dict.fromkeys(loop for loop, _ in program.steps))
        self._outputs = program.stores
        if not program.stores:
            result_dtype = self._dtype_of(program.result) if fetched is None else fetched
            self._outputs = [(result_dtype, program.result)]

        self.dtypes = {dtype for dtype, *_ in (*program.loads, *self._outputs)}
        self.dtypes.update(program.scalars, *((*loop.inputs, loop.output) for loop in self._loops))
        self.includes = f"#define FUSED_TILED {int(program.tiled)}\n" + "".join(
            sources.math_includes(loop.glsl, map(glsl_type, loop.inputs)) for loop in self._loops
        )
        self.definitions = "".join(dict.fromkeys(loop.definitions for loop in self._loops))
        self.fields = " ".join(f"{field};" for field in self._fields())
        is_light = len(program.loads) + sum(loop.cost for loop, _ in program.steps) <= _LIGHT_COST
        self.functions = "".join(
            [
                f"const bool FUSED_CONSECUTIVE = {str(program.consecutive).lower()};\n",
                f"const bool FUSED_IS_LIGHT = {str(is_light).lower()};\n",
                *map(self._operation, self._loops),
                self._evaluate(),
                self._locate(),
                self._run_quad() if program.stores else self._fetch() + self._fetch_quad(),
            ]
        )

    def _dtype_of(self, value: Value) -> DType:
        kind, index = value
        if kind == "load":
            return self._program.loads[index][0]
        if kind == "scalar":
            return self._program.scalars[index]
        return self._program.steps[index][0].output

    def _as(self, value: Value, dtype: DType) -> str:
        return conversion(f"{value[0]}{value[1]}", self._dtype_of(value), dtype)

    def _fields(self) -> list[str]:
        """In the order of Program::pack."""
        program = self._program
        fields = [f"uint64_t fused_{array}" for array in self._arrays]
        for index, dtype in enumerate(program.scalars):
            fields.append(f"{'uint' if dtype.itemsize <= 4 else 'uint64_t'} fused_scalar{index}")
            if dtype.itemsize == 16:
                fields.append(f"uint64_t fused_scalar{index}_high")
        fields += ["Index fused_count", "Index fused_row_length"]
        fields += ["Index fused_rows"] if program.tiled else []
        fields += [f"Divisor fused_extent{axis}" for axis in range(1, program.ndim)]
        return fields + [f"Index fused_{array}_strides[{program.ndim}]" for array in self._arrays]

    def _operation(self, loop: Loop) -> str:
        operands = ", ".join(
            f"{glsl_type(dtype)} {OPERAND_NAMES[at]}" for at, dtype in enumerate(loop.inputs)
        )
        return _function(
            f"{glsl_type(loop.output)} operation{self._loops.index(loop)}({operands})",
            f"return round_{loop.output.name}({loop.glsl})",
        )

    def _evaluate(self) -> str:
        """One element of every output, from one element of every load."""
        program = self._program
        arguments = [f"{glsl_type(load[0])} load{at}" for at, load in enumerate(program.loads)]
        arguments += [f"out {glsl_type(out[0])} out{at}" for at, out in enumerate(self._outputs)]
        statements = []
        for index, dtype in enumerate(program.scalars):
            bits = f"p.fused_scalar{index}"
            if dtype.itemsize == 16:
                bits = f"u64vec2({bits}, {bits}_high)"
            statements.append(f"{glsl_type(dtype)} scalar{index} = decode_{dtype.name}({bits})")
        for index, (loop, values) in enumerate(program.steps):
            operands = ", ".join(map(self._as, values, loop.inputs))
            call = f"operation{self._loops.index(loop)}({operands})"
            statements.append(f"{glsl_type(loop.output)} step{index} = {call}")
        for index, (dtype, value) in enumerate(self._outputs):
            statements.append(f"out{index} = {self._as(value, dtype)}")
        return _function(f"void evaluate({', '.join(arguments)})", *statements)

    def _locate(self) -> str:
        """A position's column in the innermost axis, and where its row starts in each array."""
        inner = self._program.ndim - 1
        statements = ["Place place"]
        for axis in range(inner, 0, -1):
            statements.append(f"Index along{axis} = split_off(position, p.fused_extent{axis})")
        statements += ["Index along0 = position", f"place.column = along{inner}"]
        for array in self._arrays:
            terms = [f"along{axis} * p.fused_{array}_strides[{axis}]" for axis in range(inner)]
            statements.append(f"place.{array} = {' + '.join(terms) or '0'}")
        members = " ".join(f"Index {member};" for member in ("column", *self._arrays))
        body = _function("Place locate(Index position)", *statements, "return place")
        return f"struct Place {{ {members} }};\n{body}"

    def _offset(self, array: str, column: str) -> str:
        return f"place.{array} + {column} * p.fused_{array}_strides[{self._program.ndim - 1}]"

    def _load(self, index: int, column: str) -> str:
        dtype, reach, is_positions = self._program.loads[index]
        array = f"load{index}"
        offset = f"place.{array}" if reach == "broadcast" else self._offset(array, column)
        if is_positions:
            return f"int64_t(p.fused_{array}) + int64_t({offset})"
        return f"load_{dtype.name}(p.fused_{array}, {offset})"

    def _compute_quad(self) -> list[str]:
        """From `place` and `columns`, fills `out0[4]` and its siblings. Stores nothing."""
        statements = []
        for index, (dtype, reach, _) in enumerate(self._program.loads):
            type_, array = glsl_type(dtype), f"load{index}"
            if reach == "vector":
                quad = f"load_quad_{dtype.name}(p.fused_{array}, place.{array} + columns[0])"
            elif reach == "broadcast":
                statements.append(f"{type_} only{index} = {self._load(index, '0')}")
                quad = f"{type_}[4]({', '.join([f'only{index}'] * 4)})"
            else:
                lanes = ", ".join(self._load(index, f"columns[{lane}]") for lane in _LANES)
                quad = f"{type_}[4]({lanes})"
            statements.append(f"{type_} {array}[4] = {quad}")
        names = [f"load{index}" for index in range(len(self._program.loads))]
        for index, (dtype, _) in enumerate(self._outputs):
            statements.append(f"{glsl_type(dtype)} out{index}[4]")
            names.append(f"out{index}")
        calls = (", ".join(f"{name}[{lane}]" for name in names) for lane in _LANES)
        return statements + [f"evaluate({call})" for call in calls]

    def _run_quad(self) -> str:
        statements = self._compute_quad()
        for index, (dtype, _) in enumerate(self._program.stores):
            array = f"store{index}"
            singly = [
                f"store_{dtype.name}(p.fused_{array}, {self._offset(array, f'columns[{lane}]')},"
                f" out{index}[{lane}])"
                for lane in _LANES
            ]
            if not self._program.consecutive:
                statements += singly
                continue
            # A vector load's lanes past the row hold its neighbours, so they must not be stored.
            at = f"place.{array} + columns[0]"
            whole = f"store_quad_{dtype.name}(p.fused_{array}, {at}, out{index})"
            tail = " ".join(f"if (columns[{n}] != columns[0]) {singly[n]};" for n in (1, 2))
            statements.append(
                f"if (columns[3] != columns[0]) {whole}; else {{ {singly[0]}; {tail} }}"
            )
        return _function("void run_quad(Place place, Index4 columns)", *statements)

    def _fetch(self) -> str:
        type_ = glsl_type(self._outputs[0][0])
        loads = [self._load(index, "place.column") for index in range(len(self._program.loads))]
        return _function(
            f"{type_} fetch(Index position)",
            "Place place = locate(position)",
            f"{type_} value",
            f"evaluate({', '.join([*loads, 'value'])})",
            "return value",
        )

    def _fetch_quad(self) -> str:
        """Four elements from `position` on. Those from `count` on are unspecified."""
        type_ = glsl_type(self._outputs[0][0])
        signature = f"{type_}[4] fetch_quad(Index position, int count)"
        steps = ["0", *(f"({lane} < count ? {lane} : 0)" for lane in _LANES[1:])]
        if not self._program.consecutive:
            lanes = ", ".join(f"fetch(position + {step})" for step in steps)
            return _function(signature, f"return {type_}[4]({lanes})")
        return _function(
            signature,
            "Place place = locate(position)",
            f"Index4 columns = Index4({', '.join(f'place.column + {step}' for step in steps)})",
            *self._compute_quad(),
            "return out0",
        )
