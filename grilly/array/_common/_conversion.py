"""Into and out of Grilly arrays: other data, other dtypes and other devices."""

import itertools
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.concatenate import concatenate
from grilly._runtime import _device, _dtypes
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType, kind_of
from grilly._runtime._observing import observe
from grilly.array._common._arguments import (
    MOST_DIMENSIONS,
    DeviceLike,
    DTypeLike,
    common_dtype,
    device_like,
    dtype_or,
    ndim_of,
)
from grilly.array._common._deprecations import deprecated
from grilly.array._common._order import copy_in, fits

PYTHON_NUMBERS = frozenset([bool, int, float, complex])
_SEQUENCES = frozenset([list, tuple])
# NumPy makes a new, aligned array of these.
_PLAIN = PYTHON_NUMBERS | _SEQUENCES
# Deeper lists are not searched for objects with `__array__`, since one may hold itself many times.
_DEEPEST_WRAPPER = 2


def check_keeps_imaginary(x: Array, dtype: DType) -> None:
    if x.dtype.kind == "c" and kind_of(dtype) not in "bc":
        raise TypeError(
            f"casting {x.dtype} to {dtype} would discard the imaginary parts; take real(x) first"
        )


def cast(x: Array, dtype: DType) -> Array:
    """`x` itself if it has the dtype, else a converted copy."""
    if x.dtype == dtype:
        return x
    check_keeps_imaginary(x, dtype)
    return copy_in("astype", "K", x, dtype)


def _from_array(x: Array, dtype: DType, device: Device, copy: bool | None) -> Array:
    if x.dtype == dtype and x.device is device:
        if copy:
            return copy_in("asarray", "K", x, dtype)
        # Equal dtypes can differ in their scalar type, as `longlong` and `int64` do.
        return x if x.dtype is dtype else _native.view(x, x.shape, x._strides, dtype=dtype)
    if copy is False:
        raise ValueError(
            f"asarray: copy=False, but going from {x.dtype} on {x.device} to {dtype} on {device}"
            " needs a copy"
        )
    x = cast(x, dtype)
    if x.device is device:
        return x
    if x.device.kind == "host":
        return _native.snapshot(device._context, _native.read_host(x))
    return _native.adopt_host(device._context, _native.copy_to_numpy(x, True))


def can_share(data: NDArray[Any]) -> bool:
    whole_elements = not any(stride % data.itemsize for stride in data.strides)
    return data.flags.aligned and data.dtype.isnative and whole_elements


def is_number(value: Any) -> bool:
    """Python's or NumPy's. Our scalars pass for NumPy's, but using one as such would wait."""
    return type(value) is not Array and isinstance(value, int | float | complex | np.generic)


def _holds_python_numbers_only(obj: Any) -> bool:
    if isinstance(obj, list | tuple):
        return all(map(_holds_python_numbers_only, obj))
    return isinstance(obj, range | int | float | complex) and not isinstance(obj, np.generic)


def _is_made_anew(obj: Any, dtype: DType | None) -> bool:
    """Whether NumPy's array of it is a copy already, so that a snapshot would be a second."""
    if isinstance(obj, np.ndarray):
        return dtype is not None and obj.dtype != dtype
    return isinstance(obj, np.generic)


def _from_other(obj: Any, dtype: DType | None, device: Device, copy: bool | None) -> Array:
    shares = device.kind == "host"
    if copy is False and not shares:
        raise ValueError(f"asarray: copy=False, but host data must be copied to reach {device}")
    if copy is not False and hasattr(obj, "__array__") and not _is_made_anew(obj, dtype):
        # NumPy warns when it asks for a copy and `__array__` cannot make one, as with PyTorch.
        obj = np.asarray(obj, dtype)
        if not shares and _dtypes.is_supported(obj.dtype):
            return _native.snapshot(device._context, obj)
    data = np.array(obj, dtype, copy=copy if shares else True)
    dtype_found = _dtypes.as_dtype(data.dtype if data.dtype.isnative else data.dtype.newbyteorder())
    if dtype is None and not _native.options.double_by_default and _holds_python_numbers_only(obj):
        dtype_found = _dtypes.defaulted(dtype_found)
    if data.dtype != dtype_found or not (type(obj) in _PLAIN or can_share(data)):
        if copy is False:
            raise ValueError("asarray: copy=False, but the data is unaligned or byte-swapped")
        data = data.astype(dtype_found)
    return _native.adopt_host(device._context, data)


def first_array_in(nested: Sequence[Any]) -> Array | None:
    """One of the Grilly arrays in nested lists and tuples, if they hold any."""
    level = nested
    for _ in range(MOST_DIMENSIONS):
        types = set(map(type, level))
        if types <= PYTHON_NUMBERS:
            return None
        if Array in types:
            return next(item for item in level if type(item) is Array)
        if not (types & _SEQUENCES or any(issubclass(type_, list | tuple) for type_ in types)):
            return None
        # By identity, so that a list which holds itself cannot multiply.
        inner = {id(item): item for item in level if isinstance(item, list | tuple)}
        level = list(itertools.chain.from_iterable(inner.values()))
    raise ValueError(f"asarray: the sequences are nested more than {MOST_DIMENSIONS} deep")


def _as_item(x: Array, dtype: DType, device: Device) -> Array:
    if x._is_scalar and dtype.kind == "i" and dtype != x.dtype and x.dtype.kind != "c":
        # An assignment that nobody listens to refuses a value on the host that does not fit.
        held = _native.adopt_host(x.device._context, np.zeros((), dtype))
        with observe(None):
            held[()] = x
        x = held
    return _from_array(x, dtype, device, None)


