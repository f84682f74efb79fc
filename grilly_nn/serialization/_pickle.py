"""Reads the data in a pickle. The caller says what each name in it stands for.

Python's unpickler takes memory and time on a file's word, and sets attributes of any object.
"""

import io
import pickletools
from collections import OrderedDict, defaultdict
from typing import Any, Protocol

from grilly_nn.serialization._format import DEEPEST_NESTING
from grilly_nn.serialization._reader import Damaged, Unreadable

_LITERALS = frozenset(
    """INT BININT BININT1 BININT2 LONG LONG1 LONG4 FLOAT BINFLOAT STRING BINSTRING SHORT_BINSTRING
    UNICODE BINUNICODE BINUNICODE8 SHORT_BINUNICODE BINBYTES BINBYTES8 SHORT_BINBYTES
    BYTEARRAY8""".split()  # noqa: SIM905
)
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_EMPTY = {"EMPTY_LIST": list, "EMPTY_DICT": dict, "EMPTY_SET": set}
_LARGEST_KEY_PARTS = 1000


class Meanings(Protocol):
    def named(self, module: str, name: str) -> Any: ...
    def stored(self, key: Any) -> Any: ...
    def called(self, function: Any, arguments: tuple[Any, ...]) -> Any: ...
    def new(self, cls: Any) -> Any: ...
    def fill(self, target: Any, state: Any) -> None: ...


def _is_hashed_by_identity(value: Any) -> bool:
    how: Any = type(value).__hash__
    return how is object.__hash__


class Budget:
    """What a file may have copied or hashed, since a few bytes can name a large value again."""

    def __init__(self, units: int) -> None:
        self._units = units

    def spend(self, units: int) -> None:
        self._units -= units
        if self._units < 0:
            raise Damaged("it asks for more memory or time than its length can account for")

    def key(self, key: Any) -> Any:
        """A key whose hash is quick to find."""
        waiting, parts = [key], 0
        while waiting:
            part, parts = waiting.pop(), parts + 1
            if isinstance(part, tuple | frozenset):
                waiting += part
            elif hasattr(part, "__dict__") and not _is_hashed_by_identity(part):
                raise Damaged(f"a dict or a set in it has a {type(part).__name__} as a key")
            self.spend(1 + (part.bit_length() // 64 if isinstance(part, int) else 0))
            if parts + len(waiting) > _LARGEST_KEY_PARTS:
                raise Damaged(f"a key in it has over {_LARGEST_KEY_PARTS} parts")
        return key


def _of_type(value: Any, *types: type) -> Any:
    if type(value) not in types:
        raise Damaged(f"its pickle has a {type(value).__name__} for a {types[0].__name__}")
    return value


class _Machine:
    def __init__(self, meanings: Meanings, budget: Budget) -> None:
        self._meanings, self._budget = meanings, budget
        self.stack: list[Any] = []
        self._below_marks: list[list[Any]] = []
        self._memo: dict[int, Any] = {}

    def _marked(self) -> list[Any]:
        items, self.stack = self.stack, self._below_marks.pop()
        return items

    def _popped(self, count: int) -> list[Any]:
        return [self.stack.pop() for _ in range(count)][::-1]

    def _add(self, code: str, items: list[Any]) -> None:
        key = self._budget.key
        if code.startswith("APPEND"):
            _of_type(self.stack[-1], list).extend(items)
        elif code == "ADDITEMS":
            _of_type(self.stack[-1], set).update(map(key, items))
        else:
            pairs = zip(map(key, items[::2]), items[1::2], strict=True)
            dict_type = type(_of_type(self.stack[-1], dict, OrderedDict, defaultdict))
            dict_type.update(self.stack[-1], pairs)

    def _made(self, code: str, argument: Any) -> Any:
        match code:
            case "GET" | "BINGET" | "LONG_BINGET":
                return self._memo[argument]
            case "TUPLE":
                return tuple(self._marked())
            case "TUPLE1" | "TUPLE2" | "TUPLE3":
                return tuple(self._popped(int(code[-1])))
            case "FROZENSET":
                return frozenset(map(self._budget.key, self._marked()))
            case "GLOBAL":
                return self._meanings.named(*argument.split(" ", 1))
            case "STACK_GLOBAL":
                return self._meanings.named(*(_of_type(it, str) for it in self._popped(2)))
            case "BINPERSID":
                return self._meanings.stored(self.stack.pop())
            case "REDUCE" | "NEWOBJ":
                function, arguments = self._popped(2)
                if _of_type(arguments, tuple) or code == "REDUCE":
                    return self._meanings.called(function, arguments)
                return self._meanings.new(function)
        raise Unreadable(f"has a pickle with the operation {code}, which could run code")

    def step(self, code: str, argument: Any) -> None:
        if code in _LITERALS or code in _CONSTANTS:
            self.stack.append(_CONSTANTS.get(code, argument))
        elif code in _EMPTY:
            self.stack.append(_EMPTY[code]())
        elif code in ("PUT", "BINPUT", "LONG_BINPUT", "MEMOIZE"):
            self._memo[len(self._memo) if argument is None else argument] = self.stack[-1]
        elif code == "MARK":
            self._below_marks.append(self.stack)
            self.stack = []
        elif code in ("APPEND", "SETITEM"):
            self._add(code, self._popped(1 if code == "APPEND" else 2))
        elif code in ("APPENDS", "SETITEMS", "ADDITEMS"):
            self._add(code, self._marked())
        elif code == "BUILD":
            state = self.stack.pop()
            self._meanings.fill(self.stack[-1], state)
        elif code not in ("PROTO", "FRAME", "STOP"):
            made = self._made(code, argument)
            self.stack.append(made)


def _check_depth(value: Any, room: int, least_room: dict[int, int]) -> None:
    if room < 0:
        raise Damaged(f"its value holds itself, or is over {DEEPEST_NESTING} deep")
    parts = list(getattr(value, "__dict__", {}).values()) if not callable(value) else []
    if isinstance(value, dict):
        parts += [*dict.keys(value), *dict.values(value)]
    elif isinstance(value, list | tuple | set | frozenset):
        parts += value
    for part in parts:
        if type(part) not in (int, float, str) and least_room.get(id(part), room) >= room:
            least_room[id(part)] = room - 1
            _check_depth(part, room - 1, least_room)


def unpickle(stream: io.BytesIO, meanings: Meanings, budget: Budget) -> Any:
    """The value of the pickle at which the stream stands. Leaves the stream after it."""
    machine = _Machine(meanings, budget)
    try:
        for operation, argument, _ in pickletools.genops(stream):
            machine.step(operation.name, argument)
        value = machine.stack.pop()
    except (LookupError, TypeError, ValueError, OverflowError, DeprecationWarning) as error:
        raise Damaged(f"its pickle is truncated or not valid ({error!s:.200})") from None
    _check_depth(value, DEEPEST_NESTING, {})
    return value
