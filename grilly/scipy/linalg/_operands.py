"""Converts and checks the operands of the linear algebra functions, and chooses their dtypes."""

from typing import Any

import numpy as np
import scipy

from grilly import _native
from grilly._native import Array
from grilly._ops.linalg.for_scipy.reports import NOT_FINITE, all_finite
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType, UnsupportedDTypeError, default_float, kind_of
from grilly._runtime._recording import is_recording
from grilly._runtime._warnings import warn
from grilly.array._common._arguments import broadcast_shape
from grilly.array._common._checked import checked
from grilly.array._common._conversion import as_arrays

# That release changed some results' shapes, and which arrays are overwritten.
SINCE_1_18 = tuple(map(int, scipy.__version__.split(".")[:2])) >= (1, 18)


def operands(name: str, *given: Any) -> list[Array]:
    """As arrays on one device. They are no `Operand`s, since `overwrite_` needs the originals."""
    if any(isinstance(x, np.ma.MaskedArray) for x in given):
        raise UnsupportedDTypeError(f"{name}: no device holds a masked array")
    arrays = as_arrays(name, *given)
    if SINCE_1_18 and (odd := [x.dtype for x in arrays if x.dtype.char in "?e"]):
        warn(f"{name}: SciPy has deprecated arguments of dtype {odd[0]}", DeprecationWarning)
    return arrays


def floating(dtype: DType) -> DType:
    """One of LAPACK's four, with the default float for all integers."""
    return _dtypes.computing_dtype(dtype) if kind_of(dtype) in "fc" else default_float()


def lapack_dtype(*arrays: Array) -> DType:
    """As SciPy picks a routine, which gives float32 to whatever has at most 16 bits."""
    return _dtypes.promote(
        [_dtypes.float32 if x.itemsize <= 2 else floating(x.dtype) for x in arrays]
    )


def check_matrices(name: str, a: Array) -> None:
    if a.ndim < 2:
        raise ValueError(f"{name}: needs at least two dimensions, not shape {a.shape}")


def check_square(name: str, a: Array) -> None:
    check_matrices(name, a)
    if a.shape[-1] != a.shape[-2]:
        raise ValueError(f"{name}: needs square matrices, not shape {a.shape}")


def as_columns(name: str, b: Array, rows: int) -> Array:
    """Right-hand sides as matrices. Only an array of one dimension is a vector."""
    columns = b[:, None] if b.ndim == 1 else b
    if b.ndim == 0 or columns.shape[-2] != rows:
        raise ValueError(f"{name}: right sides of shape {b.shape} do not fit {rows} equations")
    return columns


def shaped_like(x: Array, b: Array) -> Array:
    """The solutions for `as_columns(b)`, as vectors if `b` is one."""
    return x[..., 0] if b.ndim == 1 else x


def aligned(name: str, dtype: DType, *stacks: Array) -> list[Array]:
    """The stacks of matrices with that dtype, and with their batch axes broadcast."""
    batch_shape = broadcast_shape(name, *[x.shape[:-2] for x in stacks])
    return [
        _views.broadcast(x.astype(dtype, copy=False), batch_shape + x.shape[-2:]) for x in stacks
    ]


def if_finite(check_finite: Any, x: Array, *others: Array) -> Array:
    """`x`, which holds SciPy's ValueError unless it and the others are finite. Does not wait.

    So the error comes from the call, if that waits for anything computed from `x`.
    """
    if not (check_finite and x.size):
        return x
    return checked(x, all_finite(x, *others), ValueError(NOT_FINITE))


def matrices(name: str, a: Any, check_finite: Any) -> Array:
    """The one operand of a factorisation, in its dtype and with its check."""
    (matrix,) = operands(name, a)
    check_matrices(name, matrix)
    return if_finite(check_finite, matrix.astype(lapack_dtype(matrix), copy=False))


def may_read() -> bool:
    """Whether a call may read data for the sake of a warning; not under `jit`, `grad` or `vmap`."""
    _native.note_escape()
    return not (is_recording() or _native.is_observed())
