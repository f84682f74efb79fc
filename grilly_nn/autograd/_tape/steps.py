"""What a tape holds for each thing that it has heard, and how that sends a gradient back."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from grilly import Location
from grilly_nn.autograd._tape.adjoints import Adjoints
from grilly_nn.autograd._tape.kept import Kept
from grilly_nn.autograd._tape.table import Gradient

# Of an argument or a result. A tuple of arrays has a list, with None for those without a gradient.
Places = Location | list[Location | None]


def _restored(value: Any) -> Any:
    if type(value) is Kept:
        return value.array
    return tuple(map(_restored, value)) if type(value) is tuple else value


def _apply(gradient: Gradient, g: Any, values: dict[str, Any], into: Any = None) -> Any:
    named = [into if name == "into" else _restored(values[name]) for name in gradient.parameters]
    return gradient.function(g, *named)


def _send(adjoints: Adjoints, g: Any, step: "Computed | Updated") -> None:
    for gradient, places in step.operands:
        if isinstance(places, list):
            for place, part in zip(places, _apply(gradient, g, step.values), strict=True):
                if place is not None:
                    adjoints.add(place, part)
        elif "into" in gradient.parameters:
            adjoints.add_with(places, g, functools.partial(_apply, gradient, g, step.values))
        else:
            adjoints.add(places, _apply(gradient, g, step.values))


class Computed(NamedTuple):
    results: Places
    operands: Sequence[tuple[Gradient, Places]]
    values: dict[str, Any]

    def run(self, adjoints: Adjoints) -> None:
        if isinstance(self.results, list):
            parts = [place and adjoints.remove(place) for place in self.results]
            if any(part is not None for part in parts):
                _send(adjoints, tuple(parts), self)
        elif (g := adjoints.remove(self.results)) is not None:
            _send(adjoints, g, self)


class Assigned(NamedTuple):
    target: Location
    source: Location | None

    def run(self, adjoints: Adjoints) -> None:
        g = adjoints.remove(self.target)
        if g is not None and self.source is not None:
            adjoints.add(self.source, g)


class Updated(NamedTuple):
    """A primitive has written to some elements of its target."""

    target: Location
    rewind: Gradient
    operands: Sequence[tuple[Gradient, Places]]
    values: dict[str, Any]

    def run(self, adjoints: Adjoints) -> None:
        if not adjoints.reaches(self.target):
            return
        g = adjoints.view(self.target)
        # An operand may lie in the target's memory, so nothing is added before `g` is rewound.
        parts = [(place, _apply(gradient, g, self.values)) for gradient, place in self.operands]
        _apply(self.rewind, g, self.values)
        for place, part in parts:
            assert isinstance(place, Location)
            adjoints.add(place, part)


class Unknown(NamedTuple):
    """A step without a rule. That matters only if a gradient arrives at what it gave."""

    name: str
    results: Sequence[Location]

    def run(self, adjoints: Adjoints) -> None:
        if any(map(adjoints.reaches, self.results)):
            raise NotImplementedError(
                f"gradient: the result depends on `{self.name}`, which has no gradient rule. Write"
                " that step with other functions of grilly.array, or hold its operands constant"
                " with grilly_nn.func.detach"
            )


Step = Computed | Assigned | Updated | Unknown
