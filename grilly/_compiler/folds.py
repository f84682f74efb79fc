"""The GLSL with which shaders/reduce/ computes a program's reductions, and what follows from them.

A kernel walks each line once for every reduction that depends on an earlier one, as the sum of a
softmax does on its maximum, and once more if it then stores whole lines. Reductions that do not
depend on one another share a walk.
"""

from grilly._compiler.evaluation import (
    LANES,
    Evaluation,
    Statements,
    function,
    spots_from_position,
    store_one,
    store_quad,
)
from grilly._compiler.glsl_types import conversion, glsl_type
from grilly._compiler.program import Program

_TERMS = "Accumulator[4] {}Index position, int count, Known known[4])"


class Folds:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._totals = program.find("total")
        # For each value, the walks that must be over before it can be computed.
        self._after: list[int] = []
        # Totals, and what follows from them and from scalars, are computed once for a line.
        self._known: list[int] = []
        steady = set(program.find("scalar"))
        for at, value in enumerate(program.values):
            latest = max([self._after[argument] for argument in value.arguments], default=0)
            self._after.append(latest + (value.kind == "total"))
            if value.kind == "total" or (
                value.kind == "step" and steady.issuperset(value.arguments)
            ):
                steady.add(at)
                self._known += [at] if self._after[at] else []
        self._folding_walks = max([self._after[at] for at in self._totals])
        stored = [self._after[store.value] + 1 for store in program.stores if not store.is_per_line]
        self._walks = max([self._folding_walks, *stored])

    def text(self) -> str:
        walks = range(self._walks)
        choices = [
            f"if (walk == {walk}) return terms{walk}(position, count, known)" for walk in walks
        ]
        choices[-1] = f"return terms{walks[-1]}(position, count, known)"
        return "".join(
            [
                f"const int FOLDING_WALKS = {self._folding_walks};\n",
                f"const int WALKS = {self._walks};\n",
                self._struct("Accumulator", self._totals),
                self._struct("Known", self._known),
                self._nothing(),
                self._join(),
                self._settle(),
                *map(self._terms, walks),
                function(_TERMS.format("fetch_terms(int walk, "), *choices),
                self._write_line(),
            ]
        )

    def _struct(self, name: str, members: list[int]) -> str:
        values = self._program.values
        listed = " ".join(f"{glsl_type(values[at].dtype)} value{at};" for at in members)
        return f"struct {name} {{ {listed} }};\n"

    def _folded_in(self, walk: int) -> list[int]:
        return [at for at in self._totals if self._after[at] == walk + 1]

    def _nothing(self) -> str:
        identities = [self._program.values[at].arguments[1] for at in self._totals]
        body = Statements(self._program, identities, {})
        members = ", ".join(map(body.name, identities))
        return function("Accumulator nothing()", *body.lines, f"return Accumulator({members})")

    def _join(self) -> str:
        lines = []
        for at in self._totals:
            _, dtype, loop, *_ = self._program.values[at]
            operands = ", ".join(
                conversion(f"{side}.value{at}", dtype, wanted)
                for side, wanted in zip("ab", loop.inputs, strict=True)
            )
            joined = f"operation{self._program.loops.index(loop)}({operands})"
            value = conversion(joined, loop.output, dtype)
            lines.append(f"if (walk == {self._after[at] - 1}) a.value{at} = {value}")
        return function(
            "Accumulator join(int walk, Accumulator a, Accumulator b)", *lines, "return a"
        )

    def _settle(self) -> str:
        blocks = []
        for walk in range(self._folding_walks):
            settled = [at for at in self._known if self._after[at] == walk + 1]
            given = {at: f"known.value{at}" for at in self._known if self._after[at] <= walk}
            given |= {at: f"total.value{at}" for at in self._folded_in(walk)}
            body = Statements(self._program, settled, given)
            lines = [*body.lines, *(f"known.value{at} = {body.name(at)}" for at in settled)]
            blocks.append(f"if (walk == {walk}) {{ {'; '.join(lines)}; }}")
        return function("void settle(int walk, Accumulator total, inout Known known)", *blocks)

    def _terms(self, walk: int) -> str:
        """Four terms of each reduction of this walk. It also stores what it is first to know."""
        program, totals = self._program, self._folded_in(walk)
        stores = [
            which
            for which, store in enumerate(program.stores)
            if not store.is_per_line and self._after[store.value] == walk
        ]
        outputs = [(program.values[at].dtype, program.values[at].arguments[0]) for at in totals]
        outputs += [program.stores[which][:2] for which in stores]
        evaluation = Evaluation(program, f"evaluate{walk}", outputs, self._known)
        lines, spots = spots_from_position(program)
        lines += evaluation.call_for_quad(spots)
        for out, which in enumerate(stores, len(totals)):
            has_lane = [f"count > {lane}" for lane in LANES]
            lines.append(store_quad(program, which, f"out{out}", spots, has_lane))
        lines.append(
            "Accumulator terms[4] = Accumulator[4](nothing(), nothing(), nothing(), nothing())"
        )
        for out, at in enumerate(totals):
            lines += [f"terms[{lane}].value{at} = out{out}[{lane}]" for lane in LANES]
        return evaluation.text + function(_TERMS.format(f"terms{walk}("), *lines, "return terms")

    def _write_line(self) -> str:
        """`position` is that of the line's first element."""
        program = self._program
        stores = [which for which, store in enumerate(program.stores) if store.is_per_line]
        outputs = [program.stores[which][:2] for which in stores]
        evaluation = Evaluation(program, "evaluate_line", outputs, self._known)
        lines = ["Place place = locate(position)", *evaluation.call_once()]
        for out, which in enumerate(stores):
            lines.append(store_one(program, which, f"out{out}", "({}) * p.splits.value + split"))
        signature = "void write_line(Index line, Index position, Index split, Known known)"
        return evaluation.text + function(signature, *lines)
