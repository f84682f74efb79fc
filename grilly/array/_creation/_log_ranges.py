"""Values that are evenly spaced on a logarithmic scale."""

from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import default_float
from grilly.array._common._arguments import ArrayLike, DTypeLike, axis_of, dtype_or
from grilly.array._common._conversion import as_arrays, cast, is_number
from grilly.array._common._function import function
from grilly.array._common._operands import promoted
from grilly.array._creation._ranges import linspace
from grilly.array._manipulation._shapes import broadcast_arrays, moveaxis
from grilly.array._ufuncs._catalogue import log10, pow, sign


def _finished(name: str, values: Array, dtype: DTypeLike | None, axis: int) -> Array:
    values = cast(values, dtype_or(dtype, values.dtype))
    return moveaxis(values, 0, axis_of(name, axis, values.ndim)) if axis else values


@function
def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Array:
    """`base` to the powers `linspace(start, stop, num, endpoint)`. Does not wait.

    >>> logspace(0, 2, 3).tolist()
    [1.0, 10.0, 100.0]
    """
    if not is_number(base):
        start, stop, base = broadcast_arrays(start, stop, base)
    return _finished("logspace", pow(base, linspace(start, stop, num, endpoint)), dtype, axis)


@function
def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Array:
    """`num` values from `start` to `stop`, each a constant multiple of the last.

    Waits for the device, to raise ValueError if an end is zero.
    """
    first, last = promoted("geomspace", [*as_arrays("geomspace", start, stop), 1.0])[:2]
    if ((first == 0) | (last == 0)).any():
        raise ValueError("geomspace: a geometric sequence cannot include zero")
    wanted = dtype_or(dtype, default_float())
    is_floating = _dtypes.kind_of(wanted) in "fc"
    computing = _dtypes.promote([first.dtype, wanted if is_floating else default_float()])
    first, last = cast(first, computing), cast(last, computing)
    direction = sign(first)
    values = logspace(log10(first / direction), log10(last / direction), num, endpoint) * direction
    # The logarithms have rounded the ends.
    values[:1] = first
    if endpoint and num > 1:
        values[-1:] = last
    return _finished("geomspace", values, dtype, axis)
