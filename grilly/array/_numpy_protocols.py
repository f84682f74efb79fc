"""What NumPy's own functions need from an array that is passed to them."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._kernels.operations import OPERATIONS, ROWS
from grilly._native import Array
from grilly.array._linear_algebra import matmul

_ON_DEVICE: dict[Any, Callable[..., Array]] = {
    ufunc: OPERATIONS[name]
    for name in ROWS
    if isinstance(ufunc := getattr(np, name, None), np.ufunc)
} | {np.matmul: matmul}


def array(x: Array, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
    """Shares the host side, unless a copy is asked for or another dtype needs one."""
    converts = dtype is not None and np.dtype(dtype) != x.dtype
    if converts and copy is False:
        raise ValueError(f"copy=False, but converting {x.dtype} to {dtype} needs a copy")
    if converts or copy:
        return np.array(_native.read_host(x), dtype)
    return _native.export_host(x)


def array_ufunc(x: Array, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    """A plain call of one of the standard's ufuncs, such as `ndarray + x`, runs as ours does.

    Any other use, such as `ndarray += x`, is NumPy's to compute, on the host.
    """
    subclassed = any(isinstance(it, np.ndarray) and type(it) is not np.ndarray for it in inputs)
    if method == "__call__" and not options and ufunc in _ON_DEVICE and not subclassed:
        return _ON_DEVICE[ufunc](*inputs)

    def lower(value: Any, writes: bool = False) -> Any:
        if not isinstance(value, Array):
            return value
        return _native.export_host(value) if writes else _native.read_host(value)

    operands = [lower(it, writes=method == "at" and at == 0) for at, it in enumerate(inputs)]
    lowered = {name: lower(value) for name, value in options.items()}
    outputs = options.get("out", ())
    if outputs:
        lowered["out"] = tuple(lower(output, writes=True) for output in outputs)
    result = getattr(ufunc, method)(*operands, **lowered)
    return outputs[0] if len(outputs) == 1 and isinstance(outputs[0], Array) else result


def accepting_out(function: Callable[..., Array]) -> Callable[..., Any]:
    """`function` as a method. `numpy.sum(x)` and its kin call that with `out`."""

    @functools.wraps(function)
    def method(*arguments: Any, out: Any = None, **options: Any) -> Any:
        result = function(*arguments, **options)
        if out is None:
            return result
        if out.shape != result.shape:
            raise ValueError(f"{function.__name__}: out has shape {out.shape}, not {result.shape}")
        out[...] = result
        return out

    return method
