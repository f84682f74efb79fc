"""A tensor's elements as Python numbers, and for other libraries."""

from __future__ import annotations

from types import ModuleType
from typing import Any

import numpy as np

import grilly.array as xp
from grilly_nn._tensor.methods.describing import Describing
from grilly_nn.autograd._modes import state
from grilly_nn.autograd._primitive import ops


class Reading(Describing):
    __slots__ = ()

    def _read(self) -> xp.ndarray:
        for reader in state.readers:
            reader(self.array)
        return self.array

    def item(self) -> Any:
        """The only element as a Python scalar. Waits for the device."""
        if self.array.size != 1:
            raise RuntimeError(f"a tensor of shape {self.shape} is not one number")
        return self._read().item()

    def tolist(self) -> Any:
        """The elements as nested lists. Waits for the device."""
        return self._read().tolist()

    def numpy(self: Any, *, force: bool = False) -> np.ndarray[Any, Any]:
        """A NumPy array that shares the elements. Waits for the device.

        While it lives, each operation on a GPU tensor uploads it first. `force`, like
        `cpu().numpy()`, gives a copy of a GPU tensor instead.
        """
        if self.requires_grad and not force:
            raise RuntimeError("numpy: the tensor requires grad; use tensor.detach().numpy()")
        return xp.asnumpy(self.array) if force and self.is_cuda else np.asarray(self.array)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return np.array(self.numpy(), dtype, copy=copy)

    def __dlpack__(self: Any, **options: Any) -> Any:
        if self.requires_grad:
            raise BufferError("the tensor requires grad; export tensor.detach()")
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.array.__dlpack_device__()

    def is_nonzero(self) -> bool:
        """Whether the only element is not zero. Waits for the device."""
        return bool(self.item())

    def __bool__(self) -> bool:
        return bool(self.item())

    def _number(self) -> Any:
        # A ValueError, as in PyTorch: matplotlib catches it to tell a row from a number.
        if self.array.size != 1:
            raise ValueError(f"a tensor of shape {self.shape} is not one number")
        return self._read().item()

    def __int__(self) -> int:
        return int(self._number())

    def __float__(self) -> float:
        return float(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __index__(self) -> int:
        if self.dtype.kind not in "iu" or self.array.size != 1:
            raise TypeError("only a tensor of one integer can be an index")
        return int(self.item())

    def __format__(self, specification: str) -> str:
        return (
            format(self.item(), specification)
            if self.ndim == 0
            else format(str(self), specification)
        )

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        """The standard's functions on tensors, through which gradients flow."""
        self.array.__array_namespace__(api_version=api_version)
        namespace: ModuleType = ops
        return namespace
