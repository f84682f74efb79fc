"""The least or the largest element under a footprint of any shape."""

from typing import Any

import numpy as np
import scipy.ndimage
from numpy.typing import NDArray

from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.filters.edges import Edges, by_scipy, in_dtype, padded, windows
from grilly._ops.filters.exact import filter_primitive
from grilly._ops.filters.lines import summing_dtype
from grilly._ops.filters.taps import Join, join_taps
from grilly._ops.primitive import Outline, Result
from grilly._ops.reduce import identity_of, reduce
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType


def _rule(
    operation: str, x: Array, footprint: Array, heights: Array | None, edges: Edges, dtype: DType
) -> Outline:
    """The "minimum" of `x - heights`, or the "maximum" of `x + heights`, under the footprint.

    Both fill the window of `edges`, whose fill has a value of the dtype of `x`.
    """
    return Outline(Result(x.shape, dtype), x.size * ((footprint.size + 3) // 4))


def _on_host(
    operation: str,
    data: NDArray[Any],
    footprint: NDArray[Any],
    heights: NDArray[Any] | None,
    edges: Edges,
    dtype: DType,
) -> Any:
    if operation == "minimum":
        options = {"footprint": footprint, "structure": heights, "output": dtype}
        return by_scipy(scipy.ndimage.grey_erosion, data, edges, **options)
    # A dilation turns its window round, so it is given the mirror image.
    heights = None if heights is None else np.flip(heights)
    options = {"footprint": np.flip(footprint), "structure": heights, "output": dtype}

    def dilation(whole: NDArray[Any], origin: Any, **others: Any) -> Any:
        turned = -np.asarray(origin) - 1 + np.array(footprint.shape) % 2
        return scipy.ndimage.grey_dilation(whole, origin=turned.tolist(), **others)

    return by_scipy(dilation, data, edges, **options)


def _composed(
    operation: str, x: Array, footprint: Array, heights: Array | None, edges: Edges, dtype: DType
) -> Array:
    each = windows(padded(x, edges), footprint.shape)
    if heights is not None:
        each = each - heights if operation == "minimum" else each + heights
    neutral = each.dtype.type(identity_of(operation, each.dtype))
    each = OPERATIONS["where"](in_dtype(footprint, _dtypes.bool_), each, neutral)
    axes = tuple(range(x.ndim, 2 * x.ndim))
    return in_dtype(reduce(operation, each, axes, False, each.dtype), dtype)


def _on_device(
    operation: str, x: Array, footprint: Array, heights: Array | None, edges: Edges, dtype: DType
) -> Array:
    computing = x.dtype if heights is None else summing_dtype(x.dtype, x.dtype)
    is_least = operation == "minimum"
    whole = padded(x, edges)
    return join_taps(
        Join.EXTREME, whole, footprint, computing, dtype, heights=heights, is_least=is_least
    )


extreme_under = filter_primitive(
    "extreme_under", _rule, host=_on_host, device=_on_device, composed=_composed
)
