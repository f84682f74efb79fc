"""`torch.accelerator`. The accelerator is the GPU that "cuda" names."""

from grilly_nn._runtime import _devices
from grilly_nn.cuda import (
    current_device as current_device_index,
    device_count,
    empty_cache,
    is_available,
    max_memory_allocated,
    memory_allocated,
    memory_reserved,
    reset_peak_memory_stats,
    set_device as set_device_index,
    synchronize,
)

__all__ = [
    "current_accelerator", "current_device_index", "device_count", "empty_cache", "is_available",
    "max_memory_allocated", "memory_allocated", "memory_reserved", "reset_peak_memory_stats",
    "set_device_index", "synchronize",
]  # fmt: skip


def current_accelerator(check_available: bool = False) -> _devices.device | None:
    """The default GPU, or None if there is none."""
    return _devices.device("cuda") if is_available() else None
