"""Lets a hook put work off until backward has ended."""

import threading
from collections.abc import Callable


class _Thread(threading.local):
    waiting: dict[Callable[[], object], None] | None = None  # None outside backward


_thread = _Thread()


def after_backward(callback: Callable[[], object]) -> None:
    """Has `callback` called once, when the outermost `backward` under way has succeeded."""
    assert _thread.waiting is not None
    _thread.waiting[callback] = None


class calling_back:
    """Surrounds a run. One that `collects` changes no `grad` attribute, and calls nothing."""

    __slots__ = ("collects", "outer")

    def __init__(self, collects: bool) -> None:
        self.collects = collects

    def __enter__(self) -> None:
        self.outer = _thread.waiting
        if self.outer is None or self.collects:
            _thread.waiting = {}

    def __exit__(self, error_type: object, *error: object) -> None:
        waiting, _thread.waiting = _thread.waiting, self.outer
        if waiting and error_type is None and self.outer is None and not self.collects:
            for callback in waiting:
                callback()
