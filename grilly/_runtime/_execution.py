"""Waiting for deferred work."""

from grilly._runtime import _device
from grilly._runtime._device import Device


def synchronize(device: Device | str | None = None) -> None:
    """Launches every pending array that is still referenced, and waits for all queued work.

    Without an argument it does so on every device in use. It raises an error of this thread's
    launches, such as an index out of bounds, that no read has raised yet.
    """
    chosen = None if device is None else Device(device)
    for candidate in _device.opened:
        if chosen in (None, candidate):
            candidate._context.synchronize()
