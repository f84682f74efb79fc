"""The small steps of which the layers' forms are made. All of them take empty arrays."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.concatenate import concatenate
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.reduce import reduce, reduced_shape
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType

where, exp, log, square = (OPERATIONS[name] for name in ("where", "exp", "log", "square"))


def have_shaders(*arrays: Array) -> bool:
    """Whether kernels that compute in float32 suit these. If not, a device composes too."""
    return all(x.size and x.dtype != _dtypes.float64 for x in arrays)


def cast(x: Array, dtype: DType) -> Array:
    return x if x.dtype == dtype else _native.convert(x, dtype)


def widened(x: Array) -> Array:
    """`x` in the dtype in which its sums are kept."""
    return cast(x, _dtypes.computing_dtype(x.dtype))


def widened_on_host(data: NDArray[Any]) -> NDArray[Any]:
    return data.astype(_dtypes.computing_dtype(data.dtype), copy=False)


def filled(like: Array, shape: Sequence[int], value: float) -> Array:
    """On the device of `like`, and in the dtype of its sums."""
    return _native.full(like.device._context, shape, _dtypes.computing_dtype(like.dtype), value)


def total(x: Array, *axes: int, keepdims: bool = False) -> Array:
    if x.size == 0:
        return cast(filled(x, reduced_shape(x.shape, axes, keepdims), 0), x.dtype)
    return reduce("add", x, axes, keepdims, x.dtype)


def stack(parts: Sequence[Array], axis: int = 0) -> Array:
    new_axis = (*(slice(None),) * axis, None)
    return concatenate(tuple([part[new_axis] for part in parts]), axis, parts[0].dtype)


def inverse_deviation(variance: Array, epsilon: float) -> Array:
    return 1 / OPERATIONS["sqrt"](variance + epsilon)


def weighted(x: Array, weight: Array | None, bias: Array | None = None) -> Array:
    """`x * weight + bias`, in the dtype of `x`."""
    x = x if weight is None else x * cast(weight, x.dtype)
    return x if bias is None else x + cast(bias, x.dtype)
