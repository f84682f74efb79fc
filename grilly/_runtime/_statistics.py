"""Counts of what the engine has done."""

import contextlib
from collections import Counter
from collections.abc import Iterator

from grilly import _native
from grilly._runtime import _device

# What Python counts; the native layer counts the rest.
counted = Counter(compilations=0, pipelines=0, fallbacks=0, host_eigenproblems=0)
_baseline: Counter[str] = Counter()


def _totals() -> Counter[str]:
    totals = Counter(dispatches=0, submissions=0, barriers=0)
    for part in (counted, _native.counters(), *(d._context.counters() for d in _device.opened)):
        totals.update(part)
    return totals


def stats() -> dict[str, int]:
    """What has happened on all devices since `reset_stats`. Launches nothing.

    | Key | Counts |
    |---|---|
    | `dispatches`, `barriers`, `submissions` | kernel launches, waits between them, batches |
    | `compilations` | shaders compiled from GLSL; those found in the disk cache do not count |
    | `pipelines` | kernels handed to the driver, from either source |
    | `uploads`, `downloads`, `uploaded_bytes`, `downloaded_bytes` | transfers |
    | `evictions` | arrays moved to host memory because the device's ran out |
    | `host_ops` | operations that NumPy computed, for any reason |
    | `fallbacks` | those among them for which the device had no shader |
    | `planned_calls` | calls that a cached plan answered, with no Python |
    | `host_eigenproblems` | calls of `linalg.eig` and `eigvals`, which are not among `host_ops` |
    """
    return {name: total - _baseline[name] for name, total in _totals().items()}


def reset_stats() -> None:
    """Sets every count of `stats` to zero."""
    _baseline.update(stats())


@contextlib.contextmanager
def uncounted() -> Iterator[None]:
    """Keeps the engine's own probing out of the user's counts."""
    before = stats()
    try:
        yield
    finally:
        _baseline.update({name: count - before[name] for name, count in stats().items()})
