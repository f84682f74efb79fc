"""Device memory, reported as `torch.cuda` reports it. `cpu` holds none."""

from collections.abc import Callable

from grilly import _native
from grilly._runtime import _device
from grilly._runtime._device import Device

# Each drops the arrays that an algorithm keeps between calls.
cache_clearers: list[Callable[[], None]] = []


def _bytes(figure: str, given: Device | str | None) -> int:
    device = _device.resolve(given)
    return device._context.memory()[figure] if device in _device.opened else 0


def memory_allocated(device: Device | str | None = None) -> int:
    """The bytes that arrays hold on the device. Pending arrays hold none."""
    return _bytes("allocated", device)


def max_memory_allocated(device: Device | str | None = None) -> int:
    """The peak of `memory_allocated` since `reset_peak_memory_stats`."""
    return _bytes("peak", device)


def memory_reserved(device: Device | str | None = None) -> int:
    """The bytes taken from the driver: those in use and those cached for reuse."""
    return _bytes("reserved", device)


def reset_peak_memory_stats(device: Device | str | None = None) -> None:
    """Starts the peak again from the present use."""
    if (chosen := _device.resolve(device)) in _device.opened:
        chosen._context.reset_peak()


def mem_get_info(device: Device | str | None = None) -> tuple[int, int]:
    """The free and the total bytes of the device, within `GRILLY_MEMORY_LIMIT`."""
    chosen = _device.resolve(device)
    if chosen.kind == "host":
        return 0, 0
    memory = chosen._context.memory()
    free = min(chosen._context.free_memory_bytes(), memory["limit"] - memory["reserved"])
    return free, memory["limit"]


def empty_cache() -> None:
    """Waits for queued work, then gives unused cached memory back to the drivers."""
    _native.forget_plans()
    for clear in cache_clearers:
        clear()
    for device in (*_device.opened, Device("cpu")):
        device._context.empty_cache()
