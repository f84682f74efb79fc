"""`ufunc.reduce`, `accumulate` and `reduceat`."""

from typing import Any

from grilly import _native
from grilly._native import Array
from grilly._ops.fold import fold_steps, reduce_slices, with_first_axis_at
from grilly._ops.indexing.runs import ASSOCIATIVE, with_axes_first
from grilly._ops.reduce import reduced_shape
from grilly._ops.scan import scan
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType
from grilly.array._common import _reduction
from grilly.array._common._arguments import axes_of, axis_of, reduced_axes
from grilly.array._common._conversion import as_arrays, asarray, cast
from grilly.array._common._masks import mask_for
from grilly.array._common._order import along_in_order
from grilly.array._common._out import deliver
from grilly.array._ufuncs._calling import as_operands, loop_dtypes, outputs_of
from grilly.array._ufuncs._members import NO_VALUE
from grilly.array._ufuncs._method import Method


def _prepare(method: Method, array: Any, dtype: Any, out: Any) -> tuple[Array, DType, Any]:
    """The operand, the dtype of the fold and the output."""
    (out,) = outputs_of(method.name, 1, (), out)
    x = asarray(as_operands(method.name, [array], [out])[0])
    held = None if out is None else _dtypes.as_dtype(out.dtype)
    signature = None if dtype is None else (dtype, None, None)
    left, right, result = loop_dtypes(
        method.ufunc, (held, x.dtype, None), signature, reduction=True, casting="unsafe"
    )
    if not left == right == result:
        raise TypeError(f"{method.name} is not defined for {x.dtype}")
    return x, _dtypes.defaulted(result, [x.dtype]) if dtype is None else result, out


def _reduce_in_order(
    method: Method, x: Array, axes: tuple[int, ...], initial: Any, where: Any
) -> Array:
    name = method.name
    if len(axes) > 1:
        raise ValueError(f"{name}: the order matters, so it takes at most one axis")

    def by_steps(operand: Array) -> Array:
        return with_axes_first(operand, range(axes[0], axes[0] + 1)) if axes else operand[None]

    start = None if initial is None else _reduction.start_of(name, initial, x, x.dtype)
    mask = None if where is True else by_steps(mask_for(name, where, x))
    return fold_steps(method.operation, by_steps(x), start, mask, False)


def reduce(
    method: Method,
    array: Any,
    axis: Any,
    dtype: Any,
    out: Any,
    keepdims: bool,
    initial: Any,
    where: Any,
) -> Array:
    name, operation, gives_array = method.name, method.operation, out is ...
    x, dtype, out = _prepare(method, array, dtype, out)
    axes = axes_of(name, reduced_axes(axis, x.ndim), x.ndim)
    needs_start = where is not True or _reduction.count_reduced(x, axes) == 0
    if needs_start and initial is None:
        raise ValueError(f"{name}: initial=None rules out the identity, which this call needs")
    initial = None if initial is NO_VALUE else initial
    if needs_start and initial is None and method.ufunc.identity is None:
        raise ValueError(f"{name} has no identity, so where and empty axes need initial")
    if operation in ASSOCIATIVE:
        result = _reduction.fold(name, operation, x, axes, dtype, keepdims, initial, where)
    else:
        result = _reduce_in_order(method, cast(x, dtype), axes, initial, where)
        result = _views.reshaped(result, reduced_shape(x.shape, axes, keepdims))
    return result[...] if gives_array else deliver(name, _native.as_scalar(result), out, "unsafe")


def _only_axis(name: str, x: Array, axis: Any) -> int:
    if x.ndim == 0:
        raise TypeError(f"{name}: a 0-d array has no axis to go along")
    if axis is None or isinstance(axis, tuple):
        axes = axes_of(name, axis, x.ndim)
        if len(axes) != 1:
            raise ValueError(f"{name} takes exactly one axis, not {axis}")
        return axes[0]
    return axis_of(name, axis, x.ndim)


def accumulate(method: Method, array: Any, axis: Any, dtype: Any, out: Any) -> Array:
    name, operation = method.name, method.operation
    x, dtype, out = _prepare(method, array, dtype, out)

    def running(x: Array, axis: int) -> Array:
        if operation in ASSOCIATIVE:
            return scan(operation, x, axis, x.dtype)
        steps = with_axes_first(x, range(axis, axis + 1))
        result = fold_steps(operation, steps, None, None, True)
        return _views.contiguous(with_first_axis_at(result, axis))

    result = along_in_order(running, cast(x, dtype), _only_axis(name, x, axis))
    return deliver(name, result, out, "unsafe")


def reduceat(method: Method, array: Any, indices: Any, axis: Any, dtype: Any, out: Any) -> Array:
    name = method.name
    x, dtype, out = _prepare(method, array, dtype, out)
    axis = _only_axis(name, x, axis)
    starts = as_arrays(name, x, indices)[1]
    if starts.size and starts.dtype.kind not in "biu":
        raise TypeError(f"{name}: indices must be integers, not {starts.dtype}")
    if starts.ndim != 1:
        raise ValueError(f"{name}: indices must have one axis, not shape {starts.shape}")
    x, starts = cast(x, dtype), cast(starts, _dtypes.int64)
    outside = (starts < 0) | (starts >= x.shape[axis])
    if _reduction.reduce(name, "logical_or", outside, None, False, _dtypes.bool_):
        index = int(starts[outside][0])
        raise IndexError(f"{name}: index {index} is out of bounds for size {x.shape[axis]}")
    return deliver(name, reduce_slices(method.operation, x, starts, axis), out, "unsafe")
