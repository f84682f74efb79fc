"""One recorded call."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._runtime._device import Device
from grilly._runtime._jit._blueprint import Blueprint, Builder, Delivery, copy_of
from grilly._runtime._jit._places import Place
from grilly._runtime._jit._state import Changes, Effect, Guard, snapshot
from grilly._runtime._jit._structure import Parts, Structure, Substitution, flatten
from grilly._runtime._jit._tracing import tracing
from grilly._runtime._jit._watch import Watch
from grilly._runtime._recording import Notes, recording, settings


class Call:
    """The arguments of a call, and the variables that are *fed*, or treated as arguments."""

    __slots__ = ("fed", "function", "named", "parts", "positional", "structure", "variables")

    def __init__(
        self, function: Callable[..., Any], positional: tuple[Any, ...], named: dict[str, Any]
    ) -> None:
        self.function, self.positional, self.named = function, positional, named
        self.parts = Parts()
        self.structure = flatten((positional, named or None), self.parts)
        self.fed: Sequence[Place] = ()
        self.variables: tuple[Structure, ...] = ()

    def feed(self, places: Sequence[Place]) -> None:
        self.fed = places
        self.variables = tuple([flatten(place.read(), self.parts) for place in places])

    def run(self) -> Any:
        return self.function(*self.positional, **self.named)

    def by_name(self) -> dict[str, Any]:
        try:
            parameters = inspect.signature(self.function).parameters.values()
            names = [it.name for it in parameters if it.kind < it.VAR_POSITIONAL]
        except (TypeError, ValueError):
            names = []
        names += [f"args[{at}]" for at in range(len(names), len(self.positional))]
        fed = {place.name: place.read() for place in self.fed}
        return dict(zip(names, self.positional, strict=False)) | self.named | fed

    def named_parts(self) -> Iterator[tuple[str, Parts]]:
        for name, value in self.by_name().items():
            flatten(value, parts := Parts())
            yield name, parts

    def name_of(self, part: Any) -> str:
        return next((name for name, it in self.named_parts() if id(part) in it.positions), "args")

    def roots(self) -> list[tuple[Any, str]]:
        """Where a `Watch` starts."""
        found = [(it, name) for name, parts in self.named_parts() for it in parts.constants]
        kinds = [(type(it), "") for it in self.parts.objects]
        return [*found, *kinds, (self.function, "self")]


def _on_device(data: Any, device: Device) -> Array:
    if type(data) is Array:
        if data.device.kind != "host":
            return data
        data = _native.read_host(data)
    if data.flags.c_contiguous and data.dtype.isnative:
        return _native.snapshot(device._context, np.asarray(data))
    own = data.astype(data.dtype.newbyteorder("="), order="C", subok=False)
    return _native.adopt_host(device._context, own)


class Recorded:
    """It reads its arguments from arrays of its own, since launches hold addresses.

    One that has been *released* keeps only its guard, to tell whether its state ever comes back.
    """

    guard: Guard
    _result: Builder

    def __init__(self, call: Call, device: Device) -> None:
        self.structure, self.variables, self.device = call.structure, call.variables, device
        self.notes: Notes | None = None
        self.objection: str | None = None
        self.is_repeated = False  # its state has come back
        self._inputs: list[Array] = []
        self._written: list[int] = []
        self._effects: list[Effect] = []
        self._pinned: list[tuple[int, Any]] = []  # arguments that it also reaches in another way
        self._watched: frozenset[int] = frozenset()

    def record(self, call: Call) -> Any:
        arguments = [_on_device(x, self.device) for x in call.parts.arrays]
        self._inputs = [copy_of(argument) for argument in arguments]
        notes = self.notes = Notes(_native.Recording(self.device._context))
        roots, own = call.roots(), Substitution(self._inputs)
        watch, before, fed = Watch((), ()), {}, []
        result = None
        try:
            with recording(notes):
                positional, named = own.of((call.positional, call.named or None), call.structure)
                fed = [own.at(*pair) for pair in zip(call.fed, call.variables, strict=True)]
                pairs = enumerate(zip(own.objects, call.parts.objects, strict=True))
                before = {at: snapshot(it) for at, (it, original) in pairs if it is original}
                watch = Watch(own.objects, call.fed)
                for root in roots:
                    watch.visit(*root)
                with tracing(watch):
                    result = call.function(*positional, **named or {})
            if notes.objection:
                watch.object_to(notes.objection)
            for name, read in settings.items():
                if read() != notes.conditions[name][1]:
                    watch.object_to(f"it changes {name}")
        except BaseException:
            watch.object_to("it raises")
            self._conclude(call, arguments, own, watch, (fed, before), None)
            raise
        self._refuse_new_memory(call, own)
        return self._conclude(call, arguments, own, watch, (fed, before), result)

    def _conclude(
        self,
        call: Call,
        arguments: list[Array],
        own: Substitution,
        watch: Watch,
        start: tuple[list[Any], dict[int, Any]],
        result: Any,
    ) -> Any:
        """Finds the guard and the effects, and gives the caller what the call has left."""
        assert self.notes is not None
        launches, inputs = self.notes.launches, self._inputs

        def is_own(x: Array) -> bool:
            return launches.made(x) or any(_native.shares_storage(x, it) for it in inputs)

        watch.finish()
        blueprint = Blueprint(watch, own.objects, is_own)
        changes = Changes(watch, blueprint)
        for place, value in zip(call.fed, start[0], strict=False):
            changes.assignment(place, value)
        for position, before in start[1].items():
            changes.argument(position, own.objects[position], before)
        self._result = blueprint.builder(result, "its result", copies=True)
        own.undo()
        self.guard, self._effects, self.objection = (
            changes.guard(),
            changes.effects,
            watch.objection,
        )
        self._pinned = [(at, it) for at, it in enumerate(own.objects) if id(it) in watch.met]
        self._watched = frozenset(watch.containers)
        self._written = [at for at, x in enumerate(inputs) if launches.touches(x, True)]
        # A call that leaves another state than it found may never be repeated, as with a counter.
        is_last = bool(self.objection) or not (self.is_repeated or self.guard.holds())
        is_last |= not inputs and {it.kind for it in watch.devices} == {"host"}
        if (aliased := self.aliased(arguments)) is not None:
            self._written = []
        result = self._deliver(
            call, arguments, Delivery(call.parts.objects, [*blueprint.originals, None], is_last)
        )
        if aliased is not None:
            raise ValueError(
                f"jit: `{call.name_of(call.parts.arrays[aliased])}` shares memory with another"
                " array that the function uses, and one of the two is written; pass a copy"
            )
        if is_last:
            self.release()
        return result

    def release(self) -> None:
        self.notes, self._inputs, self._effects = None, [], []
        self._result = lambda delivery: None

    def _refuse_new_memory(self, call: Call, own: Substitution) -> None:
        inputs = set(map(id, self._inputs))
        for given, it in zip(call.parts.objects, own.objects, strict=True):
            if (
                hasattr(type(it), "__grilly_unwrap__")
                and id(it.__grilly_unwrap__()[0]) not in inputs
            ):
                own.undo()
                raise RuntimeError(
                    f"jit: the function gives `{call.name_of(given)}` other memory, as assigning"
                    " to `.data` does; write in place, or return the new value"
                )

    def fits(self, call: Call) -> bool:
        """Of a call with the same structure."""
        given = call.parts.objects
        return (
            self.variables == call.variables
            and self.guard.holds()
            and self._watched.isdisjoint(call.parts.positions)
            and (not self._pinned or all(given[at] is it for at, it in self._pinned))
            and (self.notes is None or self.notes.holds())
        )

    def aliased(self, arguments: Sequence[Array]) -> int | None:
        """An argument whose copy would miss writes to its memory under another name."""
        assert self.notes is not None
        for at, argument in enumerate(arguments):
            written = at in self._written
            if self.notes.launches.touches(argument, not written) or (
                written and sum(_native.shares_storage(argument, it) for it in arguments) > 1
            ):
                return at
        return None

    def replay(self, call: Call) -> Any:
        assert self.notes is not None
        arguments = [_on_device(x, self.device) for x in call.parts.arrays]
        if arguments and self.aliased(arguments) is not None:
            return call.run()
        for own, argument in zip(self._inputs, arguments, strict=True):
            own[...] = argument
        for prepare in self.notes.preparations:
            prepare()
        self.notes.launches.replay()
        for callback in self.notes.callbacks:
            callback()
        return self._deliver(call, arguments, Delivery(call.parts.objects))

    def _deliver(self, call: Call, arguments: Sequence[Array], delivery: Delivery) -> Any:
        for at in self._written:
            given, own = call.parts.arrays[at], self._inputs[at]
            given[...] = own if given is arguments[at] else _native.read_host(own)
        for effect in self._effects:
            effect(delivery)
        return self._result(delivery)
