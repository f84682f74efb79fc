"""`torch.grilly`: what `torch.cuda` is to NVIDIA's GPUs. There is one device, Grilly's default."""

import contextlib
import json
import os
from typing import Any

import torch

import grilly
from grilly_nn.torch_device._storage_kernels import check_target
from grilly_nn.torch_device._table.sampling import stream as _stream

# Without this, a checkpoint would not repeat its random numbers.
_initialized = True


def is_available() -> bool:
    """True. Without a GPU, Grilly computes on the host, and warns once."""
    return True


def is_initialized() -> bool:
    return True


def _is_in_bad_fork() -> bool:
    return False


def device_count() -> int:
    return 1


def current_device() -> int:
    return 0


def set_device(device: Any) -> None:
    check_target(
        torch.device("grilly", device) if isinstance(device, int) else torch.device(device)
    )


def device(device: Any) -> contextlib.AbstractContextManager[None]:
    return contextlib.nullcontext()


def get_device_name(device: Any = None) -> str:
    return grilly.default_device().name


def get_amp_supported_dtype() -> list[Any]:
    return [torch.float16, torch.bfloat16]


def is_bf16_supported() -> bool:
    return True


def synchronize(device: Any = None) -> None:
    """Launches all pending work, and waits for it."""
    grilly.synchronize()


def empty_cache() -> None:
    grilly.empty_cache()


def memory_allocated(device: Any = None) -> int:
    return grilly.memory_allocated()


def max_memory_allocated(device: Any = None) -> int:
    return grilly.max_memory_allocated()


def memory_reserved(device: Any = None) -> int:
    return grilly.memory_reserved()


def reset_peak_memory_stats(device: Any = None) -> None:
    grilly.reset_peak_memory_stats()


def mem_get_info(device: Any = None) -> tuple[int, int]:
    return grilly.mem_get_info()


def manual_seed(seed: int) -> None:
    """`torch.manual_seed` calls this. The numbers are not those of the CPU or of CUDA."""
    _stream.manual_seed(seed)


manual_seed_all = manual_seed


def _start_afresh() -> None:
    """A forked child, such as a loader's worker, must not write to the state on the GPU."""
    vars(_stream).update(vars(type(_stream)().manual_seed(_stream.initial_seed())))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)


def seed() -> None:
    _stream.seed()


def initial_seed() -> int:
    return _stream.initial_seed()


def get_rng_state(device: Any = None) -> Any:
    """The random state, as bytes in a tensor on the CPU. Does not wait."""
    text = json.dumps(_stream.get_state()).encode()
    return torch.frombuffer(bytearray(text), dtype=torch.uint8)


def set_rng_state(new_state: Any, device: Any = None) -> None:
    try:
        _stream.set_state(json.loads(bytes(new_state.tolist())))
    except (TypeError, ValueError) as error:
        raise RuntimeError(
            "set_rng_state: needs a state from torch.grilly.get_rng_state"
        ) from error
