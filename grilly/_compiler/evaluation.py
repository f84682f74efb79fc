"""The GLSL that computes some of a fused program's values at one place, or at four."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from grilly._compiler.glsl_types import conversion, glsl_type
from grilly._compiler.program import ANY_STEP, Program
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType

LANES = range(4)
# Of a derived variable, from its source `{0}` and its operand `{1}`; see graph/index_map.h.
_DERIVED = {
    "wrapped_once": "{0} >= {1} ? {0} - {1} : {0}",
    "wrapped": "{0} - quotient({0}, {1}) * {1}.value",
    "divided": "quotient({0}, {1})",
    "clamped": "clamp({0}, Index(0), {1})",
    "mirrored": "min({0}, {1} - {0})",
}


def function(signature: str, *statements: str) -> str:
    return "\n".join([f"{signature} {{", *(f"    {line};" for line in statements), "}\n"])


class Spot(NamedTuple):
    """The expressions for an element's `Place` and for its column."""

    place: str = "place"
    column: str = "place.column"


def offset(program: Program, pattern: int, spot: Spot) -> str:
    """The outer axes come first, so that the lanes of a quad share that part."""
    names = [f"{spot.place}.along{axis}" for axis in range(program.ndim - 1)]
    names += [spot.column, *(f"variable{at}" for at in range(len(program.variables)))]
    terms = [
        f"{name} * p.fused_step{pattern}_{variable}" if step == ANY_STEP else name
        for variable, (name, step) in enumerate(zip(names, program.patterns[pattern], strict=True))
        if step
    ]
    return " + ".join(terms) or "Index(0)"


def load(program: Program, at: int, spot: Spot, suffix: str = "") -> str:
    value = program.values[at]
    where = offset(program, value.detail, spot)
    return f"load{suffix}_{value.dtype.name}(p.fused_load{at}, {where})"


class Statements:
    """Defines `value0` and so on for what `wanted` needs. `given` has the expressions of others."""

    def __init__(self, program: Program, wanted: Iterable[int], given: dict[int, str]) -> None:
        self._program = program
        self._given = given
        self._derived: set[int] = set()
        self.lines: list[str] = []
        self.needed = program.behind(wanted, given)
        for at in sorted(self.needed - given.keys()):
            expression = self._expression(at)
            self.lines.append(f"{glsl_type(program.values[at].dtype)} value{at} = {expression}")

    def name(self, at: int, dtype: DType | None = None) -> str:
        own = self._program.values[at].dtype
        return conversion(self._given.get(at, f"value{at}"), own, own if dtype is None else dtype)

    def _offset(self, pattern: int) -> str:
        """Defines the variables that the pattern needs. A pick has defined its own."""
        program = self._program
        for at, step in enumerate(program.patterns[pattern][program.ndim :]):
            kind, source = program.variables[at]
            if step and kind != "picked" and at not in self._derived:
                self._derived.add(at)
                shifted = f"{self._offset(source)} + p.fused_shift{at}"
                derived = _DERIVED[kind].format(f"source{at}", f"p.fused_operand{at}")
                self.lines += [f"Index source{at} = {shifted}", f"Index variable{at} = {derived}"]
        return offset(program, pattern, Spot("place", "column"))

    def _expression(self, at: int) -> str:
        kind, dtype, loop, detail, _, arguments = self._program.values[at]
        if kind == "load":
            return f"load_{dtype.name}(p.fused_load{at}, {self._offset(detail)})"
        if kind == "scalar":
            bits = f"p.fused_scalar{at}"
            both = f"u64vec2({bits}, {bits}_high)"
            return f"decode_{dtype.name}({both if dtype.itemsize == 16 else bits})"
        if kind == "position":
            return f"p.fused_start{at} + int64_t({self._offset(detail)})"
        if kind == "guard":
            return f"is_below({self._offset(detail)} + p.fused_start{at}, p.fused_bound{at})"
        if kind == "step":
            operands = ", ".join(map(self.name, arguments, loop.inputs))
            return f"operation{self._program.loops.index(loop)}({operands})"
        if kind == "choice":
            return "{} ? {} : {}".format(*map(self.name, arguments))
        if kind == "pick":
            index, check = self.name(arguments[0], _dtypes.int64), self._program.values[at].choice
            picked = f"pick({index}, p.fused_bound{at}, misfit{check})"
            self.lines.append(f"Index variable{detail} = {picked}")
            return index
        assert kind == "checked"
        return self.name(arguments[0])


