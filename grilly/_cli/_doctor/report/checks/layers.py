"""The kernels of neural networks, forward and backward, against the `cpu` device in doubles."""

import functools
from typing import Any

from grilly._cli._doctor.report.checks.agreement import overall
from grilly._cli._doctor.report.checks.check import FLOATS, Data, check
from grilly.array import fused

_TRAINED = ("float32", "float16", "bfloat16")
_layer = functools.partial(check, bound=overall(128, roundings=3), on_cpu=True)


@_layer("convolution", FLOATS, portable=True)
def many_channels(xp: Any, data: Data) -> Any:
    x, weight = data.spread(2, 32, 19, 21), data.spread(64, 32, 3, 3)
    return fused.convolution(x, weight, data.spread(64), padding=1)


@_layer("convolution", _TRAINED)
def gradients(xp: Any, data: Data) -> Any:
    x, weight = data.spread(4, 32, 16, 16), data.spread(32, 32, 3, 3)
    gradient = data.spread(4, 32, 7, 7)
    return (
        fused.convolution_input_gradient(gradient, weight, 16, stride=2),
        fused.convolution_weight_gradient(gradient, x, 3, stride=2),
    )


@_layer("convolution", ["float32"])
def depthwise(xp: Any, data: Data) -> Any:
    x = data.spread(2, 8, 17, 17)
    y = fused.convolution(x, data.spread(8, 1, 3, 3), groups=8)
    return y, fused.convolution_weight_gradient(y, x, 3, groups=8)


@_layer("convolution", ["float32", "float16"])
def pooling(xp: Any, data: Data) -> Any:
    x, windows = data.spread(2, 5, 17, 17), fused.Pooling(3, 2, 1)
    largest, places = fused.max_pool(x, windows)
    spread = fused.max_pool_backward(largest, places, 17, windows)
    return largest, places, spread, fused.average_pool(x, windows)


@_layer("attention", _TRAINED, portable=True)
def causal_with_gradients(xp: Any, data: Data) -> Any:
    query, key, value, gradient = (data.spread(1, 2, 150, 64) for _ in range(4))
    output, statistics = fused.attention(query, key, value, causal=True)
    operands = (gradient, query, key, value, output, statistics)
    return output, *fused.attention_backward(*operands, causal=True)


@_layer("attention", ["float32", "float16"])
def one_query(xp: Any, data: Data) -> Any:
    key, value = data.spread(1, 2, 999, 64), data.spread(1, 2, 999, 64)
    return fused.attention(data.spread(1, 2, 1, 64), key, value)[0]


@_layer("layers", _TRAINED, portable=True)
def layer_norm(xp: Any, data: Data) -> Any:
    x, weight = data.spread(37, 768), data.spread(768)
    y, mean, inverse = fused.layer_norm(x, weight, data.spread(768))
    return y, *fused.layer_norm_backward(data.spread(37, 768), x, mean, inverse, weight)


@_layer("layers", ["float32", "float16"])
def batch_norm(xp: Any, data: Data) -> Any:
    x, weight = data.spread(8, 12, 9, 9), data.spread(12)
    running = {"running_mean": data.spread(12), "running_variance": data.between(1, 2, 12)}
    y, mean, inverse = fused.batch_norm(x, weight, data.spread(12), **running)
    return y, *fused.batch_norm_backward(data.spread(*x.shape), x, mean, inverse, weight)


@_layer("layers", ["float32", "bfloat16"], portable=True)
def cross_entropy(xp: Any, data: Data) -> Any:
    logits, targets = data.spread(33, 5003), data.indices(5003, 33)
    loss, statistics, total = fused.cross_entropy(logits, targets)
    return loss, fused.cross_entropy_backward(loss, logits, targets, statistics, total)


@_layer("layers", ["float32"])
def optimizer_step(xp: Any, data: Data) -> Any:
    shapes = ((7,), (99, 65))
    weights, gradients = ([data.spread(*shape) for shape in shapes] for _ in range(2))
    averages, squares = ([xp.zeros_like(it) for it in weights] for _ in range(2))
    counts = [xp.zeros((), xp.float32, device=data.device) for _ in shapes]
    fused.scale_all(gradients, 0.5)
    settings = [0.125, 0.5, 0.125, 0.25, 1e-3]
    fused.adam_step(weights, gradients, settings, counts=counts, averages=averages, squares=squares)
    return *weights, fused.sum_of_squares(gradients)


@_layer("layers", ["float32"])
def recurrence_and_neurons(xp: Any, data: Data) -> Any:
    """The currents are whole numbers, so that no spike hangs on a rounding."""
    states = fused.linear_scan(data.spread(300, 33), data.between(0, 1, 300, 33))
    currents = data.whole(3, 20, 99)
    neuron: dict[str, Any] = {"tau": 2.0, "threshold": 2.3}
    spikes, _, saved, _ = fused.integrate_and_fire(currents, checkpoints=True, **neuron)
    return states, spikes, *fused.integrate_and_fire_backward(spikes, saved, currents, **neuron)


@_layer("layers", ["uint32"])
def hamming_distances(xp: Any, data: Data) -> Any:
    return fused.hamming_distances(data.spread(70, 33), data.spread(90, 33))
