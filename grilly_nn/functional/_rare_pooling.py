"""Pooling by a norm, pooling over random windows, and the undoing of maxima."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import grilly.array as xp
from grilly_nn._tensor.sampling import rand
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand
from grilly_nn.autograd._conversion import in_float32
from grilly_nn.autograd._primitive import named
from grilly_nn.functional._operands import as_input, from_the_start
from grilly_nn.functional._pooling import avg_pool1d, avg_pool2d, max_pool1d, max_pool2d
from grilly_nn.functional._spatial import Sizes, is_batched, per_axis
from grilly_nn.functional._volume_pooling import avg_pool3d, max_pool3d


def _lp_pool(axes: int, average: Any, maximum: Any) -> Callable[..., Tensor]:
    name = f"lp_pool{axes}d"

    def pool(
        input: Any,
        norm_type: float,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        ceil_mode: bool = False,
    ) -> Any:
        x, taps = as_input(input), math.prod(per_axis(name, "kernel_size", kernel_size, axes))
        if norm_type == 0:
            raise ValueError(f"{name}: norm_type must not be zero")
        if math.isinf(norm_type):
            sign = math.copysign(1, norm_type)
            return sign * maximum(sign * x.abs(), kernel_size, stride, ceil_mode=ceil_mode)

        def norms(x: Tensor) -> Any:
            means = average(x**norm_type, kernel_size, stride, 0, ceil_mode)
            # The root has no slope at zero, and this gives it none.
            return (means.sign() * means.abs().relu() * taps) ** (1 / norm_type)

        return in_float32(norms, x)

    return named(pool, name, "`sum(x ** p) ** (1 / p)` over each window, for p the `norm_type`.")


def _max_unpool(axes: int) -> Callable[..., Tensor]:
    name = f"max_unpool{axes}d"

    def unpool(
        input: Any,
        indices: Any,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        output_size: Sequence[int] | None = None,
    ) -> Tensor:
        x = as_input(input)
        places = as_operand(indices, x)
        is_batched(name, x, axes)
        if places.shape != x.shape or places.dtype != xp.int64:
            raise RuntimeError(f"{name}: the indices must be int64 of shape {tuple(x.shape)}")
        sizes = {"kernel_size": kernel_size, "stride": stride or kernel_size, "padding": padding}
        taps, steps, sides = (per_axis(name, *item, axes) for item in sizes.items())
        size = [
            (own - 1) * step + count - 2 * side
            for own, count, step, side in zip(x.shape[-axes:], taps, steps, sides, strict=True)
        ]
        if output_size is not None:
            wanted = list(output_size)[-axes:]
            if len(output_size) not in (axes, axes + 2) or any(
                abs(given - own) >= step
                for given, own, step in zip(wanted, size, steps, strict=True)
            ):
                raise ValueError(f"{name}: output_size {wanted} is not within a stride of {size}")
            size = wanted
        flat = Tensor(from_the_start(places.flatten(-axes).array, math.prod(size)))
        zeros = x.new_zeros(*x.shape[:-axes], math.prod(size))
        return zeros.scatter(-1, flat, x.flatten(-axes)).unflatten(-1, size)

    return named(unpool, name, "Zeros, with the maxima back at the indices that pooling gave.")


def _random_windows(extent: int, taps: int, count: int, shift: xp.ndarray) -> xp.ndarray:
    """The positions along one axis, as (plane, window, tap)."""
    device, step = shift.device, (extent - taps) / max(count - 1, 1)
    numbers = xp.arange(count, dtype=shift.dtype, device=device)
    starts = xp.trunc((numbers + shift[:, None]) * step) - xp.trunc(shift * step)[:, None]
    starts = xp.astype(xp.where(numbers == count - 1, extent - taps, starts), xp.int64)
    return starts[..., None] + xp.arange(taps, device=device)


def _fractional_max_pool(axes: int) -> Callable[..., Any]:
    name = f"fractional_max_pool{axes}d"

    def pool(
        input: Any,
        kernel_size: Sizes,
        output_size: Sizes | None = None,
        output_ratio: float | Sequence[float] | None = None,
        return_indices: bool = False,
        _random_samples: Tensor | None = None,
    ) -> Any:
        x = as_input(input)
        is_batched(name, x, axes)
        extents, taps = x.shape[-axes:], per_axis(name, "kernel_size", kernel_size, axes)
        if output_size is None:
            if output_ratio is None:
                raise ValueError(f"{name}: give output_size or output_ratio")
            ratios = per_axis(name, "output_ratio", output_ratio, axes)
            output_size = [int(own * ratio) for own, ratio in zip(extents, ratios, strict=True)]
        size = per_axis(name, "output_size", output_size, axes)
        geometry = list(zip(extents, taps, size, strict=True))
        if min(*taps, *size) < 1 or any(count + span - 1 > own for own, span, count in geometry):
            raise RuntimeError(f"{name}: {size} windows of {taps} do not fit in {tuple(extents)}")
        planes = x.reshape(-1, math.prod(extents))
        if _random_samples is None:
            _random_samples = rand(len(planes), axes, device=x.device)
        shifts = as_operand(_random_samples, x).array.reshape(-1, axes)[: len(planes)]
        # PyTorch lists the width first for images, and last for volumes.
        shifts = xp.astype(shifts, xp.result_type(shifts, xp.float32))[:, :: -1 if axes == 2 else 1]
        places: Any = 0
        for axis, (own, span, count) in enumerate(geometry):
            shape = [1] * (2 * axes)
            shape[axis], shape[axes + axis] = count, span
            along = _random_windows(own, span, count, shifts[:, axis])
            places = places * own + along.reshape(len(planes), *shape)
        cells = Tensor(places).reshape(len(planes), math.prod(size), math.prod(taps))
        values = planes.detach().gather(1, cells.flatten(1)).view_as(cells)
        indices = cells.gather(2, values.argmax(2, keepdim=True)).squeeze(2)
        results = [
            it.reshape(*x.shape[:-axes], *size) for it in (planes.gather(1, indices), indices)
        ]
        return tuple(results) if return_indices else results[0]

    return named(pool, name, "The maxima of `output_size` windows with random steps between them.")


lp_pool1d = _lp_pool(1, avg_pool1d, max_pool1d)
lp_pool2d = _lp_pool(2, avg_pool2d, max_pool2d)
lp_pool3d = _lp_pool(3, avg_pool3d, max_pool3d)
max_unpool1d, max_unpool2d, max_unpool3d = map(_max_unpool, (1, 2, 3))
fractional_max_pool2d, fractional_max_pool3d = map(_fractional_max_pool, (2, 3))
