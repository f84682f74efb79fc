"""New leaves, with PyTorch's arguments. They are on the default device, the GPU if there is one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import grilly.array as xp
from grilly_nn._runtime._devices import resolve
from grilly_nn._runtime._dtypes import get_default_dtype, int64, scalar_dtype
from grilly_nn._tensor.arguments import extents_of
from grilly_nn._tensor.destinations import factory, placed_like
from grilly_nn._tensor.strides import as_strided, checked_geometry, reach_of
from grilly_nn.autograd import _conversion
from grilly_nn.autograd._primitive import named, ops
from grilly_nn.autograd._tensor import Operation, Tensor


def dtype_or_default(dtype: Any) -> Any:
    return get_default_dtype() if dtype is None else dtype


def _number(value: Any) -> Any:
    return value.item() if isinstance(value, Tensor | xp.ndarray | np.generic) else value


def from_numpy(data: np.ndarray[Any, Any] | xp.ndarray) -> Tensor:
    """A tensor that shares the array's memory, and so is on `cpu` unless the array is Grilly's.

    Unaligned or byte-swapped data cannot be shared, and gives a read-only copy.
    """
    if type(data) is xp.ndarray:
        return Tensor(data)
    if not isinstance(data, np.ndarray):
        raise TypeError(f"from_numpy: expected an array, not {type(data).__name__}")
    made = _conversion.as_tensor(np.asarray(data), device="cpu")
    shares = not data.size or np.may_share_memory(made.numpy(), data)
    return made if shares else _conversion.read_only(made)


def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Tensor:
    """A tensor that shares the memory of a tensor or an array, as `from_numpy` does.

    Other data, and another `dtype` or `device`, give a copy.
    """
    if (
        isinstance(data, np.ndarray)
        and data.dtype.isnative
        and (dtype is None or dtype == data.dtype)
    ):
        data = from_numpy(data)
    return _conversion.as_tensor(data, dtype, device)


def from_shape(name: str, make: Callable[..., xp.ndarray], summary: str) -> Operation:
    """The function that takes extents one by one or together. `make` takes the standard's."""

    def function(
        *extents: Any,
        size: Any = None,
        dtype: Any = None,
        device: Any = None,
        **options: Any,
    ) -> Tensor:
        shape = extents_of(extents if size is None else (size,))
        array = make(shape, dtype=dtype_or_default(dtype), device=resolve(device), **options)
        return Tensor(array)

    return factory(named(function, name, summary))


def like(make: Operation) -> Operation:
    def function(input: Tensor, *args: Any, **options: Any) -> Tensor:
        return make(input.shape, *args, **placed_like(input, options))

    summary = f"`{make.__name__}` with the shape, dtype and device of `input`."
    return named(function, f"{make.__name__}_like", summary)


@factory
def full(
    size: Any,
    fill_value: Any,
    *,
    dtype: Any = None,
    device: Any = None,
) -> Tensor:
    """A tensor filled with a number, whose type gives the dtype unless one is named."""
    if isinstance(fill_value, Tensor):
        dtype = fill_value.dtype if dtype is None else dtype
        fill_value = fill_value.array.reshape(())
    elif dtype is None:
        dtype = scalar_dtype(_number(fill_value))
    array = xp.full(extents_of((size,)), fill_value, dtype=dtype, device=resolve(device))
    return Tensor(array)


zeros: Operation = from_shape("zeros", xp.zeros, "A tensor of zeros.")
ones: Operation = from_shape("ones", xp.ones, "A tensor of ones.")
empty: Operation = from_shape("empty", xp.empty, "A tensor whose elements are unspecified.")
zeros_like, ones_like, empty_like, full_like = map(like, (zeros, ones, empty, full))


@factory
def arange(
    start: Any = 0,
    end: Any = None,
    step: Any = 1,
    *,
    dtype: Any = None,
    device: Any = None,
) -> Tensor:
    """From `start` up to but without `end`. Integers give int64."""
    bounds = [_number(value) for value in ((0, start, step) if end is None else (start, end, step))]
    if bounds[2] == 0:
        raise RuntimeError("arange: the step must not be zero")
    whole = all(isinstance(value, int) for value in bounds)
    # As in PyTorch, the steps are taken in the widest dtype and then rounded.
    array = xp.arange(*bounds, device=resolve(device))
    dtype = int64 if whole and dtype is None else dtype_or_default(dtype)
    return Tensor(xp.astype(array, dtype, copy=False))


@factory
def linspace(
    start: Any,
    end: Any,
    steps: int,
    *,
    dtype: Any = None,
    device: Any = None,
) -> Tensor:
    """`steps` evenly spaced values, both ends among them."""
    array = xp.linspace(
        _number(start), _number(end), steps, dtype=dtype_or_default(dtype), device=resolve(device)
    )
    return Tensor(array)


@factory
def logspace(
    start: Any,
    end: Any,
    steps: int,
    base: float = 10.0,
    *,
    dtype: Any = None,
    device: Any = None,
) -> Tensor:
    """`base` to the powers that `linspace` gives."""
    powers = base ** xp.linspace(_number(start), _number(end), steps, device=resolve(device))
    return Tensor(xp.astype(powers, dtype_or_default(dtype)))


@factory
def eye(
    n: int,
    m: int | None = None,
    *,
    dtype: Any = None,
    device: Any = None,
) -> Tensor:
    """The identity matrix."""
    array = xp.eye(n, m, dtype=dtype_or_default(dtype), device=resolve(device))
    return Tensor(array)


@factory
def scalar_tensor(s: Any, *, dtype: Any = None, device: Any = None) -> Tensor:
    """A 0-d tensor of a number, which has the default dtype unless one is named."""
    return full((), s, dtype=dtype_or_default(dtype), device=device)


@factory
def empty_strided(size: Any, stride: Any, *, dtype: Any = None, device: Any = None) -> Tensor:
    """`empty`, with these strides in elements."""
    geometry = checked_geometry("empty_strided", size, stride, 0)
    return as_strided(empty(reach_of(geometry), dtype=dtype, device=device), size, stride).detach()


@factory
def empty_permuted(
    size: Any, physical_layout: Any, *, dtype: Any = None, device: Any = None
) -> Tensor:
    """`empty`, with its dimensions in this order in memory."""
    order = extents_of((physical_layout,))
    if sorted(order) != list(range(len(size))):
        raise RuntimeError(f"empty_permuted: {order} is no order of {len(size)} dimensions")
    made = empty([size[own] for own in order], dtype=dtype, device=device)
    return made.movedim(tuple(range(len(order))), order).detach()


def asarray(
    obj: Any,
    *,
    dtype: Any = None,
    device: Any = None,
    copy: bool | None = None,
    requires_grad: bool | None = None,
) -> Tensor:
    """`as_tensor`, which with `copy` always or never copies."""
    shared = as_tensor(obj, dtype if isinstance(obj, list | tuple) else None)
    made: Tensor = ops.asarray(shared, dtype, device=device, copy=copy)
    if requires_grad is None or requires_grad == made.requires_grad:
        return made
    return made.detach().requires_grad_(requires_grad)


def from_dlpack(ext_tensor: Any) -> Tensor:
    """A tensor that shares the memory of another library's array."""
    return Tensor(xp.from_dlpack(ext_tensor))
