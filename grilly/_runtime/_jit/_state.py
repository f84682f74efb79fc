"""What a watched call needs of Python's state, its guard, and what it does to it, its effects."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from grilly import _native
from grilly._runtime._jit._blueprint import Blueprint, Builder, Delivery, Filler
from grilly._runtime._jit._names import Use
from grilly._runtime._jit._places import ABSENT, Check, Place, Test, contents_check
from grilly._runtime._jit._values import attributes_of, contents_of
from grilly._runtime._jit._watch import Container, Watch, item_name

Effect = Callable[[Delivery], None]


@dataclasses.dataclass
class Guard:
    checks: tuple[Check, ...]
    places: list[Place]  # of each check; for some only the name tells anything

    def holds(self) -> bool:
        return _native.all_hold(self.checks, ABSENT)

    def failures(self) -> Iterator[tuple[Check, Place]]:
        """Of a container whose keys are the same, each item that differs."""
        for check, place in zip(self.checks, self.places, strict=True):
            if not check.holds():
                yield from list(_changed_items(check, place.name)) or [(check, place)]


def _items(container: Any, contents: Sequence[Any]) -> list[tuple[Any, Any]]:
    if isinstance(container, dict):
        return list(zip(contents[::2], contents[1::2], strict=True))
    return list(enumerate(contents))


def _changed_items(check: Check, name: str) -> Iterator[tuple[Check, Place]]:
    if check.test is Test.CONTENTS and len(contents_of(check.holder)) == len(check.expected):
        for key, expected in _items(check.holder, check.expected):
            place = Place(check.holder, key, item_name(name, key))
            if expected is not ABSENT and not place.check(expected).holds():
                yield place.check(expected), place


def _assign(place: Place, value: Builder, delivery: Delivery) -> None:
    place.write(value(delivery))


def _extend(target: list[Any], items: list[Builder], delivery: Delivery) -> None:
    if delivery.originals:
        del target[-len(items) :]
    target.extend([item(delivery) for item in items])


def _refill_given(position: int, fill: Filler, gone: set[str], delivery: Delivery) -> None:
    fill(delivery.given[position], delivery)
    for name in gone & attributes_of(delivery.given[position]).keys():
        object.__delattr__(delivery.given[position], name)


def snapshot(holder: Any) -> tuple[Any, ...]:
    contents = contents_of(holder) if isinstance(holder, list | dict) else ()
    return contents, tuple(attributes_of(holder).items())


class Changes:
    """Compares the state after a call with what the `Watch` found."""

    def __init__(self, watch: Watch, blueprint: Blueprint) -> None:
        self.effects: list[Effect] = []
        self._watch, self._blueprint = watch, blueprint
        self._needs: list[tuple[Check, Place]] = []
        for variable in watch.variables.values():
            if variable.use and variable.place.identity not in watch.fed:
                is_kept = self.assignment(variable.place, variable.before)
                if not is_kept and Use.STORE not in variable.use:
                    watch.object_to(f"`{variable.place.name}` changes while it runs")
                # An assignment of the value that was there leaves no trace, so that is needed too.
                if is_kept or variable.use != Use.STORE:
                    self._needs.append((variable.place.check(variable.before), variable.place))
        for container in watch.containers.values():
            self._container(container)
        for check, name in watch.checks:
            if check.holds():
                self._need(check, name)
            else:
                watch.object_to(f"it changes `{name}` on the host")
        for check, name in watch.sizes:
            self._need(check, name)

    def guard(self) -> Guard:
        return Guard(tuple(check for check, _ in self._needs), [it for _, it in self._needs])

    def assignment(self, place: Place, before: Any) -> bool:
        """Returns whether the place holds what it held."""
        if is_kept := place.check(before).holds():
            return is_kept
        value = self._blueprint.builder(place.read(), f"`{place.name}`")
        self.effects.append(functools.partial(_assign, place, value))
        return False

    def argument(self, position: int, holder: Any, before: tuple[Any, ...]) -> None:
        if not Check(Test.CALL, holder, snapshot, before).holds():
            fill = self._blueprint.filler(holder, "an argument")
            gone = dict(before[1]).keys() - attributes_of(holder).keys()
            self.effects.append(functools.partial(_refill_given, position, fill, gone))

    def _need(self, check: Check, name: str) -> None:
        self._needs.append((check, Place(None, None, name)))

    def _container(self, container: Container) -> None:
        value, name, before = container.value, f"`{container.name}`", container.before
        if not container.is_read:
            if items := [self._blueprint.builder(item, name) for item in value[len(before) :]]:
                self.effects.append(functools.partial(_extend, value, items))
            return
        if not contents_check(value, before).holds():
            self.effects.append(functools.partial(self._blueprint.filler(value, name), value))
        expected, step = list(before), 1 + isinstance(value, dict)
        if any(holder == id(value) for holder, _ in self._watch.fed):
            for at, (key, _) in enumerate(_items(value, before)):
                if (id(value), key) in self._watch.fed:
                    expected[at * step + step - 1] = ABSENT
        self._need(contents_check(value, tuple(expected)), container.name)
