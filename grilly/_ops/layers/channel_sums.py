"""The norms' sums over the outer and inner axes of (outer, channel, inner) arrays."""

from typing import Any, NamedTuple

from grilly import _native
from grilly._compiler.shader import WORKGROUP_SIZE, shader
from grilly._native import Array
from grilly._ops.layers import steps
from grilly._ops.layers.layer_tuning import TUNING
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide, next_power_of_two
from grilly._runtime._dtypes import DType, float32

# These bound an invocation's time and rounding error.
_MOST_ITEMS = 1024
_FEWEST_ITEMS = 8
# Channels that are neighbours in memory are read this many at a time.
_CHANNELS_ACROSS = 32


def are_aligned(*arrays: Array | None) -> bool:
    offsets = 0
    for array in arrays:
        if array is not None:
            offsets |= array._offset
    return offsets % 4 == 0


class _SumsPass(NamedTuple):
    kernel: _native.Kernel
    workgroups: int
    partials_shape: tuple[int, ...] | None
    arguments: dict[str, Any]


def _has_quads(shape: tuple[int, ...], strides: tuple[int, ...]) -> bool:
    others = [step for extent, step in zip(shape[:2], strides, strict=False) if extent > 1]
    return strides[2] == 1 and not any(count % 4 for count in (shape[2], *others))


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


def _launch(
    x: Array, gradient: Array | None = None, means: Array | None = None
) -> tuple[Array, Array]:
    shape = x.shape[1:2]
    results = _views.allocate(x, shape, float32), _views.allocate(x, shape, float32)
    mean_count, from_partials = 0 if means is None else means.size, False
    while True:
        kernel, workgroups, partials_shape, arguments = _plan_sums(
            x.dtype,
            x.shape,
            x._strides,
            None if gradient is None else gradient._strides,
            are_aligned(x, gradient),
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


def _two_for_each_channel(x: Array) -> Outline:
    result = Result(x.shape[1:2], _dtypes.computing_dtype(x.dtype))
    return Outline((result, result), steps=x.size)


def _moments_rule(x: Array) -> Outline:
    """Each channel's mean and biased variance."""
    return _two_for_each_channel(x)


def _moments_composed(x: Array) -> tuple[Array, Array]:
    x, count = steps.widened(x), x.shape[0] * x.shape[2]
    rough = steps.total(x, 0, 2) / count
    # NumPy adds along an outer axis in order, which leaves an error worth a second pass.
    mean = rough + steps.total(x - rough[:, None], 0, 2) / count
    return mean, steps.total(steps.square(x - mean[:, None]), 0, 2) / count


def _moments_on_device(x: Array) -> tuple[Array, Array]:
    return _launch(x) if steps.have_shaders(x) else _moments_composed(x)


moments = primitive(
    "channel_moments", _moments_rule, device=_moments_on_device, composed=_moments_composed
)


def _gradient_rule(x: Array, gradient: Array, means: Array) -> Outline:
    """Each channel's sums of g and of g (x - mean). Neighbouring channels may share a mean."""
    return _two_for_each_channel(x)


def _gradient_composed(x: Array, gradient: Array, means: Array) -> tuple[Array, Array]:
    gradient, channels = steps.widened(gradient), x.shape[1]
    repeated = _views.broadcast(means[:, None], (means.size, channels // means.size))
    deviations = x - _views.reshaped(repeated, (channels, 1))
    return steps.total(gradient, 0, 2), steps.total(gradient * deviations, 0, 2)


def _gradient_on_device(x: Array, gradient: Array, means: Array) -> tuple[Array, Array]:
    return (_launch if steps.have_shaders(x) else _gradient_composed)(x, gradient, means)


gradient_sums = primitive(
    "channel_gradient_sums", _gradient_rule, device=_gradient_on_device, composed=_gradient_composed
)
