"""Devices, memory and precision, as in `grilly`, for a library that imports only this namespace."""

from grilly._runtime._device import set_default_device
from grilly._runtime._execution import synchronize
from grilly._runtime._memory import (
    empty_cache,
    max_memory_allocated,
    mem_get_info,
    memory_allocated,
    memory_reserved,
    reset_peak_memory_stats,
)
from grilly._runtime._precision import get_float32_matmul_precision, set_float32_matmul_precision

__all__ = [
    "empty_cache",
    "get_float32_matmul_precision",
    "max_memory_allocated",
    "mem_get_info",
    "memory_allocated",
    "memory_reserved",
    "reset_peak_memory_stats",
    "set_default_device",
    "set_float32_matmul_precision",
    "synchronize",
]
