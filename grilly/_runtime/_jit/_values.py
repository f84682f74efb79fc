"""Python's objects as `jit` sees them: whose they are, and what they hold."""

import collections
import contextlib
import datetime
import decimal
import enum
import itertools
import numbers
import operator
import pathlib
import re
import struct
import sys
import threading
import types
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from grilly._native import Array

CONTAINERS = (list, dict, set, collections.deque)
_DICTS = (collections.OrderedDict, collections.defaultdict)
_IMMUTABLE = (
    *(types.NoneType, types.EllipsisType, types.NotImplementedType, types.CodeType),
    *(numbers.Number, decimal.Decimal, str, bytes, range, re.Pattern, pathlib.PurePath, enum.Enum),
    *(datetime.date, datetime.time, datetime.timedelta, datetime.tzinfo),
    *(np.number, np.bool_, np.datetime64, np.dtype, np.ufunc, np.finfo, np.iinfo),
    *(type(threading.Lock()), type(threading.RLock())),
)
_IS_HEAP_TYPE, _IS_IMMUTABLE_TYPE = 1 << 9, 1 << 8


class Author(enum.Enum):
    USER = enum.auto()  # and any other package
    PYTHON = enum.auto()  # the standard library and NumPy, whose globals are only caches
    LIBRARY = enum.auto()  # `grilly_nn`, whose globals the recording is told of
    CORE = enum.auto()  # `grilly`, which tells it of all its state


def author_of(module: object) -> Author:
    """Of the module with this name."""
    package = str(module).partition(".")[0]
    if package in ("grilly", "grilly_nn"):
        return Author.CORE if package == "grilly" else Author.LIBRARY
    is_pythons = package in sys.stdlib_module_names or package == "numpy"
    return Author.PYTHON if is_pythons else Author.USER


def is_immutable(kind: type) -> bool:
    return kind is object or (kind is not Array and issubclass(kind, _IMMUTABLE))


def is_written_in_python(kind: type) -> bool:
    if kind.__flags__ & (_IS_HEAP_TYPE | _IS_IMMUTABLE_TYPE) != _IS_HEAP_TYPE:
        return False
    # Extensions make types with these flags too. A class adds only pointers to its base.
    pointers = len(slots_of(kind)) + 2
    return kind.__basicsize__ <= (
        kind.__base__ or object
    ).__basicsize__ + pointers * struct.calcsize("P")


def has_hidden_state(kind: type) -> bool:
    """Whether a part of its objects is in C, and is neither a container nor attributes."""
    plain = (object, types.SimpleNamespace, tuple, *CONTAINERS, *_DICTS)
    return not all(base in plain or is_written_in_python(base) for base in kind.__mro__)


def is_foreign(kind: type) -> bool:
    """Whether its objects keep state in the compiled code of a package other than NumPy."""
    compiled = (base for base in kind.__mro__ if not is_written_in_python(base))
    return any(author_of(base.__module__) is Author.USER for base in compiled)


def slots_of(kind: type) -> list[str]:
    return [
        name
        for base in kind.__mro__
        if "__slots__" in vars(base)
        for name, member in vars(base).items()
        if type(member) is types.MemberDescriptorType
    ]


def attributes_of(value: Any) -> dict[str, Any]:
    attributes = dict(vars(value)) if type(value).__dictoffset__ else {}
    for name in slots_of(type(value)):
        with contextlib.suppress(AttributeError):
            attributes[name] = object.__getattribute__(value, name)
    return attributes


def set_attributes(value: Any, items: Iterable[tuple[str, Any]]) -> None:
    """Passes by properties and `__setattr__`, whose work is in what `attributes_of` gave."""
    slots = slots_of(type(value))
    for name, item in items:
        if name in slots:
            object.__setattr__(value, name, item)
        else:
            vars(value)[name] = item


def contents_of(container: Any) -> tuple[Any, ...]:
    """The items, or of a dict the keys and values in turn."""
    if isinstance(container, dict):
        return tuple(itertools.chain.from_iterable(container.items()))
    return tuple(container)


def set_contents(container: Any, contents: Sequence[Any]) -> None:
    present = contents_of(container)
    if len(present) == len(contents) and all(map(operator.is_, present, contents)):
        return
    container.clear()
    if isinstance(container, dict):
        for key, value in zip(contents[::2], contents[1::2], strict=True):
            container[key] = value
    elif isinstance(container, set):
        container.update(contents)
    else:
        container.extend(contents)


def emptied(value: Any) -> Callable[[], Any]:
    """Makes objects of the type of `value`, which has no hidden state, with nothing in them."""
    kind: Any = type(value)
    base = next(it for it in kind.__mro__ if not is_written_in_python(it))
    settings: tuple[Any, ...] = ()
    if base is collections.defaultdict:
        settings = (value.default_factory,)
    elif base is collections.deque:
        settings = (), value.maxlen

    def make() -> Any:
        made = base.__new__(kind)
        base.__init__(made, *settings)
        return made

    return make
