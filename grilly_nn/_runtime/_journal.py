"""What a call that `grilly.jit` records has read and changed of training's state on the host.

A replay runs no Python, so the journal decides whether the recording still applies, and afterwards
makes the same changes. It holds objects weakly: one that was made during the call drops out.
"""

import operator
import threading
import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from grilly.array import fused
from grilly.array.fused import is_recording

_Value = TypeVar("_Value")
Action = Callable[[], object]


class _Thread(threading.local):
    journal: "weakref.ref[Journal] | None" = None


_thread = _Thread()


class Journal:
    def __init__(self) -> None:
        self._begun = False
        self._known: set[Hashable] = set()
        self._conditions: dict[Hashable, tuple[Callable[[], Any], Callable[[Any], Any], Any]] = {}
        self._assignments: dict[Hashable, tuple[Callable[[], Any], str, Any]] = {}
        self._counters: dict[int, list[int]] = {}
        self._actions: list[Action] = []
        self._changed: dict[int, dict[str, Any]] = {}
        # Run before a replay. They must do no harm if none follows.
        self.preparations: dict[Hashable, Action] = {}
        # Run after a replay.
        self.completions: dict[Hashable, Action] = {}

    def reference(self, owner: Any, key: Hashable) -> Callable[[], Any]:
        """A weak reference. When `owner` dies, all that is kept under `key` goes."""
        weak_self = weakref.ref(self)

        def forget(_: object) -> None:
            if (journal := weak_self()) is not None:
                journal._known.discard(key)
                journal._conditions.pop(key, None)
                journal._assignments.pop(key, None)
                journal.preparations.pop(key, None)
                journal.completions.pop(key, None)

        return weakref.ref(owner, forget)

    def depend(self, owner: Any, what: str | Callable[[Any], Any]) -> None:
        """Replays only while an attribute of `owner`, or a function of it, starts as it is now."""
        key = id(owner), what
        if key not in self._known:
            self._known.add(key)
            read = operator.attrgetter(what) if isinstance(what, str) else what
            self._conditions[key] = self.reference(owner, key), read, read(owner)

    def assign(self, owner: Any, name: str, value: Any) -> None:
        """Sets an attribute after each replay. What the call reads of it from here on is known."""
        key = id(owner), name
        self._known.add(key)
        self._assignments[key] = self.reference(owner, key), name, value

    def wrote(self, counter: list[int]) -> None:
        """Advances a tensor's version counter in each replay."""
        self._counters[id(counter)] = counter

    def repeat(self, action: Action, *changed: dict[str, Any]) -> None:
        """Calls `action` after each replay. All that it does is to assign items of `changed`."""
        self._actions.append(action)
        self._changed |= {id(mapping): mapping for mapping in changed}

    def foresight(self, read: Callable[[], _Value]) -> Callable[[], _Value]:
        """A function that tells, before a replay, what `read()` gives at this point of the call."""
        actions, changed = tuple(self._actions), tuple(self._changed.values())

        def rehearse() -> _Value:
            kept = [dict(mapping) for mapping in changed]
            try:
                for action in actions:
                    action()
                return read()
            finally:
                for mapping, items in zip(changed, kept, strict=True):
                    mapping.clear()
                    mapping.update(items)

        return rehearse if actions else read

    def require(self, read: Callable[[], object]) -> None:
        """Replays only while `read()`, at this point of the call, gives what it gives now."""
        foreseen = self.foresight(read)
        self._conditions[object()] = foreseen, lambda value: (value,), (read(),)

    def _admits_replay(self) -> bool:
        # The recording asks once when it takes this journal, and then before each replay.
        if not self._begun:
            self._begun, _thread.journal = True, weakref.ref(self)
            fused.on_replay(self._replayed)
            return True
        for reference, read, value in tuple(self._conditions.values()):
            if read(reference()) != value:
                return False
        for prepare in tuple(self.preparations.values()):
            prepare()
        return True

    def _replayed(self) -> None:
        for counter in self._counters.values():
            counter[0] += 1
        for reference, name, value in tuple(self._assignments.values()):
            setattr(reference(), name, value)
        for action in (*self._actions, *self.completions.values()):
            action()


def current_journal() -> Journal | None:
    """The journal of the recording that is under way, if one is."""
    if not is_recording():
        return None
    fused.replay_only_while(Journal, Journal()._admits_replay)
    return _thread.journal() if _thread.journal else None