def _stacked(items: Sequence[Any], dtype: DType | None, device: Device) -> Array:
    parts = [
        _as_item(item, dtype_or(dtype, item.dtype), device)
        if type(item) is Array
        else asarray(item, dtype, device=device)
        for item in items
    ]
    if len(shapes := dict.fromkeys(part.shape for part in parts)) > 1:
        listed = ", ".join(map(str, shapes))
        raise ValueError(f"asarray: the sequence is inhomogeneous, with shapes {listed}")
    ndim_of("asarray", parts[0].ndim + 1)
    return concatenate(tuple([part[None] for part in parts]), 0, common_dtype(*parts))


def with_our_arrays(given: Any, depth: int = 0) -> Any:
    """`given` with each object whose `__array__` gives one of ours replaced by that; else None.

    NumPy refuses such an object, which a ported program can have.
    """
    if isinstance(given, list | tuple) and depth < _DEEPEST_WRAPPER:
        found = [with_our_arrays(item, depth + 1) for item in given]
        if any(it is not None for it in found):
            return [item if it is None else it for item, it in zip(given, found, strict=True)]
    elif type(given) is not Array and hasattr(given, "__array__"):
        return inner if type(inner := given.__array__()) is Array else None
    return None


def _asked_for(wrapper: Any, dtype: DType | None, copy: bool) -> tuple[Any, bool | None]:
    """What its `__array__` gives when told whether to copy, and what is left of that option."""
    try:
        return wrapper.__array__(dtype, copy=copy), None if copy else False
    except TypeError:
        deprecated("2.0", "__array__ should take the keyword arguments dtype and copy")
    if not copy:
        raise ValueError("asarray: copy=False, but this __array__ cannot promise to make none")
    return wrapper.__array__(), True


def _copy_option(given: Any) -> bool | None:
    if isinstance(given, str):
        raise ValueError(f"asarray: copy must be True, False or None, not {given!r}")
    # NumPy's own enumeration has a member for each of the three.
    return None if getattr(given, "name", None) == "IF_NEEDED" else bool(given)


def _in_order(x: Array, order: str, copy: bool | None) -> Array:
    if not copy and fits("asarray", order, x):
        return x
    if copy is False:
        raise ValueError(f"asarray: copy=False, but order {order!r} needs a copy")
    return copy_in("asarray", order, x, x.dtype)


def asarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    like: Any = None,
) -> Array:
    """An array from a Grilly or NumPy array, a scalar, a nested sequence or a buffer.

    A Grilly array that already fits comes back as it is, unless `copy` is true. Other data is
    copied for a Vulkan device: from 1 MiB straight to it, and otherwise when a kernel first needs
    it. On `cpu` its memory is shared where possible. `copy=False` shares it on any device, and
    raises ValueError if a copy is needed. Lists that hold Grilly arrays are stacked on their
    device. Data that no device holds, such as text, gives NumPy's own array.

    >>> asarray([[1, 2], [3, 4]], dtype="float32").shape
    (2, 2)
    """
    if like is not None:
        device = device_like(device, like)
    if copy is not None and type(copy) is not bool:
        copy = _copy_option(copy)
    if order is not None and order != "K":
        if hasattr(a, "__array__") and not isinstance(a, Array | np.ndarray | np.generic):
            # Its `__array__` is told to copy, and the order may then need no second copy.
            return _in_order(asarray(a, dtype, device=device, copy=copy), order, copy and None)
        return _in_order(asarray(a, dtype, device=device, copy=copy and None), order, copy)
    if type(a) is Array:
        target = a.device if device is None else Device(device)
        x = _from_array(a, dtype_or(dtype, a.dtype), target, copy)
        if not x._is_scalar:
            return x
        # A scalar never changes, and the array made from it can be written.
        return x[...] if copy is False else _native.convert(x, x.dtype)
    chosen = None if dtype is None else _dtypes.as_dtype(dtype)
    if isinstance(a, list | tuple) and (inner := first_array_in(a)) is not None:
        if copy is False:
            raise ValueError("asarray: copy=False, but a sequence of arrays must be copied")
        return _stacked(a, chosen, inner.device if device is None else Device(device))
    try:
        return _from_other(a, chosen, _device.resolve(device), copy)
    except ValueError:
        if (ours := with_our_arrays(a)) is None:
            raise
    if type(ours) is Array and copy is not None:
        ours, copy = _asked_for(a, chosen, copy)
    return asarray(ours, dtype, device=device, copy=copy)


def as_array(x: Any) -> Array:
    """`asarray` for a function's operand."""
    return x if type(x) is Array else asarray(x)


def as_arrays(name: str, *operands: Any) -> list[Array]:
    """The operands as arrays on the one device that those which are arrays already share."""
    devices = dict.fromkeys(x.device for x in operands if type(x) is Array)
    if len(devices) > 1:
        listed = " and ".join(map(str, devices))
        raise ValueError(
            f"{name}: the arrays are on different devices, {listed}; move one with to_device"
        )
    device = next(iter(devices), None)
    return [x if type(x) is Array else asarray(x, device=device) for x in operands]


def asnumpy(x: Any, /) -> NDArray[Any]:
    """A NumPy copy of `x`. Waits for the device, and downloads what the host does not have.

    Unlike `numpy.asarray(x)`, the result shares nothing, so `x` stays on its device at full speed.

    >>> asnumpy(asarray([1, 2]) * 2)
    array([2, 4])
    """
    return _native.copy_to_numpy(x, False) if type(x) is Array else np.array(x, order="C")


def _restore_host_sides() -> None:
    """A forked child may read what came from NumPy or went there, however large."""
    for device in _device.opened:
        _native.restore_host_sides(device._context)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_restore_host_sides)
