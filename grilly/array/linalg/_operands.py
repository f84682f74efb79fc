"""Checks the operands of the linear algebra functions, and chooses their dtypes."""

from numpy.linalg import LinAlgError

from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType, default_float, kind_of
from grilly.array._common._arguments import common_dtype
from grilly.array._common._conversion import cast


def check_matrices(name: str, x: Array) -> None:
    if x.ndim < 2:
        raise LinAlgError(f"{name}: needs at least two dimensions, not shape {x.shape}")


def check_square(name: str, x: Array) -> None:
    check_matrices(name, x)
    if x.shape[-1] != x.shape[-2]:
        raise LinAlgError(f"{name}: needs square matrices, not shape {x.shape}")


def floating_dtype(*arrays: Array) -> DType:
    """The dtype of results: the promoted one, with the default float for integers and booleans."""
    dtype = common_dtype(*arrays)
    return dtype if kind_of(dtype) in "fc" else default_float()


def working_dtype(*arrays: Array) -> DType:
    """The dtype of the arithmetic: that of results, but float32 for the 16-bit floats."""
    return _dtypes.computing_dtype(floating_dtype(*arrays))


def working(x: Array) -> Array:
    return cast(x, working_dtype(x))


def finished(result: Array, x: Array) -> Array:
    """What was computed from `working(x)`, in the precision of `x`. A real result stays real."""
    dtype = floating_dtype(x)
    return cast(result, dtype if result.dtype.kind == "c" else _dtypes.real_dtype(dtype))
