"""Grilly runs NumPy programs on any GPU. The arrays are in `grilly.array`.

This module has what lies outside the Array API: devices, evaluation, statistics and memory.
Importing it opens no device.
"""

from grilly._native import evaluate
from grilly._runtime import _exit  # noqa: F401 - it registers a handler
from grilly._runtime._default_dtype import get_default_dtype, set_default_dtype
from grilly._runtime._device import (
    Device,
    default_device,
    devices,
    is_available,
    set_default_device,
)
from grilly._runtime._execution import synchronize
from grilly._runtime._jit import jit
from grilly._runtime._late_errors import clear_error
from grilly._runtime._memory import (
    empty_cache,
    max_memory_allocated,
    mem_get_info,
    memory_allocated,
    memory_reserved,
    reset_peak_memory_stats,
)
from grilly._runtime._observing import Location, Observer, locate, observe
from grilly._runtime._precision import get_float32_matmul_precision, set_float32_matmul_precision
from grilly._runtime._profile import profile
from grilly._runtime._statistics import reset_stats, stats
from grilly._runtime._warnings import FallbackWarning
from grilly._user_kernels import kernel

__version__ = "0.1.0"

__all__ = [
    "Device",
    "FallbackWarning",
    "Location",
    "Observer",
    "clear_error",
    "default_device",
    "devices",
    "empty_cache",
    "evaluate",
    "get_default_dtype",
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
    "set_default_dtype",
    "set_float32_matmul_precision",
    "stats",
    "synchronize",
]
