"""The methods that give a tensor of another dtype or on another device, or a new one like it."""

from __future__ import annotations

import builtins
import inspect
from typing import Any, Self

import grilly.array as xp
import grilly_nn._tensor.creation as creation
import grilly_nn._tensor.types as types
from grilly_nn._tensor.destinations import placed_like
from grilly_nn._tensor.strides import in_format
from grilly_nn.autograd._base import Tensor
from grilly_nn.autograd._conversion import converted, destination, tensor
from grilly_nn.autograd._primitive import named
from grilly_nn.autograd._tensor import Operation


def _cast(name: str, dtype: Any) -> Operation:
    def method(self: Tensor, memory_format: Any = None) -> Tensor:
        return in_format(converted(self, dtype), memory_format)

    return named(method, name, f"As {dtype}; itself if it is already.")


def _new(make: Operation) -> Operation:
    def method(self: Tensor, *args: Any, **options: Any) -> Tensor:
        return make(*args, **placed_like(self, options))

    name = make.__name__
    # It takes what `make` takes, after the tensor.
    own, theirs = inspect.signature(method), inspect.signature(make)
    parameters = own.parameters["self"], *theirs.parameters.values()
    vars(method)["__signature__"] = theirs.replace(parameters=parameters)
    return named(method, f"new_{name}", f"`{name}`, by default with this dtype and device.")


class Converting:
    __slots__ = ()

    def to(self: Any, *args: Any, copy: builtins.bool = False, **options: Any) -> Tensor:
        """With this dtype, on this device, or like this tensor; itself if nothing changes."""
        if len(args) > 2 and isinstance(args[-2], builtins.bool):  # after non_blocking
            copy = args[-1]
        result = converted(self, *destination(*args, **options), copy=copy)
        return in_format(result, options.get("memory_format"))

    def to_device(self: Any, device: Any, /, *, stream: None = None) -> Tensor:
        """On this device, as the Array API standard spells it."""
        if stream is not None:
            raise ValueError("to_device: Grilly has one stream per device, so stream must be None")
        return converted(self, device=device)

    def cpu(self: Any, memory_format: Any = None) -> Tensor:
        """On `cpu`; itself if it is there already."""
        return in_format(converted(self, device="cpu"), memory_format)

    def cuda(
        self: Any,
        device: Any = None,
        non_blocking: builtins.bool = False,
        memory_format: Any = None,
    ) -> Tensor:
        """On the default GPU, or on this one."""
        return in_format(
            converted(self, device="cuda" if device is None else device), memory_format
        )

    def pin_memory(self) -> Self:
        """This tensor: Grilly stages its own transfers."""
        return self

    def share_memory_(self) -> Self:
        """This tensor: a loader's workers need no shared memory."""
        return self

    def type(self: Any, dtype: Any = None, non_blocking: builtins.bool = False) -> Any:
        """With this dtype, or that of a `FloatTensor` and its like or of its name.

        Without one, that name. The device stays the same.
        """
        if dtype is None:
            return f"torch.{'cuda.' * self.is_cuda}{types.TYPE_NAMES[self.dtype]}Tensor"
        return converted(self, types.dtype_of_type(dtype))

    def type_as(self: Any, other: Tensor) -> Tensor:
        """With the dtype and the device of `other`."""
        return converted(self, other.dtype, other.device)

    def new(self: Any, *args: Any) -> Tensor:
        """With this dtype and device: from data, or uninitialised from extents."""
        return types.from_data_or_extents(self.dtype, self.device, *args)

    new_empty = _new(creation.empty)
    new_empty_strided = _new(creation.empty_strided)
    new_full = _new(creation.full)
    new_ones = _new(creation.ones)
    new_zeros = _new(creation.zeros)
    new_tensor = _new(tensor)

    bfloat16 = _cast("bfloat16", xp.bfloat16)
    bool = _cast("bool", xp.bool)
    byte = _cast("byte", xp.uint8)
    cdouble = _cast("cdouble", xp.complex128)
    cfloat = _cast("cfloat", xp.complex64)
    char = _cast("char", xp.int8)
    double = _cast("double", xp.float64)
    float = _cast("float", xp.float32)
    half = _cast("half", xp.float16)
    int = _cast("int", xp.int32)
    long = _cast("long", xp.int64)
    short = _cast("short", xp.int16)
