"""What scripts ask of `torch.cuda`, answered for Vulkan GPUs of any make."""

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, TypeVar

import grilly
from grilly_nn._runtime import _devices
from grilly_nn._runtime._dtypes import as_dtype
from grilly_nn._runtime._generators import get_rng_state, manual_seed, set_rng_state
from grilly_nn._tensor.types import TensorType
from grilly_nn.cuda import amp
from grilly_nn.cuda._timing import Event

__all__ = [
    "BoolTensor", "ByteTensor", "DoubleTensor", "Event", "FloatTensor", "HalfTensor", "IntTensor",
    "LongTensor", "OutOfMemoryError", "amp", "current_device", "device", "device_count",
    "empty_cache", "get_device_capability", "get_device_name", "get_device_properties",
    "get_rng_state", "get_rng_state_all", "is_available", "is_bf16_supported", "manual_seed",
    "manual_seed_all", "max_memory_allocated", "max_memory_reserved", "mem_get_info",
    "memory_allocated", "memory_reserved", "reset_max_memory_allocated", "reset_peak_memory_stats",
    "set_device", "set_rng_state", "set_rng_state_all", "synchronize",
]  # fmt: skip

_Result = TypeVar("_Result")


def _for_a_gpu(function: Callable[..., _Result]) -> Callable[..., _Result]:
    """`function`, taking PyTorch's names for devices too."""

    @functools.wraps(function)
    def call(device: Any = None) -> _Result:
        return function(None if device is None else _devices.resolve(device))

    return call


OutOfMemoryError = MemoryError
manual_seed_all = manual_seed
empty_cache = grilly.empty_cache
max_memory_allocated = _for_a_gpu(grilly.max_memory_allocated)
mem_get_info = _for_a_gpu(grilly.mem_get_info)
memory_allocated = _for_a_gpu(grilly.memory_allocated)
memory_reserved = _for_a_gpu(grilly.memory_reserved)
reset_peak_memory_stats = _for_a_gpu(grilly.reset_peak_memory_stats)
reset_max_memory_allocated = reset_peak_memory_stats
synchronize = _for_a_gpu(grilly.synchronize)


class _OnGpu(TensorType):
    """`FloatTensor` and its like, for tensors on a GPU."""

    def __instancecheck__(self, value: Any) -> bool:
        return super().__instancecheck__(value) and value.is_cuda

    def __call__(self, *args: Any, device: Any = "cuda") -> Any:
        return super().__call__(*args, device=device)


BoolTensor, ByteTensor, IntTensor, LongTensor, HalfTensor, FloatTensor, DoubleTensor = (
    _OnGpu(as_dtype(name))
    for name in ("bool", "uint8", "int32", "int64", "float16", "float32", "float64")
)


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


def is_bf16_supported(including_emulation: bool = True) -> bool:
    """bfloat16 works on every GPU."""
    return is_available()


def device(device: Any) -> _devices.device:
    """For a `with` block in which this GPU is the default device."""
    return _devices.device("cuda" if device is None else device)


def get_device_capability(device: Any = None) -> tuple[int, int]:
    """(8, 0) for every GPU, since scripts take that to mean bfloat16 and fused attention."""
    return 8, 0


def get_device_properties(device: Any = None) -> SimpleNamespace:
    """A GPU's `name`, its `total_memory` in bytes, and its capability as `major` and `minor`."""
    major, minor = get_device_capability(device)
    name, total = get_device_name(device), mem_get_info("cuda" if device is None else device)[1]
    return SimpleNamespace(name=name, total_memory=total, major=major, minor=minor)


def get_rng_state_all() -> list[dict[str, Any]]:
    """A list of the one random state, which serves every device."""
    return [get_rng_state()]


def set_rng_state_all(new_states: list[dict[str, Any]]) -> None:
    """Returns to a state from `get_rng_state_all`."""
    set_rng_state(new_states[0])


def max_memory_reserved(device: Any = None) -> int:
    """A lower bound: the larger of `memory_reserved` and `max_memory_allocated`."""
    return max(memory_reserved(device), max_memory_allocated(device))
