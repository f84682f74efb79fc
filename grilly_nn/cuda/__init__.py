"""What scripts ask of `torch.cuda`, answered for Vulkan GPUs of any make."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import grilly
from grilly_nn._runtime import _devices
from grilly_nn._runtime._generators import get_rng_state, manual_seed, set_rng_state
from grilly_nn.cuda import amp

__all__ = [
    "amp",
    "current_device",
    "device_count",
    "empty_cache",
    "get_device_name",
    "get_rng_state",
    "is_available",
    "is_bf16_supported",
    "manual_seed",
    "manual_seed_all",
    "max_memory_allocated",
    "mem_get_info",
    "memory_allocated",
    "memory_reserved",
    "reset_peak_memory_stats",
    "set_device",
    "set_rng_state",
    "synchronize",
]

_Result = TypeVar("_Result")


def _for_a_gpu(function: Callable[..., _Result]) -> Callable[..., _Result]:
    """`function`, taking PyTorch's names for devices too."""

    @functools.wraps(function)
    def call(device: Any = None) -> _Result:
        return function(None if device is None else _devices.resolve(device))

    return call


manual_seed_all = manual_seed
empty_cache = grilly.empty_cache
max_memory_allocated = _for_a_gpu(grilly.max_memory_allocated)
mem_get_info = _for_a_gpu(grilly.mem_get_info)
memory_allocated = _for_a_gpu(grilly.memory_allocated)
memory_reserved = _for_a_gpu(grilly.memory_reserved)
reset_peak_memory_stats = _for_a_gpu(grilly.reset_peak_memory_stats)
synchronize = _for_a_gpu(grilly.synchronize)


def is_available() -> bool:
    """Whether there is a usable GPU."""
    return bool(_devices.gpus())


def device_count() -> int:
    """The number of usable GPUs."""
    return len(_devices.gpus())


def current_device() -> int:
    """The index of the GPU that "cuda" names."""
    return _devices.gpus().index(_devices.resolve("cuda"))


def set_device(device: Any) -> None:
    """Makes this GPU the default device, and the one that "cuda" names, for every thread."""
    target = _devices.resolve(device)
    if target.kind == "host":
        raise ValueError(f"set_device: expected a GPU, not {device!r}")
    grilly.set_default_device(target)


def get_device_name(device: Any = None) -> str:
    """The name that the driver gives a GPU."""
    return str(_devices.resolve("cuda" if device is None else device).name)


def is_bf16_supported() -> bool:
    """bfloat16 works on every GPU."""
    return is_available()
