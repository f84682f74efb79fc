"""A fused program, as native/graph/program_format.cpp describes it, and its parameters."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from grilly._compiler.loops import Loop
from grilly._runtime._dtypes import DType

# In the order of the native enumerations.
_ROLES = ("elementwise", "fetched", "folds", "epilogue")
_REACHES = ("strided", "vector", "broadcast")
_VARIABLE_KINDS = ("axis", "wrapped_once", "wrapped", "divided", "clamped", "mirrored", "picked")
_VALUE_KINDS = (
    *("load", "scalar", "position", "step", "guard"),
    *("choice", "pick", "checked", "total", "product"),
)
# A pattern gives each variable the step 0, 1, or this: one that is a parameter.
ANY_STEP = 2

_Rows = Sequence[Sequence[Any]]


class Variable(NamedTuple):
    kind: str
    pattern: int  # of its source


class Value(NamedTuple):
    kind: str
    dtype: DType
    loop: Loop
    detail: int  # a pick's variable, or the pattern of an index
    choice: int  # a pick's check, or a load's reach
    arguments: Sequence[int]

    @property
    def reach(self) -> str:
        return _REACHES[self.choice] if self.kind == "load" else ""


class Store(NamedTuple):
    dtype: DType
    value: int
    pattern: int
    is_per_line: bool
    is_vector: bool
    has_mirror: bool


class Program:
    def __init__(
        self, header: _Rows, variables: _Rows, patterns: _Rows, values: _Rows, stores: _Rows
    ) -> None:
        role, self.ndim, self.lanes, self.consecutive, self.tiled, self.result = header[0]
        self.role = _ROLES[role]
        self.variables = [Variable(_VARIABLE_KINDS[kind], pattern) for kind, pattern in variables]
        self.patterns = patterns
        self.values = [
            Value(_VALUE_KINDS[kind], dtype, loop, detail, choice, arguments)
            for kind, dtype, loop, detail, choice, _, *arguments in values
        ]
        self.stores = [Store(*row) for row in stores]
        self.loops = list(dict.fromkeys(value.loop for value in self.values if value.loop))
        self.checks = sorted({self.values[at].choice for at in self.find("pick")})

    def find(self, kind: str) -> list[int]:
        return [at for at, value in enumerate(self.values) if value.kind == kind]

    def behind(self, wanted: Iterable[int], given: Collection[int]) -> set[int]:
        """`wanted` and all that they are computed from, as far back as what is `given`."""
        needed = set(wanted)
        for at in reversed(range(len(self.values))):
            if at in needed and at not in given:
                needed.update(self.values[at].arguments)
        return needed

    def fields(self) -> Iterator[str]:
        """In the order of Program::pack."""
        yield from (f"uint64_t fused_load{at}" for at in self.find("load"))
        yield from (f"uint64_t fused_store{at}" for at in range(len(self.stores)))
        yield from (f"Fault fused_fault{check}" for check in self.checks)
        yield from (
            f"Mirror fused_mirror{at}" for at, it in enumerate(self.stores) if it.has_mirror
        )
        for at, value in enumerate(self.values):
            yield from _fields_of(at, value)
        yield from ("Index fused_count", "Index fused_row_length")
        if self.tiled:
            yield "Index fused_rows"
        yield from (f"Divisor fused_extent{axis}" for axis in range(1, self.ndim))
        for at, (kind, _) in enumerate(self.variables):
            if kind != "picked":
                yield f"Index fused_shift{at}"
                divides = kind in ("wrapped", "divided")
                yield f"{'Divisor' if divides else 'Index'} fused_operand{at}"
        for at, steps in enumerate(self.patterns):
            for variable, step in enumerate(steps):
                if step == ANY_STEP:
                    yield f"Index fused_step{at}_{variable}"


def describe_alone(loop: Loop) -> dict[str, _Rows]:
    """The description of an elementwise program that is this loop of loads, and nothing else."""
    count = len(loop.inputs)
    loads = [(_VALUE_KINDS.index("load"), dtype, None, 0, 0, 0) for dtype in loop.inputs]
    step = (_VALUE_KINDS.index("step"), loop.output, loop, 0, 0, count, *range(count))
    return {
        "header": [(_ROLES.index("elementwise"), 1, 1, 0, 0, count)],
        "variables": [],
        "patterns": [(1,)],
        "values": [*loads, step],
        "stores": [(loop.output, count, 0, False, False, False)],
    }


def _fields_of(at: int, value: Value) -> Iterator[str]:
    if value.kind == "scalar":
        yield f"{'uint' if value.dtype.itemsize <= 4 else 'uint64_t'} fused_scalar{at}"
        if value.dtype.itemsize == 16:
            yield f"uint64_t fused_scalar{at}_high"
    if value.kind in ("position", "guard"):
        yield f"{'Index' if value.kind == 'guard' else 'int64_t'} fused_start{at}"
    if value.kind in ("guard", "pick"):
        yield f"Index fused_bound{at}"
