"""`grilly.profile`: where the device's time goes."""

import contextlib
import json
import os
from collections.abc import Iterator
from typing import NamedTuple

from grilly._runtime import _device
from grilly._runtime._device import Device

_TRANSFERS = ("upload", "download", "copy")


class Event(NamedTuple):
    """One kernel, transfer or wait. `bytes` is the extent of the memory that it was given."""

    name: str
    kind: str
    start: float
    seconds: float
    bytes: int


class Profile:
    """The `events` of a `grilly.profile` block, once it has ended. It prints as a table."""

    def __init__(self) -> None:
        self.events: list[Event] = []

    def table(self) -> str:
        """The totals for each name, with the longest first."""
        groups: dict[str, list[Event]] = {}
        for event in self.events:
            groups.setdefault(event.name, []).append(event)
        busy = sum(event.seconds for event in self.events if event.kind != "wait")
        lines = [
            f"{'ms':>10} {'share':>6} {'calls':>7} {'us each':>9} {'MB':>10} {'GB/s':>7}  name"
        ]
        totals = {name: sum(event.seconds for event in group) for name, group in groups.items()}
        for name in sorted(totals, key=lambda name: (name == "wait", -totals[name])):
            seconds, calls = totals[name], len(groups[name])
            moved = sum(event.bytes for event in groups[name])
            share = f"{seconds / busy:.0%}" if busy and name != "wait" else ""
            rate = f"{moved / seconds / 1e9:.0f}" if moved and seconds else ""
            lines.append(
                f"{seconds * 1e3:10.3f} {share:>6} {calls:7} {seconds / calls * 1e6:9.1f}"
                f" {moved / 1e6:10.1f} {rate:>7}  {name}"
            )
        return "\n".join(lines)

    __str__ = table

    def export_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes a timeline that Perfetto and chrome://tracing open."""
        spans = [
            {
                "name": event.name,
                "cat": event.kind,
                "ph": "X",
                "ts": event.start * 1e6,
                "dur": event.seconds * 1e6,
                "pid": 0,
                "tid": int(event.kind != "wait"),
                "args": {"bytes": event.bytes},
            }
            for event in self.events
        ]
        lanes = [
            {"name": "thread_name", "ph": "M", "pid": 0, "tid": lane, "args": {"name": name}}
            for lane, name in enumerate(("host", "device"))
        ]
        with open(path, "w", encoding="utf-8") as file:
            json.dump({"traceEvents": [*lanes, *spans]}, file)


@contextlib.contextmanager
def profile(device: Device | str | None = None) -> Iterator[Profile]:
    """Times each kernel and transfer of a block with the GPU's own clock, and each wait for it.

    Pending work is launched on entry and on exit. Kernels run one at a time meanwhile, so a block
    of many small ones is slower than it is otherwise.

    >>> import grilly.array as xp
    >>> with profile() as profiled:
    ...     total = xp.sum(xp.exp(xp.ones(10_000)))
    >>> any("exp" in event.name for event in profiled.events)
    True
    """
    chosen = _device.resolve(device)
    if chosen.kind == "host":
        raise ValueError("profile: the cpu device runs no kernels; use Python's own profilers")
    result = Profile()
    chosen._context.synchronize()
    chosen._context.start_timing()
    try:
        yield result
        chosen._context.synchronize()
    finally:
        commands, waits = chosen._context.stop_timing()
        for name, size_bytes, start, seconds in commands:
            kind = "transfer" if name in _TRANSFERS else "kernel"
            result.events.append(Event(name, kind, start, seconds, size_bytes))
        result.events += [
            Event(name, "wait", start, seconds, 0) for name, _, start, seconds in waits
        ]
