"""Keeps arrays that were computed from others, until those are written or freed.

A transposed matrix is a new container each time, so what is kept goes with the memory.
"""

import weakref
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from grilly import _native
from grilly._native import Array
from grilly._runtime import _memory, _recording

Arrays = tuple[Array, ...]
_Compute = Callable[..., Arrays]


class _Kept(NamedTuple):
    results: Arrays
    writes: tuple[int, ...]
    # Their callbacks drop the entry.
    owners: list[weakref.ref[Array]]


_kept: dict[Hashable, _Kept] = {}
_memory.cache_clearers.append(_kept.clear)


def _looked_up(compute: _Compute, sources: Arrays, options: tuple[Any, ...]) -> Arrays:
    versions: list[Any] = [_native.version(x) for x in sources]
    if not all(versions):
        _native.evaluate(*sources)
        versions = [_native.version(x) for x in sources]
        if not all(versions):
            return compute(*sources, *options)
    owners, elements, writes = zip(*versions, strict=True)
    key = compute, options, elements
    kept = _kept.get(key)
    if kept is None or kept.writes != writes:
        forget = _kept.pop
        forget(key, None)
        del kept
        # If another thread writes meanwhile, the counts are out of date, and nothing matches them.
        results = compute(*sources, *options)
        _native.evaluate(*results)
        watchers = [weakref.ref(owner, lambda _: forget(key, None)) for owner in owners]
        kept = _kept[key] = _Kept(results, writes, watchers)
    return kept.results


def _refresher(captured: Arrays, look_up: Callable[[], Arrays]) -> Callable[[], None]:
    """A replay reads the arrays that were recorded, so newer results are copied into them."""
    latest = captured

    def refresh() -> None:
        nonlocal latest
        if (now := look_up()) is not latest:
            for target, source in zip(captured, now, strict=True):
                target[...] = source
            latest = now

    return refresh


def derived(compute: _Compute, sources: Arrays, *options: Hashable) -> Arrays:
    """`compute(*sources, *options)`, which gives new arrays whose shapes depend on no data."""
    if _native.is_observed():
        return compute(*sources, *options)
    notes = _recording.current_notes()
    if notes is None:
        return _looked_up(compute, sources, options)
    with _recording.unrecorded():
        launches = notes.launches
        is_fixed = not any(launches.made(x) or launches.touches(x, True) for x in sources)
        results = _looked_up(compute, sources, options) if is_fixed else None
    if results is None:
        return compute(*sources, *options)
    _recording.before_replay(_refresher(results, lambda: _looked_up(compute, sources, options)))
    return results
