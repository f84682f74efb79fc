"""The switches that scripts set at their start."""

import os
from typing import Any

import grilly
from grilly_nn._runtime import _devices
from grilly_nn._runtime._dtypes import set_default_dtype


def set_default_device(device: Any) -> None:
    """Makes this the device of new tensors and arrays, for every thread."""
    grilly.set_default_device(_devices.resolve(device))


def get_default_device() -> _devices.device:
    """The device of new tensors: the GPU if there is one, until `set_default_device`."""
    return _devices.device(grilly.default_device())


def set_default_tensor_type(t: Any) -> None:
    """`set_default_dtype`, for `FloatTensor` and its like, or the dotted name of one."""
    names = {"Half": "float16", "Float": "float32", "Double": "float64"}
    name = t.rpartition(".")[2].removesuffix("Tensor") if isinstance(t, str) else None
    set_default_dtype(t.dtype if name is None else names.get(name, name))


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """Does nothing: each operation has one implementation."""


def set_num_threads(count: int) -> None:
    """Does nothing: NumPy's settings govern work on `cpu`."""


def get_num_threads() -> int:
    """The number of processors."""
    return os.cpu_count() or 1


def _assert(condition: Any, message: str) -> None:
    if not condition:
        raise AssertionError(message)
