"""Warnings, attributed to the user's line."""

import itertools
import os
import sys
import traceback
import warnings
from types import FrameType

from grilly import _native

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
PACKAGE_FOLDERS = (_PACKAGE + os.sep, f"{_PACKAGE}_nn{os.sep}")


class FallbackWarning(RuntimeWarning):
    """Work meant for a GPU ran on the host. `GRILLY_STRICT=1` makes that an error."""

    __module__ = "grilly"


def is_ours(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(PACKAGE_FOLDERS)


def is_for_tensors(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(PACKAGE_FOLDERS[1])


def user_frame() -> tuple[FrameType | None, int]:
    """The nearest frame outside the packages, and its stack level as the caller counts it."""
    frame: FrameType | None = sys._getframe(1)
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(PACKAGE_FOLDERS):
        frame = frame.f_back
        level += 1
    return frame, level


def warn(message: str, category: type[Warning]) -> None:
    _native.note_escape()
    warnings.warn(message, category, stacklevel=user_frame()[1])


def warn_as_numpy(message: str) -> None:
    """A RuntimeWarning that NumPy gives and PyTorch does not, so tensors stay silent."""
    _native.note_escape()
    callers = itertools.takewhile(
        is_ours, (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    )
    if not any(map(is_for_tensors, callers)):
        warn(message, RuntimeWarning)
