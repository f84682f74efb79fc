"""NumPy's deprecations, which a program hears of only if the installed NumPy would tell it."""

import numpy as np

from grilly._runtime._warnings import warn


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")[:2]))


def numpy_is_at_least(version: str) -> bool:
    """`version` is a release such as "2.4". Its development versions count."""
    return _release(np.__version__) >= _release(version)


def deprecated(since: str, message: str, category: type[Warning] = DeprecationWarning) -> None:
    """Warns at the user's line, from NumPy's release `since` on."""
    if numpy_is_at_least(since):
        warn(message, category)
