"""Shapes, dtypes, axes and operands, as SciPy's sparse classes take them."""

import math
import operator
from collections.abc import Container, Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse, sparray

import grilly.array as xp
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType
from grilly.array._common._conversion import asarray, first_array_in
from grilly.scipy.sparse._twin import CLASSES

Shape = tuple[int, ...]
_LARGEST_INT32 = 2**31 - 1


def index_dtype(largest: int, *kept: Array) -> DType:
    """int32, unless it cannot hold `largest` or the dtype of one of `kept`."""
    fit = all(np.can_cast(it.dtype, _dtypes.int32) for it in kept)
    return _dtypes.int32 if fit and largest <= _LARGEST_INT32 else _dtypes.int64


def data_dtype(dtype: Any) -> DType:
    found = _dtypes.default_float() if dtype is None else _dtypes.as_dtype(dtype)
    if found.itemsize == 2 and found.kind not in "iu":
        raise ValueError(f"scipy.sparse does not support dtype {found}; use float32")
    return found


def is_scalar(value: Any) -> bool:
    if type(value) is Array or isinstance(value, np.ndarray):
        return bool(value.ndim == 0)
    return bool(np.isscalar(value))


def is_integer(value: Any) -> bool:
    if type(value) is int:
        return True
    if issparse(value) or isinstance(value, list | tuple) or getattr(value, "ndim", 0):
        return False
    try:
        operator.index(value)
    except TypeError:
        if is_scalar(value) and np.asarray(value).dtype.kind == "f" and value % 1 == 0:
            raise ValueError(f"an index or extent must be an integer, not {value!r}") from None
        return False
    return True


def is_shape(value: Any) -> bool:
    return isinstance(value, tuple) and all(map(is_integer, value))


def shape_of(given: Sequence[Any], allowed: Container[int], size: int | None = None) -> Shape:
    """From the extents, or from a sequence that holds them. With `size`, one may be negative."""
    if len(given) == 0:
        raise TypeError("a shape needs at least one extent")
    extents = given[0] if len(given) == 1 and np.iterable(given[0]) else given
    shape = tuple([operator.index(it) for it in extents])
    if len(shape) not in allowed:
        raise ValueError(f"this format cannot have the {len(shape)} axes of shape {shape}")
    unknown = sum(it < 0 for it in shape)
    if unknown > (size is not None):
        raise ValueError(f"the shape {shape} has too many negative extents")
    if size is None:
        return shape
    known = math.prod(it for it in shape if it >= 0)
    filled = tuple([size // known if it < 0 else it for it in shape])
    if math.prod(filled) != size:
        raise ValueError(f"cannot reshape {size} elements into shape {shape}")
    return filled


def axes_of(axis: Any, ndim: int) -> tuple[int, ...] | None:
    """None stands for all."""
    if axis is None:
        return None
    given = axis if isinstance(axis, tuple) else (axis,)
    if not all(isinstance(it, int | np.integer) for it in given):
        raise TypeError(f"axis must be an integer or a tuple of integers, not {axis!r}")
    if not given or not all(-ndim <= it < ndim for it in given):
        raise ValueError(f"axis {axis} is out of range for {ndim} axes")
    axes = tuple([int(it) % ndim for it in given])
    if len(set(axes)) < len(axes):
        raise ValueError(f"axis {axis} names an axis twice")
    return None if len(axes) == ndim else axes


def device_among(*values: Any) -> Device | None:
    inner = first_array_in([it for it in values if type(it) in (Array, tuple)])
    return None if inner is None else inner.device


def as_dense(value: Any, device: Device | None, dtype: Any = None) -> Array:
    """A Grilly array stays on its own device."""
    if type(value) is not Array:
        if getattr(value, "dtype", _dtypes.bool_).kind != "c":
            return asarray(value, dtype, device=device)
        value = asarray(value, device=device)
    array: Array = value
    return array if dtype is None else array.astype(dtype, copy=False)


def as_indices(value: Any, device: Device | None) -> Array:
    """Whole numbers in a float's dtype pass, as in SciPy."""
    # Indices that NumPy can reach would have to be checked at every use.
    indices = value if type(value) is Array else asarray(value, device=device, copy=True)
    if indices.dtype.kind in "iu":
        return indices
    if indices.dtype.kind == "c" or xp.any(indices % 1 != 0):
        raise ValueError(f"indices must be whole numbers, and these {indices.dtype} are not")
    return indices.astype(_dtypes.int64)


def on_device(matrix: Any, device: Device | None = None) -> Any:
    """Any sparse matrix as one of ours whose format has arrays."""
    if getattr(matrix, "_fields", None):
        matrix._settle()
        return matrix
    if hasattr(matrix, "_fields"):
        matrix = matrix._lowered()
    if matrix.format in ("lil", "dok"):
        matrix = matrix.tocsr() if matrix.format == "lil" else matrix.tocoo()
    return CLASSES[matrix.format, isinstance(matrix, sparray)]._from_scipys(matrix, device)


def operand(value: Any, device: Device) -> Any:
    """A container of ours, a Grilly array or a number; else `NotImplemented`."""
    if type(value) is Array or np.isscalar(value):
        return value
    if issparse(value):
        return on_device(value, device)
    if not isinstance(value, list | tuple):
        value = np.asarray(value)
        if value.ndim == 0 and value.dtype == object:
            return NotImplemented
    return asarray(value, device=device)
