"""Forcing deferred work."""

from grilly import _device, _native
from grilly._device import Device


def evaluate(*arrays: _native.Array) -> None:
    """Launches the kernels that compute these arrays. Does not wait for them.

    Reading an array does this anyway; it is for timing, and for choosing where a chain is cut.
    """
    _native.materialize(*arrays)


def synchronize(device: Device | str | None = None) -> None:
    """Launches every pending array that is still referenced, and waits for all queued work.

    Without an argument it does so on every device in use.
    """
    for candidate in _device.opened:
        if device is None or candidate is Device(device):
            candidate._context.synchronize()
