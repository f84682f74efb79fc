"""The recording that is under way in this thread, and what other code can tell it."""

import contextlib
import threading
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import NoReturn

from grilly import _native
from grilly._runtime._warnings import user_frame


@dataclass
class Notes:
    """What a recording depends on, and must do, besides its launches."""

    launches: _native.Recording
    preparations: list[Callable[[], object]] = field(default_factory=list)
    callbacks: list[Callable[[], object]] = field(default_factory=list)
    conditions: dict[Hashable, tuple[Callable[[], object], object]] = field(default_factory=dict)
    objection: str | None = None

    def holds(self) -> bool:
        return all(read() == value for read, value in self.conditions.values())


class _Thread(threading.local):
    notes: Notes | None = None


_thread = _Thread()
settings: dict[str, Callable[[], object]] = {}


@contextlib.contextmanager
def recording(notes: Notes) -> Iterator[None]:
    try:
        notes.launches.resume()
        _thread.notes = notes
        for name, read in settings.items():
            replay_only_while(name, read)
        yield
        notes.launches.pause()
    finally:
        _thread.notes = None
        notes.launches.finish()


def current_notes() -> Notes | None:
    return _thread.notes


def is_recording() -> bool:
    """Whether this thread is inside the call that `grilly.jit` is recording."""
    return _thread.notes is not None


@contextlib.contextmanager
def unrecorded() -> Iterator[None]:
    """Runs a block once, outside the recording. It is for state that is made on first use.

    Arrays made here keep their contents from one replay to the next.
    """
    notes = _thread.notes
    if notes is None:
        yield
        return
    notes.launches.pause()
    _thread.notes = None
    try:
        yield
    finally:
        notes.launches.resume()
        _thread.notes = notes


def on_replay(callback: Callable[[], object]) -> None:
    """Has `callback` called after each later replay, for a change that lives on the host.

    It does nothing unless a recording is under way.
    """
    if _thread.notes is not None:
        _thread.notes.callbacks.append(callback)


def before_replay(callback: Callable[[], object]) -> None:
    """As `on_replay`, but before the launches, so that it can write what they read."""
    if _thread.notes is not None:
        _thread.notes.preparations.append(callback)


def forbid_replays(reason: str) -> None:
    """Says why no replay could stand in for the call that is being recorded, if there is one."""
    if _thread.notes is not None:
        _thread.notes.objection = _thread.notes.objection or reason


def replay_only_while(key: Hashable, read: Callable[[], object]) -> None:
    """Ties the recording under way to a Python value: it is replayed only by calls that start
    with `read()` equal to what it is now. Of the calls with one `key`, the first counts.
    """
    notes = _thread.notes
    if notes is not None and key not in notes.conditions:
        notes.conditions[key] = read, read()


def declare_setting(name: str, read: Callable[[], object]) -> None:
    """Ties every later recording to a setting of a library, as `replay_only_while` ties one."""
    settings[name] = read


def refuse_read(origin: tuple[str, int] | None = None) -> NoReturn:
    if origin is None and (frame := user_frame()[0]):
        origin = frame.f_code.co_filename, frame.f_lineno
    place = f"{origin[0]}, line {origin[1]}" if origin else "the function"
    raise RuntimeError(
        f"jit: {place} needs an array's data on the host during recording, as float(x), `if x`,"
        " printing, the length of a boolean mask's selection and a move to cpu do. Return the"
        " array and read it outside"
    )
