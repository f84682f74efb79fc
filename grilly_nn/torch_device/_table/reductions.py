"""Reductions and running totals."""

from typing import Any

import grilly.array as xp
import grilly_nn as nn
from grilly_nn._runtime._dtypes import INEXACT, int64
from grilly_nn.torch_device._dtypes import cast, widened
from grilly_nn.torch_device._table.defining import Function, define, defines, on_tensors


def _axes(x: Any, dim: Any) -> tuple[int, ...] | None:
    """No dimensions mean all of them. A tensor without any takes 0 and -1."""
    dims = (dim,) if isinstance(dim, int) else tuple(dim or ())
    if x.ndim == 0 and not set(dims) <= {0, -1}:
        raise IndexError(f"dimension {dim} is out of range for a tensor without dimensions")
    return dims if dims and x.ndim else None


def _summand(x: Any, dtype: Any) -> Any:
    return cast(x, int64 if dtype is None and x.dtype.kind not in INEXACT else dtype)


def _summing(function: Function) -> Function:
    def reduce(x: Any, dim: Any = None, keepdim: bool = False, dtype: Any = None) -> Any:
        x = _summand(x, dtype)
        return cast(function(widened(x), axis=_axes(x, dim), keepdims=keepdim), x.dtype)

    return reduce


def _plain(function: Function) -> Function:
    return lambda x, dim=None, keepdim=False: function(x, axis=_axes(x, dim), keepdims=keepdim)


def _logical(function: Function) -> Function:
    def reduce(x: Any, dim: Any = None, keepdim: bool = False) -> Any:
        result = function(x, axis=() if dim == [] else _axes(x, dim), keepdims=keepdim)
        return cast(result, x.dtype) if x.dtype == xp.uint8 else result

    return reduce


_mean = _summing(xp.mean)


@defines("mean")
def _checked_mean(x: Any, *given: Any, dtype: Any = None) -> Any:
    if (x.dtype if dtype is None else dtype).kind not in INEXACT:
        raise TypeError(f"needs a floating or complex dtype, not {x.dtype}")
    return _mean(x, *given, dtype=dtype)


def _dispersion(function: Function, with_mean: bool = False) -> Function:
    def reduce(x: Any, dim: Any, correction: Any = None, keepdim: bool = False) -> Any:
        if x.dtype.kind not in INEXACT:
            raise TypeError(f"needs a floating or complex dtype, not {x.dtype}")
        lost = 1 if correction is None else correction
        spread = function(widened(x), axis=_axes(x, dim), correction=lost, keepdims=keepdim)
        spread = spread if x.dtype.kind == "c" else cast(spread, x.dtype)
        return (spread, _mean(x, dim, keepdim)) if with_mean else spread

    return reduce


@defines("linalg_vector_norm norm.Scalar norm.ScalarOpt_dim")
def _norm(x: Any, order: Any = 2, dim: Any = None, keepdim: bool = False, dtype: Any = None) -> Any:
    x, order = cast(x, dtype), 2 if order is None else order
    if x.dtype.kind not in INEXACT:
        raise TypeError(f"needs a floating or complex dtype, not {x.dtype}")
    result = xp.linalg.vector_norm(widened(x), axis=_axes(x, dim), keepdims=keepdim, ord=order)
    return result if x.dtype.kind == "c" else cast(result, x.dtype)


def _running(function: Function) -> Function:
    def accumulate(x: Any, dim: int, dtype: Any = None) -> Any:
        x = _summand(x, dtype)
        return cast(function(widened(x), axis=dim), x.dtype) if _axes(x, dim) else x

    return accumulate


def _running_extreme(ufunc: Any) -> Function:
    def accumulate(x: Any, dim: int) -> Any:
        if _axes(x, dim) is None or x.size == 0:
            return x, xp.zeros(x.shape, dtype=int64)
        values = ufunc.accumulate(x, axis=dim)
        places = xp.arange(x.shape[dim]).reshape(-1, *(1,) * (x.ndim - 1 - dim % x.ndim))
        records = xp.where((x == values) | (x != x), places, 0)
        return values, xp.maximum.accumulate(records, axis=dim)

    return accumulate


def _updating(function: Function) -> Function:
    def update(x: Any, values: Any, indices: Any, dim: int) -> None:
        values[...], indices[...] = function(x, dim)

    return update


define("sum", _summing(xp.sum))
define("nansum", _summing(xp.nansum))
define("prod", _summing(xp.prod))
define("amax max.default", _plain(xp.max))
define("amin min.default", _plain(xp.min))
define("aminmax", lambda x, **options: (_plain(xp.min)(x, **options), _plain(xp.max)(x, **options)))
define("all", _logical(xp.all))
define("any", _logical(xp.any))
define("count_nonzero", _plain(xp.count_nonzero))
define("argmax", on_tensors(nn.argmax))
define("argmin", on_tensors(nn.argmin))
define("max.dim", on_tensors(nn.max))
define("min.dim", on_tensors(nn.min))
define("var.correction", _dispersion(xp.var))
define("std.correction", _dispersion(xp.std))
define("var_mean.correction", _dispersion(xp.var, True))
define("std_mean.correction", _dispersion(xp.std, True))
define("norm.ScalarOpt_dim_dtype", _norm)
define("cumsum", _running(xp.cumulative_sum))
define("cumprod", _running(xp.cumulative_prod))
define("_cummax_helper", _updating(_running_extreme(xp.maximum)))
define("_cummin_helper", _updating(_running_extreme(xp.minimum)))
define("_logcumsumexp", _running(xp.logaddexp.accumulate))
