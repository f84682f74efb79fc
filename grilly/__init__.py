"""Grilly runs NumPy programs on any GPU. The arrays are in `grilly.array`.

This module has what lies outside the Array API: devices, evaluation, statistics and memory.
Importing it opens no device.
"""

from grilly import _exit  # noqa: F401 - it registers a handler
from grilly._device import Device, default_device, devices, is_available, set_default_device
from grilly._execution import synchronize
from grilly._jit import jit
from grilly._late_errors import clear_error
from grilly._memory import (
    empty_cache,
    max_memory_allocated,
    mem_get_info,
    memory_allocated,
    memory_reserved,
    reset_peak_memory_stats,
)
from grilly._native import evaluate
from grilly._precision import get_float32_matmul_precision, set_float32_matmul_precision
from grilly._profile import profile
from grilly._runtime._observing import Observer, locate, observe
from grilly._statistics import reset_stats, stats
from grilly._user_kernels import kernel
from grilly._warnings import FallbackWarning

__version__ = "0.1.0"

__all__ = [
    "Device",
    "FallbackWarning",
    "Observer",
    "clear_error",
    "default_device",
    "devices",
    "empty_cache",
    "evaluate",
    "get_float32_matmul_precision",
    "is_available",
    "jit",
    "kernel",
    "locate",
    "max_memory_allocated",
    "mem_get_info",
    "memory_allocated",
    "memory_reserved",
    "observe",
    "profile",
    "reset_peak_memory_stats",
    "reset_stats",
    "set_default_device",
    "set_float32_matmul_precision",
    "stats",
    "synchronize",
]
