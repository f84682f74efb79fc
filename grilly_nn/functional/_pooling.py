"""Maxima and averages over windows of signals and images."""

from collections.abc import Sequence
from typing import Any

from grilly.array import fused
from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import Function, namespace as ops
from grilly_nn.functional._operands import as_input
from grilly_nn.functional._spatial import Sizes, apply_checked, is_batched, per_axis

# None keeps an axis's size.
OutputSize = int | Sequence[int | None] | None


def _picked(x: Tensor, indices: Tensor) -> Tensor:
    picked = ops.take_along_axis(x.flatten(2), indices.flatten(2), axis=2)
    result: Tensor = picked.reshape(indices.shape)
    return result


class _Maxima(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, pooling: fused.Pooling) -> tuple[Tensor, Tensor]:
        maxima, indices = map(Tensor, fused.max_pool(x.array, pooling))
        ctx.windows = x.array.shape[2:], pooling
        ctx.save_for_backward(indices)
        ctx.mark_non_differentiable(indices)
        ctx.set_materialize_grads(False)
        return maxima, indices

    @staticmethod
    def backward(ctx: Any, grad: Tensor | None, _: None) -> tuple[Any, ...]:
        return None if grad is None else _Placed.apply(grad, *ctx.saved_tensors, *ctx.windows), None


class _Placed(Function):
    @staticmethod
    def forward(
        ctx: Any, grad: Tensor, indices: Tensor, size: Sizes, pooling: fused.Pooling
    ) -> Tensor:
        ctx.save_for_backward(indices)
        return Tensor(fused.max_pool_backward(grad.array, indices.array, size, pooling))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
        return _picked(grad, *ctx.saved_tensors), None, None, None


class _Averages(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, pooling: fused.Pooling) -> Tensor:
        ctx.windows = x.array.shape[2:], pooling
        return Tensor(fused.average_pool(x.array, pooling))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
        return _Shared.apply(grad, *ctx.windows), None


class _Shared(Function):
    @staticmethod
    def forward(ctx: Any, grad: Tensor, size: Sizes, pooling: fused.Pooling) -> Tensor:
        ctx.pooling = pooling
        return Tensor(fused.average_pool_backward(grad.array, size, pooling))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
        return _Averages.apply(grad, ctx.pooling), None, None


def _covers_all(x: Tensor, pooling: fused.Pooling) -> bool:
    """Whether one window holds a whole image, which a reduction shares among many invocations."""
    return pooling.output_size == (1,) * (x.ndim - 2) and 0 not in x.shape[2:]


def _maxima(name: str, axes: int, x: Tensor, pooling: fused.Pooling, return_indices: bool) -> Any:
    batched = is_batched(name, x, axes)
    x = x if batched else x.unsqueeze(0)
    if _covers_all(x, pooling):
        indices = x.flatten(2).argmax(2).reshape((*x.shape[:2], *(1,) * axes))
        results = _picked(x, indices), indices
    else:
        results = apply_checked(_Maxima.apply, x, pooling)
    if not batched:
        results = results[0].squeeze(0), results[1].squeeze(0)
    return results if return_indices else results[0]


def _averages(name: str, axes: int, x: Tensor, pooling: fused.Pooling) -> Tensor:
    batched = is_batched(name, x, axes)
    x = x if batched else x.unsqueeze(0)
    if _covers_all(x, pooling):
        result = x.mean(tuple(range(2, x.ndim)), keepdim=True)
    else:
        result = apply_checked(_Averages.apply, x, pooling)
    averages: Tensor = result if batched else result.squeeze(0)
    return averages


def _adaptive(name: str, axes: int, x: Tensor, output_size: OutputSize) -> fused.Pooling:
    is_batched(name, x, axes)
    wanted = zip(per_axis(name, "output_size", output_size, axes), x.shape[-axes:], strict=True)
    return fused.Pooling(output_size=[own if size is None else size for size, own in wanted])


def _stride(given: Sizes | None) -> Sizes | None:
    """PyTorch also spells the default as an empty list."""
    return None if given in ([], ()) else given


def max_pool1d(
    input: Any,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """The maximum of each window, and with `return_indices` its place in the signal."""
    pooling = fused.Pooling(kernel_size, _stride(stride), padding, dilation, ceil_mode)
    return _maxima("max_pool1d", 1, as_input(input), pooling, return_indices)


def avg_pool1d(
    input: Any,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    """The average of each window."""
    pooling = fused.Pooling(
        kernel_size,
        _stride(stride),
        padding,
        ceil_mode=ceil_mode,
        count_include_pad=count_include_pad,
    )
    return _averages("avg_pool1d", 1, as_input(input), pooling)


def adaptive_max_pool1d(input: Any, output_size: OutputSize, return_indices: bool = False) -> Any:
    """The maxima of `output_size` windows that divide the input as evenly as they can."""
    name, x = "adaptive_max_pool1d", as_input(input)
    return _maxima(name, 1, x, _adaptive(name, 1, x, output_size), return_indices)


def adaptive_avg_pool1d(input: Any, output_size: OutputSize) -> Tensor:
    """The averages of `output_size` windows that divide the input as evenly as they can."""
    name, x = "adaptive_avg_pool1d", as_input(input)
    return _averages(name, 1, x, _adaptive(name, 1, x, output_size))


def max_pool2d(
    input: Any,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """The maximum of each window, and with `return_indices` its place in the flattened image."""
    pooling = fused.Pooling(kernel_size, _stride(stride), padding, dilation, ceil_mode)
    return _maxima("max_pool2d", 2, as_input(input), pooling, return_indices)


@with_out
def avg_pool2d(
    input: Any,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    """The average of each window."""
    pooling = fused.Pooling(
        kernel_size,
        _stride(stride),
        padding,
        ceil_mode=ceil_mode,
        count_include_pad=count_include_pad,
        divisor_override=divisor_override,
    )
    return _averages("avg_pool2d", 2, as_input(input), pooling)


def adaptive_max_pool2d(input: Any, output_size: OutputSize, return_indices: bool = False) -> Any:
    """The maxima of `output_size` windows that divide the input as evenly as they can."""
    name, x = "adaptive_max_pool2d", as_input(input)
    return _maxima(name, 2, x, _adaptive(name, 2, x, output_size), return_indices)


def adaptive_avg_pool2d(input: Any, output_size: OutputSize) -> Tensor:
    """The averages of `output_size` windows that divide the input as evenly as they can."""
    name, x = "adaptive_avg_pool2d", as_input(input)
    return _averages(name, 2, x, _adaptive(name, 2, x, output_size))
