"""Tensors from other data, and between dtypes and devices."""

import functools
from collections.abc import Callable, Container
from typing import Any

import numpy as np

import grilly.array as xp
from grilly.array import fused
from grilly_nn._runtime import _devices
from grilly_nn._runtime._dtypes import (
    FLOATING,
    HALVES,
    INEXACT,
    DType,
    as_dtype,
    common_dtype,
    complex_of,
    float32,
    get_default_dtype,
    promotion,
    scalar_dtype,
)
from grilly_nn._runtime._layouts import checked_format
from grilly_nn.autograd._graph import edge_of
from grilly_nn.autograd._modes import state
from grilly_nn.autograd._primitive import on_one_device, ops, primitive, widened
from grilly_nn.autograd._tensor import Array, Tensor, unwrapped

_common_dtype = functools.cache(promotion)
_KINDS_THAT_HOLD: dict[type, str] = {int: "iufVc", float: "fVc"}
_LOWERED = frozenset((float32, *HALVES))
_in_c_order = primitive("contiguous", lambda x: x.copy("C"), lambda g: g)
_checked = primitive(
    "checked", lambda x, valid, error: fused.checked(x, valid, error), lambda g: g, None
)


def _plain(data: Any, dtypes: set[Any]) -> Any:
    """Nested lists with their tensors' values. Adds the dtypes of those that have one to `dtypes`.

    As in PyTorch, a tensor of one element in a list is a number.
    """
    if isinstance(data, Tensor):
        data = data.numpy(force=True).reshape(() if data.numel() == 1 else data.shape)
    if isinstance(data, list | tuple):
        kinds = set(map(type, data))
        if not kinds <= {bool, int, float}:
            return [_plain(item, dtypes) for item in data]
        dtypes.update(scalar_dtype(kind()) for kind in kinds)
    elif hasattr(data, "dtype"):
        dtypes.add(np.asarray(data).dtype)
    elif isinstance(data, int | float | complex):
        dtypes.add(scalar_dtype(data))
    return data


def _array_from(data: Any, dtype: Any, device: Any, copy: bool | None) -> xp.ndarray:
    if not isinstance(data, Array | np.ndarray):
        dtypes: set[Any] = set()
        data = _plain(data, dtypes)
        if dtype is None:
            data = np.asarray(data)
            if data.dtype.kind in "fc":
                default = get_default_dtype()
                untyped = default if data.dtype.kind == "f" else complex_of(default)
                found = functools.reduce(promotion, dtypes) if dtypes else untyped
                dtype = found if found.kind in INEXACT else untyped
    if isinstance(data, np.ndarray) and not data.dtype.isnative:
        data = data.astype(data.dtype.newbyteorder("="))
    if isinstance(data, np.ndarray) and dtype is not None and data.dtype.kind == "f":
        # Narrowing before the upload spares a device without float64.
        data = data.astype(dtype, copy=False)
    device = None if device is None else _devices.resolve(device)
    array = xp.asarray(data, dtype=dtype, device=device, copy=copy)
    if type(array) is not Array:
        raise TypeError(f"a tensor cannot hold {array.dtype}")
    return array


