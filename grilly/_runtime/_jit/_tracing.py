"""Tells a `Watch` of the code that a call runs, just before each piece of it starts."""

import contextlib
import gc
import io
import sys
from collections.abc import Iterator
from types import FrameType, ModuleType
from typing import Any

from grilly._runtime._jit._names import ANY_NAME, Scope, Use, names_in, strings_in
from grilly._runtime._jit._values import Author, author_of
from grilly._runtime._jit._watch import Watch
from grilly._runtime._recording import Notes, current_notes

# Modules in C that deal with the world outside the program, and such functions of others.
_OUTSIDE_MODULES = frozenset({"time", "posix", "nt", "io", "_io", "_socket", "select", "_signal"})
_OUTSIDE_FUNCTIONS = frozenset({"print", "input", "now", "utcnow", "today", "start_new_thread"})
_OUTSIDE_FUNCTIONS |= {"start_joinable_thread"}
# Importing a module and showing a warning.
_DONE_ONCE = frozenset({"_find_and_load", "_showwarnmsg"})
# These read attributes whose names they are not given.
_COPYING_MODULES = frozenset({"copy", "copyreg", "dataclasses", "string"})


def _author(frame: FrameType) -> Author:
    return author_of(frame.f_globals.get("__name__"))


def _on_behalf_of(frame: FrameType) -> Author:
    """The author of the nearest frame that is not Python's own."""
    while (author := _author(frame)) is Author.PYTHON and frame.f_back is not None:
        frame = frame.f_back
    return author


def _libraries(frame: FrameType) -> frozenset[str]:
    """The globals that the code names and that are modules of Grilly's."""
    found = ((name, frame.f_globals.get(name)) for name in frame.f_code.co_names)
    modules = ((name, author_of(it.__name__)) for name, it in found if type(it) is ModuleType)
    return frozenset(name for name, author in modules if author in (Author.CORE, Author.LIBRARY))


class _Tracer:
    def __init__(self, watch: Watch, notes: Notes | None) -> None:
        self._watch, self._notes = watch, notes
        self._seen: dict[tuple[int, int], object] = {}
        self._skipped: FrameType | None = None

    def __call__(self, frame: FrameType, event: str, argument: Any) -> None:
        if self._skipped is not None:
            if event == "return" and frame is self._skipped:
                self._skipped = None
        elif event == "call":
            key = id(frame.f_code), id(frame.f_globals)
            if key not in self._seen and current_notes() is self._notes and self._enter(frame):
                self._seen[key] = frame.f_code
        elif (
            event == "c_call"
            and _on_behalf_of(frame) is Author.USER
            and current_notes() is self._notes
            and self._cannot_be_repeated(argument)
        ):
            self._watch.object_to(f"it calls `{argument.__qualname__}`")

    def _enter(self, frame: FrameType) -> bool:
        """Returns whether another call of the same code would tell nothing new."""
        author, module = _author(frame), frame.f_globals.get("__name__")
        if frame.f_code.co_name in _DONE_ONCE:
            self._skipped = frame
            return False
        if author is Author.PYTHON:
            if _on_behalf_of(frame) is not Author.USER:
                return False
            if module in _COPYING_MODULES:
                self._watch.use(Author.USER, Scope.ATTRIBUTE, ANY_NAME, Use.READ)
        if author is Author.USER:
            self._watch.add_globals(frame.f_globals)
        if author is not Author.CORE:
            for (scope, name), use in names_in(frame.f_code, _libraries(frame)).items():
                self._note(frame, author, scope, name, use)
        if author is Author.LIBRARY:
            constants = *frame.f_code.co_consts, *map(frame.f_globals.get, frame.f_code.co_names)
            for name in strings_in(constants):
                self._watch.use(author, Scope.ATTRIBUTE, name, Use.READ)
        return True

    def _note(self, frame: FrameType, author: Author, scope: Scope, name: str, use: Use) -> None:
        if author is not Author.USER and (
            name == ANY_NAME or scope in (Scope.GLOBAL, Scope.IMPORT)
        ):
            return
        if scope is Scope.IMPORT:
            for module in (
                name,
                name.partition(".")[0],
                f"{frame.f_globals.get('__package__')}.{name}",
            ):
                self._watch.visit(sys.modules.get(module.rstrip(".")), name)
        elif scope is Scope.GLOBAL:
            self._watch.use_global(frame.f_globals, name, use)
        else:
            self._watch.use(author, scope, name, use)

    def _cannot_be_repeated(self, function: Any) -> bool:
        """Of a function in C, whose work cannot be seen."""
        owner = getattr(function, "__self__", None)
        if function.__name__ in _OUTSIDE_FUNCTIONS:
            return True
        if owner is None or isinstance(owner, ModuleType):
            module = function.__module__
            is_foreign = module is not None and author_of(module) is Author.USER
            return is_foreign or (module in _OUTSIDE_MODULES and function.__name__ != "fspath")
        return isinstance(owner, io.IOBase) or self._watch.is_opaque(owner)


@contextlib.contextmanager
def tracing(watch: Watch) -> Iterator[None]:
    """It leaves out other threads, imports, warnings, and what is `unrecorded`."""
    profiler: Any = sys.getprofile()
    # A collection runs finalizers and callbacks, which would pass for the function's own code.
    collects = gc.isenabled()
    gc.disable()
    sys.setprofile(_Tracer(watch, current_notes()))
    try:
        yield
    finally:
        if profiler is None or callable(profiler):
            sys.setprofile(profiler)
        else:
            profiler.enable()  # cProfile's, in Python 3.11
        if collects:
            gc.enable()
