"""Tells a library that expects SciPy's matrices from a program that expects ours."""

import dis
from pathlib import Path
from types import FrameType, ModuleType

from grilly._runtime._warnings import is_ours

_INSTALLED = {"site-packages", "dist-packages"}
_ALWAYS_LIBRARIES = {"scipy", "sklearn"}
# These pass a call on, as `numpy.sum(matrix)` and `pytest.raises(error, method)` do.
_GO_BETWEENS = {"numpy", "_pytest"}
_CALLS = {code for name, code in dis.opmap.items() if "CALL" in name}
_READERS = {"getattr", "attrgetter"}

# By file. None is for a go-between.
_verdicts: dict[str, bool | None] = {}


def _package_of(value: object) -> str:
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0]
    is_named = issubclass(type(value), type) or type(value).__name__ == "function"
    return str(value.__module__).partition(".")[0] if is_named else ""


def _judged(frame: FrameType) -> bool | None:
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    if package in _GO_BETWEENS:
        return None
    if package in _ALWAYS_LIBRARIES:
        return True
    folders = Path(frame.f_code.co_filename).parts
    if is_ours(frame) or _INSTALLED.isdisjoint(folders) or "tests" in folders[-2:]:
        return False
    return "grilly" not in map(_package_of, list(frame.f_globals.values()))


def is_library(frame: FrameType | None) -> bool:
    """Whether this runs an installed module that has imported nothing of Grilly's."""
    while frame is not None:
        file = frame.f_code.co_filename
        try:
            verdict = _verdicts[file]
        except KeyError:
            verdict = _verdicts[file] = _judged(frame)
        if verdict is not None:
            return verdict
        frame = frame.f_back
    return False


def reads_for_library(frame: FrameType) -> bool:
    """Whether a library is reading an attribute, with `frame` the innermost of Python's.

    Compiled code has no frame. It shows as a program that is in the middle of a call.
    """
    if is_library(frame):
        return True
    code = frame.f_code
    is_calling = code.co_code[frame.f_lasti] in _CALLS
    return is_calling and _READERS.isdisjoint(code.co_names) and not is_ours(frame)
