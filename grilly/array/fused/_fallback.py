"""Lets a library report work that it does on the host, as Grilly reports its own."""

from grilly import _native
from grilly._runtime._statistics import counted
from grilly._runtime._warnings import FallbackWarning, warn

_reported: set[str] = set()


def fall_back(name: str, reason: str, /) -> None:
    """Says that an operation is about to run on the host, for this reason.

    `grilly.stats` counts it, and the first call with each name gives a `grilly.FallbackWarning`.
    In strict mode it raises RuntimeError instead.
    """
    if _native.options.strict:
        raise RuntimeError(f"{reason}, and GRILLY_STRICT forbids running on the host")
    if name not in _reported:
        warn(f"{reason}, so it runs on the host", FallbackWarning)
        _reported.add(name)
    counted["fallbacks"] += 1
    counted["host_ops"] += 1
