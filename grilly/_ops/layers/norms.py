"""The passes over memory that the norms make, for non-empty floats of at most 32 bits."""

import functools
import math
from typing import Any, NamedTuple

from grilly import _native
from grilly._compiler.shader import WORKGROUP_SIZE, ceiling_divide, next_power_of_two, shader
from grilly._native import Array
from grilly._ops.layers.layer_tuning import TUNING
from grilly._ops.reduce import reduce_on_device
from grilly._runtime import _views
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType, float32

# What a team can hold of a row, in the registers of its invocations.
_MOST_LANES = 512
_MOST_QUADS = 8
# These bound an invocation's time and rounding error.
_MOST_TURNS = 256
_MOST_ITEMS = 1024
_FEWEST_ITEMS = 8
# Channels that are neighbours in memory are read this many at a time.
_CHANNELS_ACROSS = 32


@functools.cache
def _most_lanes(device: Device) -> int:
    return min(_MOST_LANES, 1 << device.limits["workgroup_invocations"].bit_length() - 1)


def holds_row(device: Device, width: int) -> bool:
    """Whether the kernels for rows take this width."""
    return width <= 4 * _MOST_QUADS * _most_lanes(device)


def _are_aligned(*arrays: Array | None) -> bool:
    offsets = 0
    for array in arrays:
        if array is not None:
            offsets |= array._offset
    return offsets % 4 == 0


@functools.lru_cache(maxsize=1024)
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


def normalise_rows(
    x: Array,
    weight: Array | None,
    bias: Array | None,
    kept: tuple[int, ...],
    epsilon: float,
    centred: bool,
) -> tuple[Array, Array | None, Array]:
    """The result, means and inverse deviations, with a row for each index of the leading extents
    `kept`. All operands are contiguous, and the weight and bias have one dtype.
    """
    rows, dtype = math.prod(kept), x.dtype
    width = x.size // rows
    parameter = bias if weight is None else weight
    kernel, teams = _row_kernel(
        "nn/row_norm.comp",
        x.device,
        width,
        _are_aligned(x, weight, bias),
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


def row_gradients(
    gradient: Array,
    x: Array,
    weight: Array | None,
    means: Array | None,
    inverse_deviations: Array,
    for_parameters: bool,
) -> tuple[Array, Array | None]:
    """The gradient of `x` and, if asked, float32 rows with the weight's and any bias's."""
    rows, centred = inverse_deviations.size, means is not None
    width = x.size // rows
    kernel, teams = _row_kernel(
        "nn/row_norm_backward.comp",
        x.device,
        width,
        _are_aligned(x, gradient, weight),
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


class _SumsPass(NamedTuple):
    kernel: _native.Kernel
    workgroups: int
    partials_shape: tuple[int, ...] | None
    arguments: dict[str, Any]


def _has_quads(shape: tuple[int, ...], strides: tuple[int, ...]) -> bool:
    steps = [step for extent, step in zip(shape[:2], strides, strict=False) if extent > 1]
    return strides[2] == 1 and not any(count % 4 for count in (shape[2], *steps))


@functools.lru_cache(maxsize=1024)
def _plan_sums(
    dtype: DType,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    gradient_strides: tuple[int, ...] | None,
    aligned: bool,
    mean_count: int,
    from_partials: bool,
) -> _SumsPass:
    """`mean_count` is zero unless the sums are those of a gradient."""
    outer, channels, inner = shape
    vector = aligned and all(_has_quads(shape, it) for it in (strides, gradient_strides) if it)
    inner_items = inner // 4 if vector else inner
    items = outer * inner_items
    across = outer * inner > 1 and channels > 1 and abs(strides[1]) == 1
    teams = min(next_power_of_two(channels), _CHANNELS_ACROSS) if across else 1
    lanes = next_power_of_two(ceiling_divide(items, _FEWEST_ITEMS))
    lanes = min(lanes, WORKGROUP_SIZE // teams)
    groups = ceiling_divide(channels, WORKGROUP_SIZE // lanes)
    splits = 1 if from_partials else max(TUNING.channel_workgroups // groups, 1)
    each = min(max(ceiling_divide(items, splits * lanes), _FEWEST_ITEMS), _MOST_ITEMS)
    splits = ceiling_divide(items, each * lanes)
    kernel = shader(
        "nn/channel_sums.comp",
        T=dtype,
        SUM=float32,
        VECTOR=int(vector),
        ACROSS=across,
        GRADIENTS=int(mean_count > 0),
        FROM_PARTIALS=int(from_partials),
    )
    arguments = {
        "x_strides": strides,
        "gradient_strides": gradient_strides or (0, 0, 0),
        "channels": channels,
        "items": items,
        "split_length": each * lanes,
        "inner_items": inner_items,
        "channel_groups": groups,
        "channels_per_mean": channels // mean_count if mean_count else 1,
        "splits": splits,
        "lanes": lanes,
    }
    partials_shape = (1, channels, 4 * splits) if splits > 1 else None
    return _SumsPass(kernel, groups * splits, partials_shape, arguments)


def channel_sums(
    x: Array, gradient: Array | None = None, means: Array | None = None
) -> tuple[Array, Array]:
    """For each channel of (outer, channel, inner) arrays: the mean and the variance of `x`, or with
    a gradient g the sums of g and of g (x - mean). Neighbouring channels may share a mean.
    """
    shape = x.shape[1:2]
    results = _views.allocate(x, shape, float32), _views.allocate(x, shape, float32)
    mean_count, from_partials = 0 if means is None else means.size, False
    while True:
        kernel, workgroups, partials_shape, arguments = _plan_sums(
            x.dtype,
            x.shape,
            x._strides,
            None if gradient is None else gradient._strides,
            _are_aligned(x, gradient),
            mean_count,
            from_partials,
        )
        partials = _views.allocate(x, partials_shape, float32) if partials_shape else None
        kernel.launch(
            workgroups,
            x=x,
            gradient=gradient,
            means=means,
            partials=partials,
            results=results if partials is None else (None, None),
            **arguments,
        )
        if partials is None:
            return results
        x, gradient, means, from_partials = partials, None, None, True
