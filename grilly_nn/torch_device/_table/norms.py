"""Layer, RMS, batch, group and weight norms. Their statistics are float32 for 16-bit input."""

from typing import Any

import grilly.array as xp
from grilly.array import fused, special
from grilly_nn.torch_device._dtypes import cast, widened
from grilly_nn.torch_device._table.defining import define, defines, only


def _count_axes(x: Any, shape: Any) -> int:
    if not shape or x.shape[-len(shape) :] != tuple(shape):
        raise ValueError(f"an input of shape {x.shape} does not end with normalized_shape {shape}")
    return len(shape)


def _with_axes(statistic: Any, count: int) -> Any:
    return statistic.reshape(statistic.shape + (1,) * count)


def _without_axes(statistic: Any, x: Any, shape: Any) -> Any:
    return statistic.reshape(x.shape[: -len(shape)])


def _like(gradient: Any, parameter: Any) -> Any:
    return gradient if gradient is None or parameter is None else cast(gradient, parameter.dtype)


@defines("native_layer_norm")
def _layer_norm(x: Any, shape: Any, weight: Any, bias: Any, eps: float) -> Any:
    count = _count_axes(x, shape)
    result, mean, inverse = fused.layer_norm(x, weight, bias, ndim=count, eps=eps)
    return result, _with_axes(mean, count), _with_axes(inverse, count)


@defines("native_layer_norm_backward")
def _layer_norm_gradients(
    g: Any, x: Any, shape: Any, mean: Any, inverse: Any, weight: Any, bias: Any, wanted: Any
) -> Any:
    saved = _without_axes(mean, x, shape), _without_axes(inverse, x, shape)
    found = fused.layer_norm_backward(g, x, *saved, weight, parameter_gradients=any(wanted[1:]))
    return only(wanted, (found[0], found[1], _like(found[2], bias)))


@defines("_fused_rms_norm.default")
def _rms_norm(x: Any, shape: Any, weight: Any, eps: float | None) -> Any:
    count = _count_axes(x, shape)
    eps = float(xp.finfo(widened(x).dtype).eps) if eps is None else eps
    result, inverse = fused.rms_norm(x, weight, ndim=count, eps=eps)
    return result, _with_axes(inverse, count)


@defines("_fused_rms_norm_backward")
def _rms_norm_gradients(g: Any, x: Any, shape: Any, inverse: Any, weight: Any, wanted: Any) -> Any:
    saved = _without_axes(inverse, x, shape)
    return only(wanted, fused.rms_norm_backward(g, x, saved, weight, parameter_gradients=wanted[1]))


@defines("native_batch_norm _native_batch_norm_legit.default")
def _batch_norm(
    x: Any, weight: Any, bias: Any, mean: Any, variance: Any, training: bool, *rates: float
) -> Any:
    options: dict[str, Any] = {"running_mean": mean, "running_variance": variance}
    options |= {"training": training, "momentum": rates[0], "eps": rates[1]}
    result, mean, inverse = fused.batch_norm(x, weight, bias, **options)
    return (result, mean, inverse) if training else (result, mean[:0], inverse[:0])


@defines("_native_batch_norm_legit_functional")
def _batch_norm_on_copies(
    x: Any, weight: Any, bias: Any, mean: Any, variance: Any, *rest: Any
) -> Any:
    running = mean.copy(), variance.copy()
    return *_batch_norm(x, weight, bias, *running, *rest), *running


@defines("native_batch_norm_backward")
def _batch_norm_gradients(g: Any, x: Any, weight: Any, *rest: Any) -> Any:
    running_mean, running_variance, mean, inverse, training, eps, wanted = rest
    if not training:
        mean, inverse = running_mean, special.rsqrt(widened(running_variance) + eps)
    return only(wanted, fused.batch_norm_backward(g, x, mean, inverse, weight, training=training))


@defines("native_group_norm")
def _group_norm(x: Any, weight: Any, bias: Any, *rest: Any) -> Any:
    return fused.group_norm(x, rest[-2], weight, bias, eps=rest[-1])


@defines("native_group_norm_backward")
def _group_norm_gradients(g: Any, x: Any, mean: Any, inverse: Any, weight: Any, *rest: Any) -> Any:
    return only(rest[-1], fused.group_norm_backward(g, x, mean, inverse, weight))


def _sum_but(x: Any, dim: int) -> Any:
    return xp.sum(x, axis=tuple(it for it in range(x.ndim) if it != dim), keepdims=True)


@defines("_weight_norm_interface")
def _weight_norm(direction: Any, size: Any, dim: int) -> Any:
    norms = xp.sqrt(_sum_but(xp.square(widened(direction)), dim))
    return cast(direction * (size / norms), direction.dtype), norms.reshape(size.shape)


@defines("_weight_norm_interface_backward")
def _weight_norm_gradients(g: Any, direction: Any, size: Any, norms: Any, dim: int) -> Any:
    of_size = _sum_but(widened(g) * direction, dim) / norms
    of_direction = size / norms * (g - direction * (of_size / norms))
    return cast(of_direction, direction.dtype), cast(of_size, size.dtype)


define(
    "_native_batch_norm_legit.no_stats",
    lambda x, weight, bias, *rest: _batch_norm(x, weight, bias, None, None, *rest),
)
define("_native_batch_norm_legit_no_training", lambda *it: _batch_norm(*it[:5], False, *it[5:]))
