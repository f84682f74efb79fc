"""Tensors of the device, and the arrays behind them.

A tensor is a plain `torch.Tensor`. Its storage has a size and an address that is never read, and
carries a `Memory`. So PyTorch's own code makes the views and counts the references, and the array
dies with the last of them.
"""

import functools
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

import grilly
import grilly.array as xp
from grilly_nn.torch_device._dtypes import CARRIERS, OURS, THEIRS, ours
from grilly_nn.torch_device._layouts import Order, Shape, differ, span_of, strides_in

DEVICE = torch.device("privateuseone", 0)
_BYTE = OURS[torch.uint8]
_REAL = frozenset(it for it in OURS if not it.is_complex)
# Programs tell storages apart by their addresses, so each memory has one. No processor maps these.
_FIRST_ADDRESS, _ADDRESS_STEP = 1 << 62, 1 << 12
_new_tensor = torch._C._acc.create_empty_tensor
_new_storage = torch._C._construct_storage_from_data_pointer
# The memories that storages have, by Grilly's number. No two storages may share one.
_owned: dict[int, weakref.ref["Memory"]] = {}


def cpu_kernel(operation: Any) -> Callable[..., Any]:
    """PyTorch's own kernel for an operation that touches no data."""
    keys = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
    return functools.partial(torch.library.get_kernel(operation, "CPU").call_boxed, keys)


set_storage = cpu_kernel(torch.ops.aten.set_.source_Storage_storage_offset)


class Memory:
    """An array that fills its memory, and the shape, strides, offset and dtype that mean it."""

    __slots__ = ("__weakref__", "array", "layout")
    array: Any
    layout: Any


def _view(array: Any, shape: Shape, strides: Shape, offset: int, dtype: Any) -> Any:
    return grilly.Location(0, 0, offset * dtype.itemsize, shape, strides, dtype, 0).view_of(array)


def _storage_for(array: Any, layout: Any, number: int, size_bytes: int) -> Any:
    storage = _new_storage(_FIRST_ADDRESS + number * _ADDRESS_STEP, DEVICE, size_bytes)
    storage.memory = memory = Memory()
    memory.array, memory.layout = array, layout
    _owned[number] = weakref.ref(memory, functools.partial(_owned.pop, number))
    return storage


def new_storage(size_bytes: int) -> Any:
    array = xp.empty(size_bytes, dtype=_BYTE)
    return _storage_for(array, None, grilly.locate(array).memory, size_bytes)


def memory_of(tensor: Any) -> Memory:
    """By the address, since `pickle` has PyTorch make a second storage from that alone."""
    number = (tensor.untyped_storage().data_ptr() - _FIRST_ADDRESS) // _ADDRESS_STEP
    if number not in _owned or (memory := _owned[number]()) is None:
        raise RuntimeError("this tensor's storage was not made by the grilly device")
    return memory


def stored(tensor: Any, dtype: Any = None) -> Any:
    """A view of the elements as they are stored, which is before any lazy conjugation."""
    dtype = ours(tensor.dtype) if dtype is None else dtype
    if tensor.numel() == 0:
        return xp.empty(tuple(tensor.shape), dtype=dtype)
    shape, strides, offset = tensor.shape, tensor.stride(), tensor.storage_offset()
    return _view(memory_of(tensor).array, shape, strides, offset, dtype)


def array_of(tensor: Any) -> Any:
    """The values of an operand: a view, unless it is on the CPU or lazily conjugated or negated."""
    memory = getattr(tensor.untyped_storage(), "memory", None)
    if memory is not None:
        layout = tensor.shape, tensor.stride(), tensor.storage_offset(), tensor.dtype
        if layout == memory.layout:
            return memory.array
        shape, strides, offset, dtype = layout
        if dtype in _REAL and 0 not in shape and not tensor.is_neg():
            return _view(memory.array, shape, strides, offset, OURS[dtype])
    elif tensor.device != DEVICE:
        if tensor.ndim:
            raise RuntimeError(
                "Expected all tensors to be on the same device, but found at least two devices,"
                f" {DEVICE} and {tensor.device}"
            )
        return upload(tensor)
    array = stored(tensor)
    array = xp.conj(array) if tensor.is_conj() else array
    return -array if tensor.is_neg() else array


def values_of(tensor: Any) -> Any:
    """As `array_of`, from any device."""
    return array_of(tensor) if tensor.device == DEVICE else upload(tensor)


def tensor_of(array: Any, order: Order = None) -> Any:
    """A new tensor in this order. It takes the array's memory, or else a pending copy."""
    shape = array.shape
    number, size_bytes, first_byte, _, own, dtype, _ = grilly.locate(array)
    strides = strides_in(order, shape)
    if (
        number in _owned
        or first_byte
        or size_bytes != array.size * dtype.itemsize
        or (own != strides and differ(shape, own, strides))
    ):
        array = (array if order is None else xp.permute_dims(array, order)).copy()
        number, size_bytes = grilly.locate(array).memory, array.size * dtype.itemsize
        array = _view(array, shape, strides, 0, dtype)
    elif not shape:
        # It may stand for a scalar, which cannot be written to.
        array = _view(array, shape, strides, 0, dtype)
    theirs = THEIRS[dtype]
    layout = None if dtype.kind == "c" else (shape, strides, 0, theirs)
    tensor = _new_tensor((), theirs)
    set_storage(tensor, _storage_for(array, layout, number, size_bytes), 0, shape, strides)
    return tensor


def empty_strided(shape: Sequence[int], strides: Sequence[int], dtype: Any) -> Any:
    if len(shape) != len(strides) or min((*shape, *strides), default=0) < 0:
        raise RuntimeError(f"cannot make a tensor of shape {shape} with strides {strides}")
    tensor = _new_tensor((), dtype)
    set_storage(tensor, new_storage(span_of(shape, strides) * dtype.itemsize), 0, shape, strides)
    return tensor


def place(tensor: Any, storage: Any, offset: int, shape: Shape, strides: Shape) -> Any:
    """Makes the tensor a view of the storage, or of a longer copy if that is too short."""
    size_bytes = span_of(shape, strides, offset) * tensor.dtype.itemsize
    if size_bytes > (kept := storage.nbytes()):
        shorter, storage = storage, new_storage(size_bytes)
        if kept:
            storage.memory.array[:kept] = _view(shorter.memory.array, (kept,), (1,), 0, _BYTE)
    set_storage(tensor, storage, offset, shape, strides)
    return tensor


def upload(tensor: Any, dtype: Any = None) -> Any:
    """A copy of another device's tensor. With `dtype`, its bits are read as that."""
    dtype = ours(tensor.dtype) if dtype is None else dtype
    plain = tensor.detach().cpu().resolve_conj().resolve_neg()
    return xp.asarray(plain.view(CARRIERS[dtype.itemsize]).numpy().view(dtype), copy=True)


def download(array: Any, dtype: Any = None) -> Any:
    """A contiguous copy on the CPU. With `dtype`, its bits are read as that."""
    dtype = THEIRS[array.dtype] if dtype is None else dtype
    data = np.asarray(xp.asnumpy(array), order="C").view(OURS[CARRIERS[dtype.itemsize]])
    return torch.from_numpy(data).view(dtype)


def write(tensor: Any, values: Any) -> None:
    """Stores an array of the tensor's dtype in it."""
    if tensor.is_conj() or tensor.is_neg():
        values = xp.conj(values) if tensor.is_conj() else values
        stored(tensor)[...] = -values if tensor.is_neg() else values
    else:
        array_of(tensor)[...] = values
