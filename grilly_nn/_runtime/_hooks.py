"""Handles that take hooks off again."""

import itertools
from collections.abc import Callable
from typing import Any, Self, TypeAlias

Hooks: TypeAlias = dict[int, Any]

_keys = itertools.count()


class RemovableHandle:
    """`remove()`, or the end of a `with` block, takes the hook off."""

    def __init__(self, hooks: Hooks, hook: Any, prepend: bool = False) -> None:
        self._hooks = hooks
        self.id = next(_keys)
        # A module that was unpickled brings hooks with the keys of another process.
        while self.id in hooks:
            self.id = next(_keys)
        earlier = list(hooks) if prepend else []
        hooks[self.id] = hook
        for key in earlier:
            hooks[key] = hooks.pop(key)

    def remove(self) -> None:
        self._hooks.pop(self.id, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.remove()


def checked(hook: Callable[..., Any]) -> Callable[..., Any]:
    if not callable(hook):
        raise TypeError(f"a hook must be callable, not {type(hook).__name__}")
    return hook
