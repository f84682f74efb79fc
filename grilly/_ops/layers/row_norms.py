"""The layer and RMS norms, which normalise the last axes, and their gradients.

All operands are contiguous. The weight and the bias have one dtype, and statistics that of sums.
"""

import math
from typing import Any

from grilly import _native
from grilly._compiler.shader import WORKGROUP_SIZE, shader
from grilly._native import Array
from grilly._ops.layers import steps
from grilly._ops.layers.channel_sums import are_aligned, moments
from grilly._ops.layers.layer_tuning import TUNING
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.reduce import reduce_on_device
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide, next_power_of_two
from grilly._runtime._device import Device
from grilly._runtime._dtypes import float32

# What a team can hold of a row, in the registers of its invocations.
_MOST_LANES = 512
_MOST_QUADS = 8
# Bounds an invocation's time and rounding error.
_MOST_TURNS = 256


def _most_lanes(device: Device) -> int:
    return min(_MOST_LANES, 1 << device.limits["workgroup_invocations"].bit_length() - 1)


def _has_shader(x: Array, width: int) -> bool:
    return steps.have_shaders(x) and width <= 4 * _MOST_QUADS * _most_lanes(x.device)


def _flat(x: Array | None) -> Any:
    return None if x is None else _views.reshaped(x, (x.size,))


def _row_kernel(
    path: str, device: Device, width: int, aligned: bool, **choices: Any
) -> tuple[_native.Kernel, int]:
    """The kernel, and the rows that its workgroup takes at a time."""
    quads = ceiling_divide(width, 4)
    lanes = next_power_of_two(ceiling_divide(quads, TUNING.row_norm_quads))
    # Eight lanes read a whole cache line.
    lanes = min(max(lanes, min(next_power_of_two(quads), 8)), _most_lanes(device))
    invocations = max(lanes, WORKGROUP_SIZE)
    kernel = shader(
        path,
        invocations,
        SUM=float32,
        LANES=lanes,
        QUADS=ceiling_divide(quads, lanes),
        VECTOR=aligned and width % 4 == 0,
        **choices,
    )
    return kernel, invocations // lanes


def _forward_rule(
    x: Array, weight: Array | None, bias: Array | None, ndim: int, epsilon: float, centred: bool
) -> Outline:
    """The result, and the means if `centred` and the inverse deviations of the last `ndim` axes."""
    statistic = Result(x.shape[:-ndim], _dtypes.computing_dtype(x.dtype))
    results = Result(x.shape, x.dtype), statistic if centred else None, statistic
    return Outline(results, steps=x.size)


def _forward_composed(
    x: Array, weight: Array | None, bias: Array | None, ndim: int, epsilon: float, centred: bool
) -> tuple[Array, Array | None, Array]:
    kept, width = x.shape[:-ndim], math.prod(x.shape[-ndim:])
    rows, means = _views.reshaped(x, (math.prod(kept), width)), None
    if centred:
        means, variances = moments(rows[None])
        deviations, means = rows - means[:, None], _views.reshaped(means, kept)
    else:
        deviations = steps.widened(rows)
        variances = steps.total(steps.square(deviations), 1) / width
    inverse = steps.inverse_deviation(variances, epsilon)
    result = steps.weighted(deviations * inverse[:, None], _flat(weight), _flat(bias))
    result = _views.reshaped(steps.cast(result, x.dtype), x.shape)
    return result, means, _views.reshaped(inverse, kept)