def tensor(
    data: Any,
    dtype: Any = None,
    device: Any = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A new leaf with a copy of `data`. Python floats take the default dtype."""
    return Tensor(_array_from(unwrapped(data), dtype, device, True), requires_grad=requires_grad)


def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Tensor:
    """A tensor or a Grilly array without a copy, unless `dtype` or `device` calls for one."""
    if isinstance(data, Tensor):
        return data if dtype is None and device is None else converted(data, dtype, device)
    return Tensor(_array_from(data, dtype, device, None))


def as_operand(data: Any, like: Tensor | None) -> Tensor:
    """A module's input. A tensor on `cpu`, and other data, go to the device of `like`.

    Other data of float64, which is NumPy's default, takes the floating dtype of `like`.
    """
    if like is None:
        return as_tensor(data)
    if isinstance(data, Tensor):
        return data if data.array.device is like.array.device else on_one_device(data, like)[0]
    if not isinstance(data, Array | np.ndarray):
        data = np.asarray(_plain(data, set()))
    floating = like.dtype if like.dtype.kind in FLOATING else get_default_dtype()
    dtype = floating if data.dtype == "float64" else None
    return Tensor(_array_from(data, dtype, like.device, None))


def converted(x: Tensor, dtype: Any = None, device: Any = None, copy: bool = False) -> Tensor:
    """`x` with this dtype on this device, differentiably; `x` itself if nothing changes."""
    dtype = x.array.dtype if dtype is None else as_dtype(dtype)
    if x.array.dtype.kind == "c" and dtype.kind not in "cb":
        x, copy = ops.real(x), True
    result: Tensor = ops.astype(x, dtype, copy=copy, device=device)
    return result


def destination(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
    """The dtype and the device, or None for each, that the arguments of `to` name."""
    dtype, device = kwargs.pop("dtype", None), kwargs.pop("device", None)
    # Transfers never block, so either value holds.
    kwargs.pop("non_blocking", None)
    checked_format(kwargs.pop("memory_format", None))
    if kwargs:
        raise TypeError(f"to: unexpected argument {next(iter(kwargs))!r}")
    for given in args:
        if isinstance(given, Tensor):
            dtype, device = given.dtype, given.device
        elif isinstance(given, type | np.dtype):
            dtype = given
        elif given is not None and not isinstance(given, bool):
            device = given
    return (
        None if dtype is None else as_dtype(dtype),
        None if device is None else _devices.resolve(device),
    )


def promoted(*operands: Any) -> list[Any]:
    """Tensors cast to their common dtype by PyTorch's rules. Python scalars stay as they are."""
    if len(operands) == 2 and isinstance(operands[0], Tensor):
        first, second = operands[0].array, operands[1]
        if first.dtype.kind in _KINDS_THAT_HOLD.get(type(second), ""):
            return list(operands)
        if isinstance(second, Tensor) and first.ndim and second.array.ndim:
            dtype = _common_dtype(first.dtype, second.array.dtype)
            return [x if x.array.dtype == dtype else converted(x, dtype) for x in operands]
    tensors = [x for x in operands if isinstance(x, Tensor)]
    if not tensors:
        return promoted(as_tensor(operands[0]), *operands[1:])
    like = max(tensors, key=lambda x: x.array.ndim)
    read = [
        as_operand(x, like)
        if type(x) is Array or not isinstance(x, int | float | complex | np.generic)
        else x.item()
        if isinstance(x, np.generic)
        else x
        for x in operands
    ]
    dtype = common_dtype(map(unwrapped, read))
    return [converted(x, dtype) if isinstance(x, Tensor) else x for x in read]


def in_float32(formula: Callable[..., Any], *operands: Any) -> Any:
    """`formula(*operands)`. If they promote to 16 bits it runs in float32 and is rounded once."""
    if not any(isinstance(x, Tensor) and x.array.dtype in HALVES for x in operands):
        return formula(*operands)
    dtype = next(x.dtype for x in promoted(*operands) if isinstance(x, Tensor))
    result = formula(*map(widened, operands))
    return converted(result, dtype) if dtype in HALVES else result


def contiguous(x: Tensor) -> Tensor:
    """`x` if it is in C order, else a copy in that order."""
    return x if x.array.flags.c_contiguous else _in_c_order(x)


def checked(x: Tensor, valid: Tensor, error: Exception) -> Tensor:
    """A copy of `x`. Unless all is valid, reading it or any result of it raises `error`."""
    return _checked(*on_one_device(x, valid), error=error)


def read_only(copy: Tensor) -> Tensor:
    """A copy that stands for a view of PyTorch's, so that a write to it raises and is not lost."""
    copy.array.setflags(write=False)
    return copy


def inexact(x: Any) -> Tensor:
    """`x`, in the default dtype if it holds integers or booleans."""
    result = x if isinstance(x, Tensor) else as_tensor(x)
    return converted(result, get_default_dtype()) if result.array.dtype.kind in "biu" else result


def lower_precision(*tensors: Any) -> tuple[Any, ...]:
    """Within `autocast`, the tensors with float32 and 16-bit floats in its dtype. None passes."""
    dtype = state.autocast_dtype
    if dtype is None:
        return tensors
    return _recast(tensors, _LOWERED, dtype)


def lowered_operand(x: Tensor | None, dtype: DType) -> Tensor | None:
    """As `lower_precision`, for a tensor that only goes into an operation and reaches no caller.

    It adds no node: the copy has the edge of `x`, along which backward restores the dtype.
    """
    if x is None or x.array.dtype is dtype or x.array.dtype not in _LOWERED:
        return x
    lowered = Tensor(xp.asarray(x.array, dtype))
    lowered._edge = edge_of(x) if state.grad_enabled else None
    return lowered


def full_precision(*tensors: Any) -> tuple[Any, ...]:
    """Within `autocast`, the tensors with 16-bit floats in float32. None passes."""
    return tensors if state.autocast_dtype is None else _recast(tensors, HALVES, float32)


def _recast(tensors: tuple[Any, ...], sources: Container[DType], dtype: Any) -> tuple[Any, ...]:
    recast = list(tensors)
    for position, x in enumerate(tensors):
        if isinstance(x, Tensor) and x.array.dtype is not dtype and x.array.dtype in sources:
            recast[position] = ops.astype(x, dtype, copy=False)
    return tuple(recast)
