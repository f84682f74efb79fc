"""Chooses the order in which `einsum` contracts its operands."""

import functools
import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from grilly.array._products._subscripts import Equation, parse

# Each step takes the operands at these places out of the list, and appends their contraction.
Path: TypeAlias = tuple[tuple[int, ...], ...]

# Up to this many operands, trying every order takes no longer than a few launches.
_MOST_SEARCHED_UNASKED = 4


class Strategy(NamedTuple):
    exhaustive: bool = False
    most_elements: float = math.inf
    path: Path | None = None


class Step(NamedTuple):
    places: tuple[int, ...]
    terms: tuple[str, ...]
    result: str
    products: int
    elements: int


def read_strategy(optimize: Any) -> Strategy:
    if optimize is None or isinstance(optimize, bool):
        return Strategy()
    if isinstance(optimize, str):
        optimize = (optimize, math.inf)
    if isinstance(optimize, list | tuple) and optimize and isinstance(optimize[0], str):
        name, *rest = optimize
        if name == "einsum_path":
            return Strategy(path=tuple(tuple(map(operator.index, places)) for places in rest))
        if name in ("greedy", "optimal") and len(rest) == 1 and isinstance(rest[0], int | float):
            return Strategy(name == "optimal", rest[0])
    raise TypeError(f"einsum: optimize is a bool, 'greedy', 'optimal' or a path, not {optimize!r}")


def _step(equation: Equation, terms: Sequence[str], places: tuple[int, ...]) -> Step:
    taken = tuple([terms[place] for place in places])
    others = [term for place, term in enumerate(terms) if place not in places]
    labels, needed = dict.fromkeys("".join(taken)), equation.output + "".join(others)
    result = "".join(label for label in labels if label in needed) if others else equation.output
    return Step(places, taken, result, _count(equation, "".join(labels)), _count(equation, result))


def _count(equation: Equation, labels: str) -> int:
    """The elements of an array with these axes."""
    return math.prod([equation.extents[label] for label in set(labels)])


def _remaining(terms: Sequence[str], step: Step) -> list[str]:
    return [*(term for place, term in enumerate(terms) if place not in step.places), step.result]


def _candidates(equation: Equation, terms: Sequence[str], most_elements: float) -> list[Step]:
    """The pairs whose results are small enough, or else everything at once."""
    places = range(len(terms))
    pairs = (_step(equation, terms, pair) for pair in itertools.combinations(places, 2))
    fitting = [step for step in pairs if step.elements <= most_elements]
    return fitting or [_step(equation, terms, tuple(places))]


def _greedy(equation: Equation, terms: Sequence[str], most_elements: float) -> Iterator[Step]:
    def rank(step: Step) -> tuple[bool, int, int]:
        is_outer = set(step.terms[0]).isdisjoint(step.terms[-1])
        growth = step.elements - sum(_count(equation, term) for term in step.terms)
        return is_outer, growth, step.products

    while len(terms) > 1:
        yield (step := min(_candidates(equation, terms, most_elements), key=rank))
        terms = _remaining(terms, step)


def _cheapest(equation: Equation, most_elements: float) -> list[Step]:
    best = list(_greedy(equation, equation.inputs, most_elements))

    def extend(terms: Sequence[str], steps: list[Step]) -> None:
        if sum(step.products for step in steps) >= sum(step.products for step in best):
            return
        if len(terms) == 1:
            best[:] = steps
            return
        for step in _candidates(equation, terms, most_elements):
            extend(_remaining(terms, step), [*steps, step])

    extend(equation.inputs, [])
    return best


def _following(equation: Equation, path: Path) -> Iterator[Step]:
    terms: Sequence[str] = equation.inputs
    for places in path:
        if not places or len(set(places) & set(range(len(terms)))) != len(places):
            raise ValueError(
                f"einsum: step {places} of the path does not fit {len(terms)} operands"
            )
        yield (step := _step(equation, terms, places))
        terms = _remaining(terms, step)
    if len(terms) != 1 or not path:
        raise RuntimeError(f"einsum: the path leaves {len(terms)} operands uncontracted")


@functools.lru_cache(maxsize=1024)
def plan(
    subscripts: str, shapes: tuple[tuple[int, ...], ...], strategy: Strategy
) -> tuple[Equation, tuple[Step, ...]]:
    equation = parse(subscripts, shapes)
    if strategy.path is not None or len(shapes) == 1:
        steps = list(_following(equation, ((0,),) if strategy.path is None else strategy.path))
    elif strategy.exhaustive or len(shapes) <= _MOST_SEARCHED_UNASKED:
        steps = _cheapest(equation, strategy.most_elements)
    else:
        steps = list(_greedy(equation, equation.inputs, strategy.most_elements))
    return equation, tuple(steps)