def _forward_on_device(
    x: Array, weight: Array | None, bias: Array | None, ndim: int, epsilon: float, centred: bool
) -> tuple[Array, Array | None, Array]:
    kept, width = x.shape[:-ndim], math.prod(x.shape[-ndim:])
    if not _has_shader(x, width):
        return _forward_composed(x, weight, bias, ndim, epsilon, centred)
    rows, dtype = math.prod(kept), x.dtype
    parameter = bias if weight is None else weight
    kernel, teams = _row_kernel(
        "nn/row_norm.comp",
        x.device,
        width,
        are_aligned(x, weight, bias),
        T=dtype,
        P=dtype if parameter is None else parameter.dtype,
        CENTRED=centred,
        WEIGHTED=weight is not None,
        BIASED=bias is not None,
    )
    result = _views.allocate(x, x.shape, x.dtype)
    means = _views.allocate(x, kept, float32) if centred else None
    inverse_deviations = _views.allocate(x, kept, float32)
    kernel.launch(
        ceiling_divide(rows, teams),
        x=x,
        weight=weight,
        bias=bias,
        result=result,
        means=means,
        inverse_deviations=inverse_deviations,
        rows=rows,
        width=width,
        epsilon=epsilon,
    )
    return result, means, inverse_deviations


forward = primitive(
    "row_norm", _forward_rule, device=_forward_on_device, composed=_forward_composed
)


def _extents(x: Array, statistic: Array) -> tuple[int, int]:
    return statistic.size, math.prod(x.shape[statistic.ndim :])


def _backward_rule(
    gradient: Array,
    x: Array,
    weight: Array | None,
    means: Array | None,
    inverse_deviations: Array,
    for_parameters: bool,
) -> Outline:
    """The gradient of `x` and, if asked, rows with the weight's and, given means, the bias's."""
    shape = (1 + (means is not None), _extents(x, inverse_deviations)[1])
    totals = Result(shape, inverse_deviations.dtype) if for_parameters else None
    return Outline((Result(x.shape, x.dtype), totals), steps=x.size)


def _backward_composed(
    gradient: Array,
    x: Array,
    weight: Array | None,
    means: Array | None,
    inverse_deviations: Array,
    for_parameters: bool,
) -> tuple[Array, Array | None]:
    shape, inverse = _extents(x, inverse_deviations), _flat(inverse_deviations)[:, None]
    rows, gradient = (steps.widened(_views.reshaped(it, shape)) for it in (x, gradient))
    unit = (rows if means is None else rows - _flat(means)[:, None]) * inverse
    totals = None
    if for_parameters:
        terms = [gradient * unit] if means is None else [gradient * unit, gradient]
        totals = steps.stack([steps.total(term, 0) for term in terms])
    scaled = steps.weighted(gradient, _flat(weight))
    of_x = scaled - unit * (steps.total(scaled * unit, 1, keepdims=True) / shape[1])
    if means is not None:
        of_x = of_x - steps.total(scaled, 1, keepdims=True) / shape[1]
    return _views.reshaped(steps.cast(of_x * inverse, x.dtype), x.shape), totals


def _backward_on_device(
    gradient: Array,
    x: Array,
    weight: Array | None,
    means: Array | None,
    inverse_deviations: Array,
    for_parameters: bool,
) -> tuple[Array, Array | None]:
    (rows, width), centred = _extents(x, inverse_deviations), means is not None
    if not _has_shader(x, width):
        return _backward_composed(gradient, x, weight, means, inverse_deviations, for_parameters)
    kernel, teams = _row_kernel(
        "nn/row_norm_backward.comp",
        x.device,
        width,
        are_aligned(x, gradient, weight),
        T=x.dtype,
        P=x.dtype if weight is None else weight.dtype,
        CENTRED=centred,
        WEIGHTED=weight is not None,
    )
    turns = min(ceiling_divide(rows, teams * TUNING.row_gradient_workgroups), _MOST_TURNS)
    workgroups = ceiling_divide(rows, teams * turns)
    result = _views.allocate(x, x.shape, x.dtype)
    shape = (1 + centred, width)
    shares = _views.allocate(x, (workgroups, *shape), float32) if for_parameters else None
    kernel.launch(
        workgroups,
        gradient=gradient,
        x=x,
        weight=weight,
        means=means,
        inverse_deviations=inverse_deviations,
        result=result,
        shares=shares,
        rows=rows,
        width=width,
        turns=turns,
    )
    return result, None if shares is None else reduce_on_device("add", shares, (0,), shape, float32)


backward = primitive(
    "row_norm_backward", _backward_rule, device=_backward_on_device, composed=_backward_composed
)
