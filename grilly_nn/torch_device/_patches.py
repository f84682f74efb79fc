"""Changes to PyTorch's Python, where it has no hook."""

import functools
import importlib
import os
from collections.abc import Callable
from typing import Any

import torch

from grilly_nn.torch_device import _generator, _module
from grilly_nn.torch_device._memory import DEVICE, new_storage

# `torch.accelerator` asks C++ for these, which knows nothing of a device in Python.
_OF_THE_ACCELERATOR = """
    synchronize empty_cache memory_allocated max_memory_allocated memory_reserved
    reset_peak_memory_stats
"""


def _allow_storages() -> None:
    """A device in Python has no allocator, from which `deepcopy` and `load` would ask a storage."""
    usual = torch.UntypedStorage.__new__

    def new(cls: type, *given: Any, **options: Any) -> Any:
        device = options.get("device")
        if not isinstance(device, str | torch.device) or torch.device(device).type != DEVICE.type:
            return usual(cls, *given, **options)
        if given and not isinstance(given[0], int):
            return torch.tensor(given[0], dtype=torch.uint8, device=device).untyped_storage()
        return new_storage(given[0] if given else 0)

    torch.UntypedStorage.__new__ = staticmethod(new)


def _can_fuse_adam(parameters: list[Any], *_: Any, **options: Any) -> bool:
    settings = (options[name] for name in ("lr", "beta1", "beta2"))
    return not (options["differentiable"] or any(isinstance(it, torch.Tensor) for it in settings))


def _can_fuse_sgd(parameters: list[Any], gradients: Any, velocities: Any, **options: Any) -> bool:
    is_alike = len({it is None for it in velocities}) <= 1
    return is_alike and not (options["has_sparse_grad"] or torch.is_grad_enabled())


def _fuse_steps(name: str, can_fuse: Callable[..., bool]) -> None:
    """The default step, `foreach`, becomes the fused one. The optimizer's state stays as it is."""
    module = importlib.import_module(f"torch.optim.{name}")
    usual, fused = getattr(module, f"_multi_tensor_{name}"), getattr(module, f"_fused_{name}")

    @functools.wraps(usual)
    def step(parameters: list[Any], *given: Any, **options: Any) -> None:
        is_ours = all(x.device == DEVICE and x.is_floating_point() for x in parameters)
        is_fused = is_ours and not torch.compiler.is_compiling()
        (fused if is_fused and can_fuse(parameters, *given, **options) else usual)(
            parameters, *given, **options
        )

    setattr(module, usual.__name__, step)


def apply() -> None:
    _allow_storages()
    torch.Generator = _generator.Generator
    for name in _OF_THE_ACCELERATOR.split():
        setattr(torch.accelerator, name, getattr(_module, name))
    _fuse_steps("adam", _can_fuse_adam)
    _fuse_steps("sgd", _can_fuse_sgd)
    # `torch.nn`'s transformers send the device of this name down a path that needs nested tensors.
    torch.utils.backend_registration._privateuse1_backend_name = "privateuseone"
    # transformers would swap compiled kernels into a model, and then refuse this device.
    os.environ.setdefault("USE_HUB_KERNELS", "NO")
