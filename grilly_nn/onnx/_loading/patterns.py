"""Finds the layers that exporters spell out, and gives each the one step that has a kernel.

A pattern is a name for any value, a number for that constant, a list of alternatives, or a tuple of
an operator and the patterns of its inputs. `Operator:tag` also names the step.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from grilly_nn._runtime._dtypes import FLOATING
from grilly_nn.onnx._operators.table import OPERATORS
from grilly_nn.onnx._program import ABSENT, Graph, Step
from grilly_nn.onnx._values import Known

Found = dict[str, Any]
# An operator's name, the names of its inputs, and its attributes; or None after all.
Replacement = tuple[str, str, dict[str, Any]] | None
Constants = Sequence[Known | None]


def _deviation(x: Any) -> Any:
    squares = [("Pow", x, 2), ("Mul", x, x)]
    return "Sqrt", ("Add", ("ReduceMean:spread", squares), "epsilon")


def _scaled_and_shifted(unit: Any) -> list[Any]:
    return [("Add", ("Mul", unit, "scale"), "bias"), ("Mul", unit, "scale"), unit]


def _reduced_axes(step: Step, constants: Constants) -> list[int] | None:
    if not step.attributes["keepdims"]:
        return None
    known = constants[step.inputs[1]] if len(step.inputs) > 1 else None
    axes: list[int] | None = step.attributes.get("axes") if known is None else known.items
    return axes


def _norm(found: Found, constants: Constants) -> Replacement:
    epsilon, axes = constants[found["epsilon"]], _reduced_axes(found["spread"], constants)
    is_centred = "mean" in found
    if epsilon is None or epsilon.shape or not axes:
        return None
    if is_centred and _reduced_axes(found["mean"], constants) != axes:
        return None
    options = {"axes": axes, "epsilon": epsilon.items[0], "centred": is_centred}
    return "grilly.Norm", "x scale bias", options


def _attention(found: Found, constants: Constants) -> Replacement:
    options = {**found["softmax"].attributes, "clears_nan": "check" in found}
    return "grilly.Attention", "query keys value mask factor divisor", options


def _log_softmax(found: Found, constants: Constants) -> Replacement:
    axes, again = (_reduced_axes(found[tag], constants) for tag in ("peak", "total"))
    if axes is None or len(axes) != 1 or axes != again:
        return None
    return "grilly.LogSoftmax", "x", {"axis": axes[0]}


_SHIFTED = "Sub", "x", ("ReduceMax:peak", "x")
_CENTRED = "Sub", "x", ("ReduceMean:mean", "x")
_INVERSE = [("Div", 1, _deviation("x")), ("Reciprocal", _deviation("x"))]
_ERF = "Add", ("Erf", [("Div", "x", math.sqrt(2)), ("Mul", "x", math.sqrt(0.5))]), 1.0
_ATAN = "Atan", ("Div", "y", "x")
_TURNED = "Where", ("Greater", "y", 0), ("Add", _ATAN, math.pi), ("Sub", _ATAN, math.pi)
_PRODUCTS = "MatMul", "query", "keys"
_SCORES = [("Div", _PRODUCTS, "divisor"), ("Mul", _PRODUCTS, "factor"), _PRODUCTS]
_WEIGHTS = "Softmax:softmax", [("Add", _SCORES, "mask"), *_SCORES]
_PATTERNS: list[tuple[Any, Callable[[Found, Constants], Replacement]]] = [
    (
        ("MatMul", [_WEIGHTS, ("Where", ("IsNaN:check", _WEIGHTS), 0, _WEIGHTS)], "value"),
        _attention,
    ),
    (_scaled_and_shifted(("Div", _CENTRED, _deviation(_CENTRED))), _norm),
    (_scaled_and_shifted([("Mul", "x", _INVERSE), ("Div", "x", _deviation("x"))]), _norm),
    (
        [
            ("Mul", ("Mul", "x", _ERF), 0.5),
            ("Mul", ("Mul", "x", 0.5), _ERF),
            ("Mul", ("Mul", _ERF, 0.5), "x"),
        ],
        lambda *_: ("Gelu", "x", {}),
    ),
    (("Sub", _SHIFTED, ("Log", ("ReduceSum:total", ("Exp", _SHIFTED)))), _log_softmax),
    (("Where", ("Less", "x", 0), _TURNED, _ATAN), lambda *_: ("grilly.Angle", "y x", {})),
    (("Add", ("MatMul", "a", "b"), "c"), lambda *_: ("grilly.Linear", "a b c", {})),
]


def _is_number(known: Any, number: float) -> bool:
    """Whether it is that number, or the nearest float of its dtype.

    An `int` stands beside operands that have axes, so a vector of one element will do for it.
    """
    if known is None or known.shape not in ((), (1,) * isinstance(number, int)):
        return False
    rounded = Known.of(number, known.dtype).items if known.dtype.kind in FLOATING else [number]
    return bool(known.items == rounded)


class _Matcher:
    def __init__(self, graph: Graph, constants: Constants) -> None:
        self._constants = constants
        self._makers = {slot: step for step in graph.steps for slot in step.outputs}
        self._readers: dict[int, set[Step | None]] = defaultdict(set)
        for step in graph.steps:
            for slot in step.reads():
                self._readers[slot].add(step)
        for slot in graph.outputs:
            self._readers[slot].add(None)

    def replacement(self, root: Step) -> Step:
        for pattern, replace in _PATTERNS:
            for found in self._matches(pattern, root.outputs[0], {"steps": frozenset()}):
                steps = found["steps"]
                is_closed = all(self._readers[it.outputs[0]] <= steps for it in steps - {root})
                if is_closed and (new := replace(found, self._constants)):
                    inputs = [found.get(name, ABSENT) for name in new[1].split()]
                    return Step(OPERATORS[new[0]][0], inputs, root.outputs, new[2], root.label)
        return root

    def _matches(self, pattern: Any, slot: int, found: Found) -> Iterator[Found]:
        if isinstance(pattern, list):
            for alternative in pattern:
                yield from self._matches(alternative, slot, found)
        elif isinstance(pattern, str):
            if found.get(pattern, slot) == slot:
                yield {**found, pattern: slot}
        elif not isinstance(pattern, tuple):
            if _is_number(self._constants[slot], pattern):
                yield found
        elif step := self._makers.get(slot):
            name, _, tag = pattern[0].partition(":")
            if step.operator.name == name and found.get(tag, step) is step:
                found = {**found, "steps": found["steps"] | {step}, **({tag: step} if tag else {})}
                yield from self._all(pattern[1:], step.inputs, found)
                if name in ("Add", "Mul"):
                    yield from self._all(pattern[1:], step.inputs[::-1], found)

    def _all(self, patterns: Sequence[Any], slots: Sequence[int], found: Found) -> Iterator[Found]:
        if not patterns:
            yield found
            return
        for more in self._matches(patterns[0], slots[0], found):
            yield from self._all(patterns[1:], slots[1:], more)


def fuse(graph: Graph, constants: Constants) -> None:
    """Replaces the last step of each layer. The others are then read by nothing."""
    matcher = _Matcher(graph, constants)
    roots = ("Add", "Div", "MatMul", "Mul", "Sub", "Where")
    graph.steps = [
        matcher.replacement(it) if it.operator.name in roots else it for it in graph.steps
    ]
