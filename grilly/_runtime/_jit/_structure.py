"""Describes nested arguments without their arrays, and puts other arrays in their places."""

import dataclasses
import types
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from grilly._native import Array
from grilly._runtime._jit._places import Place
from grilly._runtime._jit._values import Author, attributes_of, author_of, slots_of

# A hashable description of a value without its arrays: a tag, and then what the tag needs.
Structure = tuple[Any, ...]

_PLAIN = frozenset({int, bool, str, types.NoneType})


@dataclasses.dataclass(frozen=True)
class _Constant:
    """A value that is passed as it is. Two are the same if their keys are."""

    key: object
    value: Any = dataclasses.field(compare=False)


class Parts:
    """What values are made of. Those of one structure have their parts in the same order."""

    __slots__ = ("arrays", "constants", "objects", "positions")

    def __init__(self) -> None:
        self.arrays: list[Any] = []  # Grilly's and NumPy's
        self.objects: list[Any] = []  # those arrays, their wrappers, and mutable holders
        self.constants: list[Any] = []
        self.positions: dict[int, int] = {}  # in `objects`, by id


def _is_record(value: Any) -> bool:
    fields = getattr(type(value), "__dataclass_fields__", None)
    return fields is not None and attributes_of(value).keys() <= fields.keys()


def _key(value: Any) -> object:
    kind = type(value)
    if isinstance(value, float | complex | np.inexact):
        # Equality would confuse the two zeros, and never match a NaN.
        return kind, repr(complex(value))
    # A user's objects may be equal and yet differ in what the function reads.
    by_value = isinstance(value, Hashable) and author_of(kind.__module__) is not Author.USER
    return (kind, value) if by_value else id(value)


def _places(holder: Any) -> list[Place]:
    keys = (
        holder
        if isinstance(holder, dict)
        else range(len(holder))
        if isinstance(holder, list)
        else ()
    )
    slots = slots_of(type(holder))
    return [Place(holder, key, "") for key in keys] + [
        Place(holder, name, "", is_item=False) if name in slots else Place(vars(holder), name, "")
        for name in attributes_of(holder)
    ]


def flatten(value: Any, parts: Parts) -> Structure:
    """Describes `value`, and adds it to `parts`.

    Another library's wrapper takes part through `__grilly_unwrap__()`, which gives its array and a
    function that wraps one.
    """
    kind: Any = type(value)
    if kind in _PLAIN:
        return "constant", kind, value
    if issubclass(kind, tuple):
        return "tuple", kind, tuple([flatten(item, parts) for item in value])
    if id(value) in parts.positions:
        return "again", parts.positions[id(value)]
    is_array = kind is Array or kind is np.ndarray or kind is np.memmap
    unwrap = None if is_array else getattr(kind, "__grilly_unwrap__", None)
    if not (is_array or unwrap or issubclass(kind, (list, dict)) or _is_record(value)):
        parts.constants.append(value)
        return "constant", _Constant(_key(value), value)
    parts.positions[id(value)] = len(parts.objects)
    parts.objects.append(value)
    if is_array:
        parts.arrays.append(value)
        where = (value.device, value._is_scalar) if kind is Array else None
        return "array", value.shape, value.dtype, where
    if unwrap:
        array, wrap = unwrap(value)
        return "wrapper", wrap, flatten(array, parts)
    if kind is list:
        keys, items = None, value
    elif kind is dict:
        keys, items = tuple(value), value.values()
    else:
        places = _places(value)
        keys, items = tuple([it.key for it in places]), [it.read() for it in places]
    return "holder", kind, keys, tuple([flatten(item, parts) for item in items])


class Substitution:
    """Gives values other arrays for a while. Lists, dicts and records stay the same objects."""

    def __init__(self, arrays: list[Array]) -> None:
        self.objects: list[Any] = []  # for each of `Parts.objects`, what stands for it
        self._arrays: Iterator[Array] = iter(arrays)
        self._swaps: list[tuple[Place, Any, Any]] = []

    def of(self, value: Any, structure: Structure) -> Any:
        match structure:
            case ("tuple", kind, items):
                made = [self.of(*pair) for pair in zip(value, items, strict=True)]
                changed = any(new is not old for new, old in zip(made, value, strict=True))
                return tuple.__new__(kind, made) if changed else value
            case ("again", position):
                return self.objects[position]
            case ("array", *_):
                self.objects.append(next(self._arrays))
                return self.objects[-1]
            case ("wrapper", wrap, array):
                position = len(self.objects)
                self.objects.append(None)
                self.objects[position] = wrap(self.of(None, array))
                return self.objects[position]
            case ("holder", _, _, items):
                self.objects.append(value)
                for place, item in zip(_places(value), items, strict=True):
                    self.at(place, item)
        return value

    def at(self, place: Place, structure: Structure) -> Any:
        original = place.read()
        substitute = self.of(original, structure)
        if substitute is not original:
            place.write(substitute)
            self._swaps.append((place, original, substitute))
        return substitute

    def undo(self) -> None:
        """Leaves alone what has been assigned since."""
        for place, original, substitute in self._swaps:
            if place.read() is substitute:
                place.write(original)
