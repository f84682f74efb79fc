"""Warnings, attributed to the user's line."""

import os
import sys
import warnings
from types import FrameType

_PACKAGE_FOLDER = os.path.dirname(__file__) + os.sep


class FallbackWarning(RuntimeWarning):
    """Work meant for a GPU ran on the host. `GRILLY_STRICT=1` makes that an error."""

    __module__ = "grilly"


def warn(message: str, category: type[Warning]) -> None:
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE_FOLDER):
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)
