"""Running sums and products. They absorb pending elementwise operands, and wait for nothing."""

import numpy as np

from grilly import _host, _native
from grilly._native import Array
from grilly._ops.reduce import identity_of
from grilly._ops.scan import scan
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import ArrayLike, DTypeLike, axis_of
from grilly.array._common._conversion import as_array, cast
from grilly.array._common._function import function
from grilly.array._common._order import along_in_order
from grilly.array._common._out import deliver
from grilly.array._common._reduction import total_dtype


def _accumulate(
    name: str,
    operation: str,
    x: Array,
    axis: int | None,
    given_dtype: DTypeLike | None,
    include_initial: bool,
) -> Array:
    if x.ndim == 0:
        x = x[None]
    if axis is None and x.ndim > 1:
        raise ValueError(f"{name}: an array of shape {x.shape} needs an axis")
    axis = axis_of(name, 0 if axis is None else axis, x.ndim)
    dtype = total_dtype(x, given_dtype)
    computing = _dtypes.computing_dtype(dtype)
    if x.dtype.kind == "c" or computing != dtype:
        x = cast(x, dtype)
    if x.size == 0:
        shape = (*x.shape[:axis], x.shape[axis] + include_initial, *x.shape[axis + 1 :])
        return _native.full(x.device._context, shape, dtype, identity_of(operation, dtype))

    def running(x: Array, axis: int) -> Array:
        if not _host.takes(name, x, dtype=dtype):
            return scan(operation, x, axis, dtype, include_initial)
        options = {"axis": axis, "dtype": computing, "include_initial": include_initial}
        return cast(_host.call(getattr(np, name), cast(x, computing), on=None, **options), dtype)

    return along_in_order(running, x, axis)


@function
def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """A new array of the running sums along `axis`, which only a 1-d array may leave out.

    Integers and booleans widen to 64 bits. `include_initial` puts a zero first. On a Vulkan device
    floats are added in a tree of a fixed shape, so the last bits differ from NumPy's.

    >>> cumulative_sum(asarray([1, 2, 3]), include_initial=True).tolist()
    [0, 1, 3, 6]
    """
    sums = _accumulate("cumulative_sum", "add", as_array(x), axis, dtype, bool(include_initial))
    return deliver("cumulative_sum", sums, out, "unsafe")


@function
def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """A new array of the running products along `axis`, as in `cumulative_sum`.

    On a Vulkan device only the results are rounded to the dtype's range, so a product that has
    overflowed or underflowed can come back into it. NumPy's stays infinite or zero.

    >>> cumulative_prod(asarray([2, 3, 4])).tolist()
    [2, 6, 24]
    """
    x = as_array(x)
    products = _accumulate("cumulative_prod", "multiply", x, axis, dtype, bool(include_initial))
    return deliver("cumulative_prod", products, out, "unsafe")


def _flat_without(axis: int | None, x: Array) -> Array:
    return _views.reshaped(x, (x.size,)) if axis is None and x.ndim != 1 else x


@function
def cumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """`cumulative_sum` along `axis`; by default, of `a` flattened."""
    return cumulative_sum(_flat_without(axis, as_array(a)), axis=axis, dtype=dtype, out=out)


@function
def cumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """`cumulative_prod` along `axis`; by default, of `a` flattened."""
    return cumulative_prod(_flat_without(axis, as_array(a)), axis=axis, dtype=dtype, out=out)
