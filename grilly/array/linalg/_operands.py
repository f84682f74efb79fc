"""Checks the operands of the linear algebra functions, and chooses their dtypes."""

import math

from numpy.linalg import LinAlgError

from grilly import _host, _native
from grilly._native import Array
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType, kind_of
from grilly.array._common._arguments import ArrayLike, common_dtype, default_float
from grilly.array._common._conversion import as_array, cast


def as_matrices(name: str, x: ArrayLike) -> Array:
    """The operand as a matrix or a stack of them."""
    x = as_array(x)
    if x.ndim < 2:
        raise LinAlgError(f"{name}: needs at least two dimensions, not shape {x.shape}")
    return x


def as_square_matrices(name: str, x: ArrayLike) -> Array:
    x = as_matrices(name, x)
    if x.shape[-1] != x.shape[-2]:
        raise LinAlgError(f"{name}: needs square matrices, not shape {x.shape}")
    return x


def floating_dtype(*arrays: Array) -> DType:
    """The dtype of results: the promoted one, with the default float for integers and booleans."""
    dtype = common_dtype(*arrays)
    return dtype if kind_of(dtype) in "fc" else default_float(arrays[0].device)


def working_dtype(*arrays: Array) -> DType:
    """The dtype of the arithmetic: that of results, but float32 for the 16-bit floats."""
    return _dtypes.computing_dtype(floating_dtype(*arrays))


def flattened(x: Array, dtype: DType) -> Array:
    """The matrices in `dtype`, shaped (batch, rows, columns). It may be a view of `x`."""
    return _views.reshaped(cast(x, dtype), (math.prod(x.shape[:-2]), *x.shape[-2:]))


def unflattened(result: Array, batch_shape: tuple[int, ...], dtype: DType) -> Array:
    """A result in `dtype`, with `batch_shape` for its first axis."""
    return _native.as_scalar(
        _views.reshaped(cast(result, dtype), (*batch_shape, *result.shape[1:]))
    )


def host_factors(name: str, x: Array, *others: Array) -> bool:
    """Whether the host is to factor `x`, and apply the factors to any `others`."""
    elements = sum([array.size for array in (x, *others)]) * (1 + min(x.shape[-2:]) // 8)
    return _host.takes(name, x, *others, elements=elements, dtype=working_dtype(x, *others))


def refuse_zeros(pivots: Array, message: str) -> None:
    """Raises LinAlgError if any pivot is zero. Waits for the device."""
    if (pivots == 0).any():
        raise LinAlgError(message)
