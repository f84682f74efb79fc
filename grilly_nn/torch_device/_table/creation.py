"""Tensors of constants and of ranges."""

import math
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._dtypes import INEXACT, float32, float64, int64
from grilly_nn.torch_device._dtypes import cast, converted, default_dtype, result_type
from grilly_nn.torch_device._table.defining import Layout, define, defines, defines_update


@defines("full")
def _full(shape: Any, value: Any, dtype: Any = None) -> Any:
    dtype = result_type([value]) if dtype is None else dtype
    return xp.full(tuple(shape), converted(value, dtype), dtype=dtype)


def _filled(shape: Any, value: Any, dtype: Any, otherwise: Any) -> Any:
    return _full(shape, value, otherwise if dtype is None else dtype)


def _constant(name: str, value: int, **traits: Any) -> None:
    def like(x: Any, dtype: Any = None) -> Any:
        return _filled(x.shape, value, dtype, x.dtype)

    def new(x: Any, shape: Any, dtype: Any = None) -> Any:
        return _filled(shape, value, dtype, x.dtype)

    def plain(shape: Any, dtype: Any = None) -> Any:
        return _filled(shape, value, dtype, default_dtype())

    define(f"{name}_like", like, layout=Layout.ELEMENTWISE, **traits)
    define(f"new_{name}", new, **traits)
    define(f"{name}.memory_format" if name == "empty" else f"{name}.default", plain, **traits)


@defines_update("fill", layout=Layout.ELEMENTWISE)
def _fill(x: Any, value: Any) -> None:
    x[...] = converted(value, x.dtype)


@defines("arange.start arange.start_step")
def _arange(start: Any, end: Any, step: Any = 1, dtype: Any = None) -> Any:
    are_whole = all(isinstance(it, int) for it in (start, end, step))
    dtype = dtype if dtype is not None else int64 if are_whole else default_dtype()
    if step == 0 or not math.isfinite(end - start) or (end - start) * step < 0:
        raise ValueError(f"no range goes from {start} to {end} in steps of {step}")
    if are_whole:
        return cast(xp.arange(start, end, step, dtype=int64), dtype)
    count = math.ceil((end - start) / step)
    if dtype.kind not in INEXACT:
        start, step = int(start), int(step)
        if dtype == int64:
            count = len(range(start, int(end), step))
        return cast(start + step * xp.arange(count, dtype=int64), dtype)
    return cast(start + step * xp.arange(count, dtype=_finest(dtype)), dtype)


def _finest(dtype: Any) -> Any:
    """The floats that a range is computed in."""
    finest = xp.__array_namespace_info__().default_dtypes()["real floating"]
    return float64 if dtype == float64 or finest == float64 else float32


@defines("linspace.default")
def _linspace(start: Any, end: Any, count: int, dtype: Any = None) -> Any:
    dtype = result_type([start, end], floating=True) if dtype is None else dtype
    if count < 0:
        raise ValueError(f"the number of steps must not be negative, but is {count}")
    if dtype.kind not in INEXACT:
        start, end = int(start), int(end)
    places, step = xp.arange(count, dtype=_finest(dtype)), (end - start) / max(count - 1, 1)
    # Each half counts from its own end, so that both ends are exact.
    later = end - step * (count - 1 - places)
    return cast(xp.where(places < max(count // 2, 1), start + step * places, later), dtype)


def _eye(rows: int, columns: int | None = None, dtype: Any = None) -> Any:
    return xp.eye(rows, columns, dtype=default_dtype() if dtype is None else dtype)


_constant("zeros", 0)
_constant("ones", 1)
_constant("empty", 0, is_for_graphs=True)
define(
    "full_like",
    lambda x, value, dtype=None: _filled(x.shape, value, dtype, x.dtype),
    layout=Layout.ELEMENTWISE,
)
define("new_full", lambda x, shape, value, dtype=None: _filled(shape, value, dtype, x.dtype))
define("scalar_tensor", lambda value, dtype=None: _filled((), value, dtype, default_dtype()))
define("_efficientzerotensor", lambda shape, dtype=None: _filled(shape, 0, dtype, default_dtype()))
define(
    "empty_strided empty_permuted",
    lambda shape, _, dtype=None: _filled(shape, 0, dtype, default_dtype()),
    is_for_graphs=True,
)
define(
    "new_empty_strided",
    lambda x, shape, _, dtype=None: _filled(shape, 0, dtype, x.dtype),
    is_for_graphs=True,
)
define("zero_", lambda x: _fill(x, 0))
define("arange.default", lambda end, dtype=None: _arange(0, end, dtype=dtype))
define("eye", _eye)
