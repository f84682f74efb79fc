"""Where a Python value is kept, and the test that it is still there."""

import enum
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from grilly import _native
from grilly._runtime._jit._values import contents_of

ABSENT: Any = object()


class Test(enum.IntEnum):
    """What `native/python/guards.cpp` compares with a check's expected value."""

    ITEM = 0  # of a dict or a list
    ATTRIBUTE = 1
    SIZE = 2  # of a dict
    CONTENTS = 3  # of a list or a dict; an expected `ABSENT` stands for anything
    CALL = 4  # `key(holder)`


class Check(NamedTuple):
    test: Test
    holder: Any
    key: Any
    expected: Any

    def holds(self) -> bool:
        return _native.all_hold((self,), ABSENT)

    def renewed(self) -> "Check":
        """The same check, expecting what is there now."""
        if self.test in (Test.ITEM, Test.ATTRIBUTE):
            now = Place(self.holder, self.key, "", is_item=self.test is Test.ITEM).read()
        else:
            readers: dict[Test, Any] = {Test.SIZE: len, Test.CONTENTS: contents_of}
            now = readers.get(self.test, self.key)(self.holder)
        return self._replace(expected=now)


def contents_check(container: Any, expected: tuple[Any, ...]) -> Check:
    # An OrderedDict keeps its order apart from its dict.
    if isinstance(container, list | dict) and not isinstance(container, OrderedDict):
        return Check(Test.CONTENTS, container, None, expected)
    return Check(Test.CALL, container, contents_of, expected)


@dataclass(eq=False, slots=True)
class Place:
    """An item of a dict or a list, or else a slot, a closure's cell or a function's defaults."""

    holder: Any
    key: Any
    name: str  # as the user would write it
    owner: type | None = field(default=None, kw_only=True)  # the class whose dict `holder` is
    is_item: bool = field(default=True, kw_only=True)

    @property
    def identity(self) -> tuple[int, Any]:
        return id(self.holder), self.key

    def check(self, expected: Any) -> Check:
        return Check(Test.ITEM if self.is_item else Test.ATTRIBUTE, self.holder, self.key, expected)

    def read(self) -> Any:
        if not self.is_item:
            try:
                return object.__getattribute__(self.holder, self.key)
            except (AttributeError, ValueError):  # the second is an empty cell's
                return ABSENT
        if isinstance(self.holder, dict):
            return dict.get(self.holder, self.key, ABSENT)
        return self.holder[self.key] if self.key < len(self.holder) else ABSENT

    def write(self, value: Any) -> None:
        if value is ABSENT:
            self._delete()
        elif self.owner is not None:
            type.__setattr__(self.owner, self.key, value)
        elif isinstance(self.holder, dict) and self.is_item and self.key in self.holder:
            dict.__setitem__(self.holder, self.key, value)  # a subclass may refuse, or do more
        elif self.is_item:
            self.holder[self.key] = value
        else:
            object.__setattr__(self.holder, self.key, value)

    def _delete(self) -> None:
        # A list that has become shorter is rewritten whole.
        if self.read() is ABSENT or (self.is_item and isinstance(self.holder, list)):
            return
        if self.owner is not None:
            type.__delattr__(self.owner, self.key)
        elif self.is_item:
            del self.holder[self.key]
        else:
            object.__delattr__(self.holder, self.key)