class Evaluation:
    """A function that gives one element of each output, and the code that calls it.

    `known` are the values that it finds in a struct `Known`. A product's value is a parameter.
    """

    def __init__(
        self,
        program: Program,
        name: str,
        outputs: Sequence[tuple[DType, int]],
        known: Collection[int] = (),
    ) -> None:
        self._program, self._name, self._outputs = program, name, outputs
        # Loads that the lanes of a quad share are made before it is called.
        passed = [
            at
            for at, value in enumerate(program.values)
            if value.kind == "product" or value.reach in ("vector", "broadcast")
        ]
        given = {at: f"value{at}" for at in passed} | {at: f"known.value{at}" for at in known}
        body = Statements(program, [at for _, at in outputs], given)
        self._passed = [at for at in passed if at in body.needed]
        self._takes_known = bool(known)
        parameters = ["Place place", "Index column", *(["Known known"] if known else [])]
        parameters += [f"{glsl_type(program.values[at].dtype)} value{at}" for at in self._passed]
        parameters += [f"out {glsl_type(dtype)} out{at}" for at, (dtype, _) in enumerate(outputs)]
        results = [
            f"out{at} = {body.name(value, dtype)}" for at, (dtype, value) in enumerate(outputs)
        ]
        self.text = function(f"void {name}({', '.join(parameters)})", *body.lines, *results)

    def _call(self, spot: Spot, passed: Iterable[str], subscript: str) -> str:
        known = [f"known{subscript}"] if self._takes_known else []
        outputs = [f"out{at}{subscript}" for at in range(len(self._outputs))]
        return f"{self._name}({', '.join([*spot, *known, *passed, *outputs])})"

    def _declare_outputs(self, extent: str) -> list[str]:
        return [
            f"{glsl_type(dtype)} out{at}{extent}" for at, (dtype, _) in enumerate(self._outputs)
        ]

    def call_once(self) -> list[str]:
        """From `place`, fills `out0` and its siblings."""
        passed = [load(self._program, at, Spot()) for at in self._passed]
        return [*self._declare_outputs(""), self._call(Spot(), passed, "")]

    def call_for_quad(self, spots: Sequence[Spot]) -> list[str]:
        """Fills `out0[4]` and its siblings. It stores nothing, so that all loads go first."""
        lines, lanes = [], []
        for at in self._passed:
            value = self._program.values[at]
            type_ = glsl_type(value.dtype)
            if value.kind == "product":
                lanes.append([f"products[{lane}]" for lane in LANES])
            elif value.reach == "vector":
                lines.append(f"{type_} quad{at}[4] = {load(self._program, at, spots[0], '_quad')}")
                lanes.append([f"quad{at}[{lane}]" for lane in LANES])
            elif spots[0].place == spots[1].place:
                lines.append(f"{type_} only{at} = {load(self._program, at, spots[0])}")
                lanes.append([f"only{at}"] * len(LANES))
            else:
                lanes.append([load(self._program, at, spot) for spot in spots])
        calls = [
            self._call(spots[lane], [passed[lane] for passed in lanes], f"[{lane}]")
            for lane in LANES
        ]
        return [*lines, *self._declare_outputs("[4]"), *calls]


def spots_from_position(program: Program) -> tuple[list[str], list[Spot]]:
    """Finds the elements of a quad from `position` on. Those from `count` on repeat the first."""
    steps = ["0", *(f"({lane} < count ? {lane} : 0)" for lane in LANES[1:])]
    if program.consecutive:
        spots = [Spot("place", f"(place.column + {step})") for step in steps]
        return ["Place place = locate(position)"], spots
    lines = [f"Place place{lane} = locate(position + {steps[lane]})" for lane in LANES]
    return lines, [Spot(f"place{lane}", f"place{lane}.column") for lane in LANES]


def store_quad(
    program: Program, which: int, values: str, spots: Sequence[Spot], has_lane: Sequence[str]
) -> str:
    """`has_lane` tells, for each lane, whether it holds an element that is its own."""
    store = program.stores[which]
    targets = [f"p.fused_store{which}, {offset(program, store.pattern, spot)}" for spot in spots]
    singly = " ".join(
        f"if ({has_lane[lane]}) store_{store.dtype.name}({targets[lane]}, {values}[{lane}]);"
        for lane in (LANES[:-1] if store.is_vector else LANES)
    )
    if not store.is_vector:
        return f"{{ {singly} }}" + _mirror(program, which, f"{values}[0]")
    whole = f"store_quad_{store.dtype.name}({targets[0]}, {values})"
    return f"if ({has_lane[-1]}) {whole}; else {{ {singly} }}" + _mirror(
        program, which, f"{values}[0]"
    )


def store_one(program: Program, which: int, value: str, within: str = "{}") -> str:
    store = program.stores[which]
    where = within.format(offset(program, store.pattern, Spot()))
    plain = f"store_{store.dtype.name}(p.fused_store{which}, {where}, {value})"
    return plain + _mirror(program, which, value)


def _mirror(program: Program, which: int, value: str) -> str:
    store, mirror = program.stores[which], f"p.fused_mirror{which}"
    statement = f"; if ({mirror} != 0) store_{store.dtype.name}({mirror}, 0, {value})"
    return statement if store.has_mirror else ""
