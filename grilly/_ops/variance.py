"""The variance of real numbers, in two passes: squares less the squared mean would cancel."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.reduce import reduce, reduced_shape
from grilly._runtime._dtypes import DType

_Axes = tuple[int, ...]


def _rule(x: Array, axes: _Axes, keepdims: bool, dtype: DType, freedom: int, root: bool) -> Outline:
    """The squared deviations from the mean, summed and divided by `freedom`; or the root of that.

    `x` is not empty, and promotes to `dtype`, which is float32 or float64.
    """
    return Outline(Result(reduced_shape(x.shape, axes, keepdims), dtype))


def _on_host(
    data: NDArray[Any], axes: _Axes, keepdims: bool, dtype: DType, freedom: int, root: bool
) -> Any:
    total: Any = np.add.reduce
    mean = total(data, axes, dtype, None, True)
    mean /= data.size // mean.size
    squares = np.subtract(data, mean, dtype=dtype)
    squares *= squares
    result = total(squares, axes, dtype, None, keepdims) / freedom
    return np.sqrt(result) if root else result


def _composed(
    x: Array, axes: _Axes, keepdims: bool, dtype: DType, freedom: int, root: bool
) -> Array:
    count = math.prod([x.shape[axis] for axis in axes])
    mean = reduce("add", x, axes, True, dtype) / count
    deviations = (x if x.dtype == dtype else _native.convert(x, dtype)) - mean
    result = reduce("add", deviations * deviations, axes, keepdims, dtype) / freedom
    return OPERATIONS["sqrt"](result) if root else result


variance = primitive("variance", _rule, host=_on_host, composed=_composed)
