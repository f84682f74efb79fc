"""Running sums and products. They absorb pending elementwise operands, and wait for nothing."""

from grilly import _native
from grilly._native import Array
from grilly._ops.reduce import identity_of
from grilly._ops.scan import scan, scanned_shape
from grilly._runtime._dtypes import DType
from grilly.array._common._arguments import DTypeLike, axis_of
from grilly.array._common._function import Operand, UnsafeOut, function
from grilly.array._common._operands import flat, with_ndim
from grilly.array._common._order import along_in_order
from grilly.array._common._reduction import ready_for, total_dtype


def _accumulate(
    name: str,
    operation: str,
    x: Array,
    axis: int | None,
    dtype: DType,
    include_initial: bool = False,
) -> Array:
    if axis is None and x.ndim > 1:
        raise ValueError(f"{name}: an array of shape {x.shape} needs an axis")
    x = ready_for(with_ndim(x, 1), dtype)
    axis = axis_of(name, 0 if axis is None else axis, x.ndim)
    if x.size == 0:
        shape = scanned_shape(x.shape, axis, include_initial)
        return _native.full(x.device._context, shape, dtype, identity_of(operation, dtype))
    return along_in_order(lambda x, at: scan(operation, x, at, dtype, include_initial), x, axis)


@function
def cumulative_sum(
    x: Operand,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: UnsafeOut = None,
    include_initial: bool = False,
) -> Array:
    """A new array of the running sums along `axis`, which only a 1-d array may leave out.

    Integers and booleans widen to 64 bits. `include_initial` puts a zero first. On a Vulkan device
    floats are added in a tree of a fixed shape, so the last bits differ from NumPy's.

    >>> cumulative_sum(asarray([1, 2, 3]), include_initial=True).tolist()
    [0, 1, 3, 6]
    """
    dtype = total_dtype(x, dtype, out)
    return _accumulate("cumulative_sum", "add", x, axis, dtype, bool(include_initial))


@function
def cumulative_prod(
    x: Operand,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: UnsafeOut = None,
    include_initial: bool = False,
) -> Array:
    """A new array of the running products along `axis`, as in `cumulative_sum`.

    On a Vulkan device only the results are rounded to the dtype's range, so a product that has
    overflowed or underflowed can come back into it. NumPy's stays infinite or zero.

    >>> cumulative_prod(asarray([2, 3, 4])).tolist()
    [2, 6, 24]
    """
    dtype = total_dtype(x, dtype, out)
    return _accumulate("cumulative_prod", "multiply", x, axis, dtype, bool(include_initial))


@function
def cumsum(
    a: Operand, axis: int | None = None, dtype: DTypeLike | None = None, out: UnsafeOut = None
) -> Array:
    """`cumulative_sum` along `axis`; by default, of `a` flattened."""
    x = flat(a) if axis is None else a
    return _accumulate("cumsum", "add", x, axis, total_dtype(a, dtype, out))


@function
def cumprod(
    a: Operand, axis: int | None = None, dtype: DTypeLike | None = None, out: UnsafeOut = None
) -> Array:
    """`cumulative_prod` along `axis`; by default, of `a` flattened."""
    x = flat(a) if axis is None else a
    return _accumulate("cumprod", "multiply", x, axis, total_dtype(a, dtype, out))
