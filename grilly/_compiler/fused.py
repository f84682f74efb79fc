"""Writes the GLSL of a fused program, as the functions that its kernel calls.

| The kernel | Calls |
|---|---|
| is the elementwise one | `locate`, and `run_element` or `run_quad` |
| reads a source | `fetch` and `fetch_quad`, which give its elements by their position in C order |
| reduces | what `folds.py` writes |
| is a product | `finish_quad`, with its results and their position |
"""

from grilly._compiler import sources
from grilly._compiler.evaluation import (
    LANES,
    Evaluation,
    Spot,
    function,
    spots_from_position,
    store_one,
    store_quad,
)
from grilly._compiler.folds import Folds
from grilly._compiler.glsl_types import glsl_type
from grilly._compiler.loops import OPERAND_NAMES, Loop
from grilly._compiler.program import Program
from grilly._runtime._dtypes import DType

_LIGHT_COST = 6


class FusedCode:
    def __init__(self, program: Program, fetched: DType | None) -> None:
        self._program = program
        loops = program.loops
        self.dtypes = {value.dtype for value in program.values}
        self.dtypes.update([store.dtype for store in program.stores])
        self.dtypes.update(*((*loop.inputs, loop.output) for loop in loops))
        self.includes = "".join(
            [
                f"#define FUSED_{program.role.upper()}\n",
                f"#define FUSED_TILED {program.tiled}\n#define FUSED_LANES {program.lanes}\n",
                '#include "common/picks.glsl"\n' if program.checks else "",
                *(sources.math_includes(it.glsl, map(glsl_type, it.inputs)) for it in loops),
            ]
        )
        self.definitions = "".join(dict.fromkeys(loop.definitions for loop in loops))
        self.fields = " ".join(f"{field};" for field in program.fields())
        if program.role == "fetched":
            entries = self._fetch(
                program.values[program.result].dtype if fetched is None else fetched
            )
        elif program.role == "folds":
            entries = Folds(program).text()
        else:
            entries = self._store()
        self.functions = "".join(
            [
                f"const bool FUSED_CONSECUTIVE = bool({program.consecutive});\n",
                f"const bool FUSED_IS_LIGHT = bool({int(self._is_light())});\n",
                *map(self._operation, loops),
                self._faults(),
                self._locate(),
                entries,
            ]
        )

    def _is_light(self) -> bool:
        """Whether the code for one element is short. What follows from a total is not repeated."""
        program, totals = self._program, self._program.find("total")
        terms = [program.values[at].arguments[0] for at in totals] or [program.result]
        values = [program.values[at] for at in program.behind(terms, totals)]
        cost = sum(it.loop.cost if it.kind == "step" else it.kind == "load" for it in values)
        return cost <= _LIGHT_COST and all(store.is_per_line for store in program.stores)

    def _operation(self, loop: Loop) -> str:
        operands = ", ".join(
            f"{glsl_type(dtype)} {OPERAND_NAMES[at]}" for at, dtype in enumerate(loop.inputs)
        )
        return function(
            f"{glsl_type(loop.output)} operation{self._program.loops.index(loop)}({operands})",
            f"return round_{loop.output.name}({loop.glsl})",
        )

    def _faults(self) -> str:
        """A bad index is reported last, since a store would keep later loads from starting."""
        checks = self._program.checks
        reports = [f"report_misfit(p.fused_fault{check}, misfit{check})" for check in checks]
        declared = "".join(f"Misfit misfit{check} = NO_MISFIT;\n" for check in checks)
        return declared + function("void report_faults()", *reports)

    def _locate(self) -> str:
        """A position's column in the innermost axis, and its coordinate along each other."""
        names = [*(f"along{axis}" for axis in range(self._program.ndim - 1)), "column"]
        lines = [
            f"place.{names[axis]} = split_off(position, p.fused_extent{axis})"
            for axis in range(len(names) - 1, 0, -1)
        ]
        lines.append(f"place.{names[0]} = position")
        body = function("Place locate(Index position)", "Place place", *lines, "return place")
        return f"struct Place {{ Index {', '.join(names)}; }};\n{body}"

    def _fetch(self, dtype: DType) -> str:
        self.dtypes.add(dtype)
        type_ = glsl_type(dtype)
        evaluation = Evaluation(self._program, "evaluate", [(dtype, self._program.result)])
        lines, spots = spots_from_position(self._program)
        one = ["Place place = locate(position)", *evaluation.call_once(), "return out0"]
        quad = [*lines, *evaluation.call_for_quad(spots), "return out0"]
        return (
            evaluation.text
            + function(f"{type_} fetch(Index position)", *one)
            + function(f"{type_}[4] fetch_quad(Index position, int count)", *quad)
        )

    def _store(self) -> str:
        program, stores = self._program, range(len(self._program.stores))
        evaluation = Evaluation(program, "evaluate", [store[:2] for store in program.stores])
        if program.lanes == 1:
            lines = evaluation.call_once()
            lines += [store_one(program, at, f"out{at}") for at in stores]
            return evaluation.text + function("void run_element(Place place)", *lines)
        if program.role == "epilogue":
            type_ = glsl_type(program.values[program.find("product")[0]].dtype)
            signature = f"void finish_quad(Index position, int count, {type_} products[4])"
            lines, spots = spots_from_position(program)
            has_lane = [f"count > {lane}" for lane in LANES]
        else:
            signature = "void run_quad(Place place, Index4 columns)"
            lines, spots = [], [Spot("place", f"columns[{lane}]") for lane in LANES]
            # Without vectors, a lane that repeats the first has the first's value.
            tests = [f"columns[{lane}] != columns[0]" for lane in LANES[1:]]
            has_lane = ["true", *(tests if program.consecutive else ["true"] * len(tests))]
        lines += evaluation.call_for_quad(spots)
        lines += [store_quad(program, at, f"out{at}", spots, has_lane) for at in stores]
        return evaluation.text + function(signature, *lines)
