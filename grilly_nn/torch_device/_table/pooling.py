"""Maxima and averages over windows, and their gradients."""

import math
from typing import Any

import grilly.array as xp
from grilly.array import fused
from grilly_nn import functional as F
from grilly_nn._runtime._dtypes import FLOATING
from grilly_nn.torch_device._dtypes import Declined
from grilly_nn.torch_device._table.defining import Function, define, on_tensors, pulled_back


def _batch(x: Any) -> Any:
    return x[None] if x.ndim == 3 else x


def _like(x: Any, result: Any) -> Any:
    return result[0] if x.ndim == 3 else result


def _sliding(size: Any, stride: Any, padding: Any, **options: Any) -> fused.Pooling:
    return fused.Pooling(tuple(size), tuple(stride) or None, tuple(padding), **options)


def _for_maxima(size: Any, stride: Any, padding: Any, dilation: Any, ceil: bool) -> fused.Pooling:
    return _sliding(size, stride, padding, dilation=tuple(dilation), ceil_mode=ceil)


def _for_averages(*given: Any) -> fused.Pooling:
    names = ("ceil_mode", "count_include_pad", "divisor_override")
    return _sliding(*given[:3], **dict(zip(names, given[3:], strict=True)))


def _adaptive(size: Any) -> fused.Pooling:
    if 0 in size:
        raise Declined("no windows")
    return fused.Pooling(output_size=tuple(size))


def _floats(x: Any) -> Any:
    if x.dtype.kind not in FLOATING:
        raise Declined(f"pooling of {x.dtype}")
    return _batch(x)


def _maxima(x: Any, pooling: fused.Pooling) -> Any:
    return tuple(_like(x, it) for it in fused.max_pool(_floats(x), pooling))


def _averages(x: Any, pooling: fused.Pooling) -> Any:
    return _like(x, fused.average_pool(_floats(x), pooling))


def _placed(g: Any, x: Any, indices: Any, pooling: fused.Pooling) -> Any:
    return _like(x, fused.max_pool_backward(_batch(g), _batch(indices), x.shape[-2:], pooling))


def _shared(g: Any, x: Any, pooling: fused.Pooling) -> Any:
    return _like(x, fused.average_pool_backward(_batch(g), x.shape[-2:], pooling))


define("max_pool2d_with_indices", lambda x, *it: _maxima(x, _for_maxima(*it)))
define("adaptive_max_pool2d", lambda x, size: _maxima(x, _adaptive(size)))
define("avg_pool2d", lambda x, *it: _averages(x, _for_averages(*it)))
define("_adaptive_avg_pool2d", lambda x, size: _averages(x, _adaptive(size)))
define(
    "max_pool2d_with_indices_backward",
    lambda g, x, *it: _placed(g, x, it[-1], _for_maxima(*it[:-1])),
)
define("adaptive_max_pool2d_backward", lambda g, x, at: _placed(g, x, at, _adaptive(g.shape[-2:])))
define("avg_pool2d_backward", lambda g, x, *it: _shared(g, x, _for_averages(*it)))
define("_adaptive_avg_pool2d_backward", lambda g, x: _shared(g, x, _adaptive(g.shape[-2:])))


def _of_volumes(name: str, **options: Any) -> Function:
    def pool(x: Any, *given: Any) -> Any:
        if x.dtype.kind not in FLOATING:
            raise Declined(f"pooling of {x.dtype}")
        sizes = [it[0] if isinstance(it, list) and len(it) == 1 else it for it in given]
        return getattr(F, name)(x, *[None if it == [] else it for it in sizes], **options)

    return pool


def _fractional(pool: Function) -> Function:
    def maxima(x: Any, taps: Any, size: Any, shifts: Any) -> Any:
        if x.dtype.kind not in FLOATING or x.size == 0:
            raise Declined(f"pooling of {x.size} elements of {x.dtype}")
        return on_tensors(pool)(x, taps, size, return_indices=True, _random_samples=shifts)

    return maxima


def _scattered(g: Any, x: Any, *rest: Any, axes: int = 3) -> Any:
    lines = math.prod(x.shape[:-axes])
    places = rest[-1].reshape(lines, math.prod(g.shape[-axes:]))
    sums = xp.zeros((lines, math.prod(x.shape[-axes:])), dtype=g.dtype)
    xp.add.at(sums, (xp.arange(lines)[:, None], places), g.reshape(places.shape))
    return sums.reshape(x.shape)


_average, _adapt = _of_volumes("avg_pool3d"), _of_volumes("adaptive_avg_pool3d")
define("max_pool3d_with_indices", on_tensors(_of_volumes("max_pool3d", return_indices=True)))
define("adaptive_max_pool3d", on_tensors(_of_volumes("adaptive_max_pool3d", return_indices=True)))
define("avg_pool3d", on_tensors(_average))
define("_adaptive_avg_pool3d", on_tensors(_adapt))
define("max_pool3d_with_indices_backward adaptive_max_pool3d_backward", _scattered)
define("fractional_max_pool2d", _fractional(F.fractional_max_pool2d))
define("fractional_max_pool3d", _fractional(F.fractional_max_pool3d))
define("fractional_max_pool2d_backward", lambda *given: _scattered(*given, axes=2))
define("fractional_max_pool3d_backward", _scattered)
define("avg_pool3d_backward", lambda g, x, *it: pulled_back(lambda x: _average(x, *it), g, x)[0])
define(
    "_adaptive_avg_pool3d_backward",
    lambda g, x: pulled_back(lambda x: _adapt(x, g.shape[-3:]), g, x)[0],
)
