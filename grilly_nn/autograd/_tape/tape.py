"""Listens to a function, and notes each step that depends on the arrays that are watched."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

import grilly
import grilly.array as xp
from grilly import Location, locate
from grilly_nn._runtime._dtypes import INEXACT, DType
from grilly_nn.autograd._modes import Switch
from grilly_nn.autograd._tape.adjoints import Adjoints, covers_memory
from grilly_nn.autograd._tape.kept import Keeper
from grilly_nn.autograd._tape.steps import Assigned, Computed, Places, Step, Unknown, Updated
from grilly_nn.autograd._tape.table import RULES, Gradient, Rule, full_name
from grilly_nn.autograd._tensor import Array
from grilly_nn.autograd._trees import leaves, mapped

_DEPENDENT = "an array that depends on the differentiated arguments"


def _holds_floats(x: Any) -> bool:
    return type(x) is Array and x.dtype.kind in INEXACT and x.size > 0


def _part_of(dtype: DType) -> Any:
    """Views of one memory have a gradient if they agree on this."""
    return dtype.char.lower() if dtype.kind in INEXACT else None


class Tape:
    """Memory is *dependent* from when it gets a float that was computed from dependent memory."""

    def __init__(self) -> None:
        self.keeper = Keeper()
        self.written: set[int] = set()
        self.is_linear = True  # no rule needs a dependent value
        self._dependent: dict[int, DType] = {}
        self._watched: set[int] = set()  # all that was ever dependent
        self._steps: list[Step] = []

    def watch(self, x: Array) -> Location:
        """Makes `x` dependent. It must be all of a memory that nothing else uses."""
        place = locate(x)
        self._dependent[place.memory] = place.dtype
        self._watched.add(place.memory)
        return place

    def listening(self) -> AbstractContextManager[None]:
        return grilly.observe(self, whole=RULES)

    def place_of(self, x: Any) -> Location | None:
        """Where `x` lies, if it is a dependent array."""
        if type(x) is not Array:
            return None
        place = locate(x)
        dtype = self._dependent.get(place.memory)
        if dtype is None or 0 in place.shape:
            return None
        if place.dtype is not dtype and _part_of(place.dtype) != _part_of(dtype):
            raise RuntimeError(
                f"gradient: {_DEPENDENT} holds {dtype}, and its bits are used as {place.dtype}."
                " Convert it with astype, or hold it constant with grilly_nn.func.detach"
            )
        return place

    def _places_of(self, argument: Any) -> Places | None:
        if not isinstance(argument, tuple | list):
            return self.place_of(argument)
        places = [self.place_of(x) for x in argument]
        return places if any(places) else None

    def _keep(self, value: Any) -> Any:
        if type(value) is not Array:
            return tuple(map(self._keep, value)) if type(value) in (tuple, list) else value
        place = locate(value)
        if place.memory in self._dependent:
            self.is_linear = False
        return self.keeper.keep(value, place)

    def _values(
        self, gradients: Iterable[Gradient], given: dict[str, Any], result: Any
    ) -> dict[str, Any]:
        values = {}
        for gradient in gradients:
            for name in gradient.parameters:
                if name.endswith("_shape") and name not in given:
                    values[name] = mapped(lambda x: x.shape, given[name.removesuffix("_shape")])
                elif name != "into" and name not in values:
                    values[name] = self._keep(result if name == "out" else given.get(name))
        return values

    def _operands(
        self, rule: Rule, given: dict[str, Any], written: str | None = None
    ) -> list[tuple[Gradient, Places]]:
        return [
            (gradient, places)
            for name, gradient in rule.gradients.items()
            if name != written and (places := self._places_of(given[name]))
        ]

    def computed(self, name: str, arguments: tuple[Any, ...], result: Any, /) -> None:
        is_lone = type(result) is Array
        if not any(map(_holds_floats, (result,) if is_lone else result)):
            if is_lone and result.dtype.kind in "iu":
                # Floats that are read as integers could come back as floats.
                for argument in arguments:
                    self._places_of(argument)
            return
        name = full_name(name, arguments)
        if (rule := RULES.get(name)) is None:
            if any(map(self._places_of, arguments)):
                made = [self.watch(x) for x in leaves(result) if _holds_floats(x)]
                self._steps.append(Unknown(name, made))
            return
        given = dict(zip(rule.arguments, arguments, strict=False))
        if operands := self._operands(rule, given):
            results: Places = (
                self.watch(result)
                if is_lone
                else [self.watch(x) if _holds_floats(x) else None for x in result]
            )
            values = self._values([gradient for gradient, _ in operands], given, result)
            self._steps.append(Computed(results, operands, values))

    def writing(self, name: str, arguments: tuple[Any, ...], targets: tuple[Array, ...], /) -> None:
        is_fed = any(map(self._places_of, arguments))
        changed = [x for x in targets if self.place_of(x) or (is_fed and _holds_floats(x))]
        for x in changed:
            self._check_private(x)
        if changed:
            self._note_write(full_name(name, arguments), arguments, changed)
        memories = [locate(x).memory for x in targets]
        self.written.update(memories)
        self.keeper.rescue(memories)

    def _check_private(self, target: Array) -> None:
        place = locate(target)
        if place.shared_address and place.memory not in self._dependent:
            raise RuntimeError(
                f"gradient: {_DEPENDENT} is written to memory that a NumPy array shares, whose"
                " reads and writes would be missed. Write to a copy, as xp.array(data) makes"
            )

    def _note_write(self, name: str, arguments: tuple[Any, ...], targets: list[Array]) -> None:
        if name == "assign":
            source = self.place_of(arguments[1])
            target = self.watch(targets[0])
            self._steps.append(Assigned(target, source))
            if source is None and covers_memory(target):
                del self._dependent[target.memory]
        elif rule := RULES.get(name):
            given = dict(zip(rule.arguments, arguments, strict=False))
            operands, rewind = self._operands(rule, given, "target"), rule.gradients["target"]
            values = self._values([rewind, *(gradient for gradient, _ in operands)], given, None)
            self._steps.append(Updated(self.watch(targets[0]), rewind, operands, values))
        else:
            self._steps.append(Unknown(name, [self.watch(x) for x in targets]))

    def reading(self, array: Array, exposed: bool, /) -> None:
        memory = locate(array).memory
        if memory in self._dependent and array.size:
            raise RuntimeError(
                f"gradient: {_DEPENDENT} is read on the host, where its gradient would be lost."
                " float(x), float32(x), x.item(), math's functions, numpy.asarray(x), a move to"
                " another device and a function that falls back to NumPy all do that. Keep it an"
                " array and use grilly.array, return it with has_aux=True, or hold it constant"
                " with grilly_nn.func.detach(x)"
            )
        if exposed:
            self.keeper.rescue([memory])

    def missed(self, memories: set[int], /) -> None:
        if not memories.isdisjoint(self._watched):
            raise RuntimeError(
                f"gradient: {_DEPENDENT} was used by another thread, whose work is not followed."
                " Compute in the calling thread, or hand over grilly_nn.func.detach(x)"
            )

    def gradients(
        self,
        seeds: Iterable[tuple[Location | None, Array | None]],
        inputs: Sequence[Location],
        *,
        is_last: bool = False,
    ) -> list[Array | None]:
        """New arrays for the watched `inputs`, from the gradients of the results at these places.

        If this pass `is_last`, what the steps have kept is freed on the way.
        """
        adjoints = Adjoints()
        steps = self._steps if is_last else list(self._steps)
        if is_last:
            self.keeper.forget()
        with np.errstate(all="ignore"), Switch(autocast_dtype=None):
            for place, seed in seeds:
                if place is not None and seed is not None:
                    adjoints.add(place, seed)
            while steps:
                steps.pop().run(adjoints)
            found = [adjoints.remove(place) for place in inputs]
            return [None if g is None else xp.array(g, order="C") for g in found]
