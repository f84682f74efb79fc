"""Makes anew, for each replay, the objects that the recorded call returned or stored."""

import types
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._runtime._device import Device
from grilly._runtime._jit._values import (
    CONTAINERS,
    attributes_of,
    contents_of,
    emptied,
    has_hidden_state,
    is_immutable,
    set_attributes,
    set_contents,
)
from grilly._runtime._jit._watch import Watch


def copy_of(x: Array) -> Array:
    copy = _native.convert(x, x.dtype)
    return _native.as_scalar(copy) if x._is_scalar else copy


class Delivery:
    """The objects of one call: those that it was given, and those made for it so far."""

    __slots__ = ("given", "is_last", "made", "originals")

    def __init__(
        self, given: Sequence[Any], originals: Sequence[Any] = (), is_last: bool = False
    ) -> None:
        self.given = given
        # The recorded call keeps its own objects, which others may hold already. If no replay
        # will overwrite its arrays, it keeps those too.
        self.originals, self.is_last = originals, is_last
        self.made: dict[int, Any] = {}


Builder = Callable[[Delivery], Any]
Filler = Callable[[Any, Delivery], None]


def _is_constant(value: Any) -> bool:
    if type(value) is types.FunctionType:
        return not (value.__closure__ or value.__defaults__ or value.__kwdefaults__)
    return is_immutable(type(value)) or isinstance(value, type | types.ModuleType | slice | Device)


class Blueprint:
    def __init__(self, watch: Watch, given: Sequence[Any], is_own: Callable[[Array], bool]) -> None:
        """`is_own` tells whether a replay overwrites an array."""
        self.originals: list[Any] = []
        self._watch, self._is_own = watch, is_own
        self._given = {id(value): position for position, value in enumerate(given)}
        self._builders: dict[int, Builder] = {}

    def builder(self, value: Any, name: str, copies: bool = False) -> Builder:
        """With `copies` every array comes back as a new one, and not only those that are."""
        key, watch = id(value), self._watch
        if key in self._builders:
            return self._builders[key]
        is_array = type(value) is Array or hasattr(type(value), "__grilly_unwrap__")
        if not (copies and is_array):
            if (position := self._given.get(key)) is not None:
                return lambda delivery: delivery.given[position]
            if key in watch.known or key in watch.containers or self._is_older(value):
                return lambda delivery: value
        number = len(self.originals)
        self.originals.append(value)

        def build(delivery: Delivery) -> Any:
            if number not in delivery.made:
                delivery.made[number] = make(delivery)
            return delivery.made[number]

        self._builders[key] = build
        make = self._maker(value, number, name, copies)
        return build

    def filler(self, value: Any, name: str, copies: bool = False) -> Filler:
        """Gives an object the contents and the attributes that `value` has."""
        contents = contents_of(value) if isinstance(value, CONTAINERS) else None
        items = [self.builder(item, name, copies) for item in contents or ()]
        has_contents = contents is not None
        attributes = {
            key: self.builder(it, name, copies) for key, it in attributes_of(value).items()
        }

        def fill(target: Any, delivery: Delivery) -> None:
            if has_contents:
                set_contents(target, [item(delivery) for item in items])
            if attributes:
                set_attributes(target, [(key, it(delivery)) for key, it in attributes.items()])

        return fill

    def _is_older(self, value: Any) -> bool:
        """Whether it is the same in every call, as a view of an array that was there is."""
        if type(value) is Array and value.device.kind != "host":
            return not self._is_own(value)
        if type(value) is Array or isinstance(value, np.ndarray):
            return id(value._owner if type(value) is Array else value.base) in self._watch.known
        return _is_constant(value)

    def _maker(self, value: Any, number: int, name: str, copies: bool) -> Builder:
        kind: Any = type(value)
        if kind is Array:
            is_own = self._is_own(value)
            return lambda delivery: value if is_own and delivery.is_last else copy_of(value)
        if isinstance(value, np.ndarray) and value.dtype != object:
            return lambda delivery: value if delivery.is_last else value.copy("K")
        if hasattr(kind, "__grilly_unwrap__"):
            return self._wrapper_maker(value, number, name, copies)
        if has_hidden_state(kind):
            self._watch.object_to(f"{name} holds a {kind.__name__}, which cannot be made anew")
            return lambda delivery: value
        if issubclass(kind, tuple):
            items = [self.builder(item, name, copies) for item in value]
            return lambda delivery: tuple.__new__(kind, [item(delivery) for item in items])
        empty, fill = emptied(value), self.filler(value, name, copies)

        def make(delivery: Delivery) -> Any:
            # It is entered before it is filled, since it may hold itself.
            made = delivery.originals[number] if delivery.originals else empty()
            delivery.made[number] = made
            fill(made, delivery)
            return made

        return make

    def _wrapper_maker(self, value: Any, number: int, name: str, copies: bool) -> Builder:
        array, wrap = value.__grilly_unwrap__()
        inner = self.builder(array, name, copies)
        if not copies and type(wrap(array)) is not type(value):
            self._watch.object_to(f"{name} is given a new {type(value).__name__}")

        def make(delivery: Delivery) -> Any:
            made = inner(delivery)
            return delivery.originals[number] if delivery.is_last and made is array else wrap(made)

        return make
