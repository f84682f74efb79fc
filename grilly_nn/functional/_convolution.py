"""Convolutions. The gradient of each of the three operations here is made of the other two."""

from typing import Any, NamedTuple

from grilly.array import fused
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import Function, is_grad_enabled
from grilly_nn.functional._padding import pad
from grilly_nn.functional._spatial import (
    Sizes,
    apply_checked,
    array_or_none,
    is_batched,
    per_axis,
    weighted_operands,
)


class _Layer(NamedTuple):
    input_size: tuple[int, ...]
    kernel_size: tuple[int, ...]
    options: dict[str, Any]


def _save_for_each_other(ctx: Any, first: Tensor, second: Tensor, layer: _Layer) -> None:
    needs = ctx.needs_input_grad
    ctx.save_for_backward(first if needs[1] else None, second if needs[0] else None)
    ctx.layer = layer


def _bias_gradient(ctx: Any, grad: Tensor) -> Tensor | None:
    return grad.sum((0, *range(2, grad.ndim))) if ctx.needs_input_grad[2] else None


def _input_gradient(y: Tensor, weight: Tensor, bias: Tensor | None, layer: _Layer) -> Tensor:
    operands = y.array, weight.array, layer.input_size, array_or_none(bias)
    return Tensor(fused.convolution_input_gradient(*operands, **layer.options))


def _weight_gradient(y: Tensor, x: Tensor, layer: _Layer) -> Tensor:
    operands = y.array, x.array, layer.kernel_size
    return Tensor(fused.convolution_weight_gradient(*operands, **layer.options))


class _Convolution(Function):
    _fresh_gradients = True

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, layer: _Layer) -> Tensor:
        _save_for_each_other(ctx, x, weight, layer)
        return Tensor(
            fused.convolution(x.array, weight.array, array_or_none(bias), **layer.options)
        )

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
        (x, weight), needs, layer = ctx.saved_tensors, ctx.needs_input_grad, ctx.layer
        to_input: Any = _input_gradient
        to_weight: Any = _weight_gradient
        if is_grad_enabled():
            to_input, to_weight = _InputGradient.apply, _WeightGradient.apply
        return (
            to_input(grad, weight, None, layer) if needs[0] else None,
            to_weight(grad, x, layer) if needs[1] else None,
            _bias_gradient(ctx, grad),
            None,
        )


class _InputGradient(Function):
    _fresh_gradients = True

    @staticmethod
    def forward(ctx: Any, y: Tensor, weight: Tensor, bias: Tensor | None, layer: _Layer) -> Tensor:
        _save_for_each_other(ctx, y, weight, layer)
        return _input_gradient(y, weight, bias, layer)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
        (y, weight), needs = ctx.saved_tensors, ctx.needs_input_grad
        return (
            _Convolution.apply(grad, weight, None, ctx.layer) if needs[0] else None,
            _WeightGradient.apply(y, grad, ctx.layer) if needs[1] else None,
            _bias_gradient(ctx, grad),
            None,
        )


class _WeightGradient(Function):
    _fresh_gradients = True

    @staticmethod
    def forward(ctx: Any, y: Tensor, x: Tensor, layer: _Layer) -> Tensor:
        _save_for_each_other(ctx, y, x, layer)
        return _weight_gradient(y, x, layer)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
        (y, x), needs = ctx.saved_tensors, ctx.needs_input_grad
        return (
            _Convolution.apply(x, grad, None, ctx.layer) if needs[0] else None,
            _InputGradient.apply(y, grad, None, ctx.layer) if needs[1] else None,
            None,
        )


def same_padding(kernel_size: tuple[int, ...], dilation: tuple[int, ...]) -> list[tuple[int, int]]:
    """Before and after each axis, so that an unstrided convolution keeps the size."""
    totals = [gap * (taps - 1) for taps, gap in zip(kernel_size, dilation, strict=True)]
    return [(total // 2, total - total // 2) for total in totals]


def _padded_after(x: Tensor, counts: list[int]) -> Tensor:
    return pad(x, [side for count in counts[::-1] for side in (0, count)]) if any(counts) else x


def read_operands(name: str, axes: int, *operands: Any) -> tuple[Tensor, Tensor, Any, bool]:
    x, weight, bias = weighted_operands(name, *operands)
    batched = is_batched(name, x, axes)
    if weight.ndim != axes + 2:
        raise RuntimeError(f"{name}: expected {axes + 2}D weights, not shape {tuple(weight.shape)}")
    return x if batched else x.unsqueeze(0), weight, bias, batched


def padded_as_named(
    name: str,
    x: Tensor,
    kernel_size: tuple[int, ...],
    stride: Sizes,
    padding: Sizes | str,
    dilation: Sizes,
) -> tuple[Tensor, Sizes]:
    """The padding of both sides in numbers, and the input with what "same" needs besides."""
    if not isinstance(padding, str):
        return x, padding
    if padding == "valid":
        return x, 0
    if padding != "same":
        raise RuntimeError(f"{name}: padding must be numbers, 'same' or 'valid', not {padding!r}")
    if set(per_axis(name, "stride", stride, len(kernel_size))) != {1}:
        raise RuntimeError(f"{name}: padding='same' is not supported for strided convolutions")
    sides = same_padding(kernel_size, per_axis(name, "dilation", dilation, len(kernel_size)))
    x = _padded_after(x, [after - before for before, after in sides])
    return x, [before for before, _ in sides]


def _convolve(
    axes: int,
    operands: tuple[Any, ...],
    stride: Sizes,
    padding: Sizes | str,
    dilation: Sizes,
    groups: int,
) -> Tensor:
    name = f"conv{axes}d"
    x, weight, bias, batched = read_operands(name, axes, *operands)
    kernel_size = weight.array.shape[2:]
    x, padding = padded_as_named(name, x, kernel_size, stride, padding, dilation)
    options = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
    layer = _Layer(x.array.shape[2:], kernel_size, options)
    result: Tensor = apply_checked(_Convolution.apply, x, weight, bias, layer)
    return result if batched else result.squeeze(0)


def transposed_size(size: int, taps: int, stride: int, padding: int, dilation: int) -> int:
    """Of a transposed convolution's result along one axis, before `output_padding`."""
    return (size - 1) * stride - 2 * padding + dilation * (taps - 1) + 1


def _convolve_transposed(
    axes: int, operands: tuple[Any, ...], groups: int, **sizes: Sizes
) -> Tensor:
    name = f"conv_transpose{axes}d"
    x, weight, bias, batched = read_operands(name, axes, *operands)
    stride, padding, extra, dilation = (per_axis(name, *item, axes) for item in sizes.items())
    if not all(
        0 <= more < max(steps) for more, *steps in zip(extra, stride, dilation, strict=True)
    ):
        raise RuntimeError(
            f"{name}: output_padding {extra} must be smaller than either stride or dilation,"
            " and not negative"
        )
    if x.shape[1] != weight.shape[0]:
        raise RuntimeError(
            f"{name}: weights of shape {tuple(weight.shape)} need {weight.shape[0]} channels,"
            f" but the input has shape {tuple(x.shape)}"
        )
    kernel_size = weight.array.shape[2:]
    least = map(transposed_size, x.shape[2:], kernel_size, stride, padding, dilation)
    size = tuple([extent + more for extent, more in zip(least, extra, strict=True)])
    if min(size) < 1:
        raise RuntimeError(f"{name}: the output would have size {size}, which is too small")
    # Padding of a whole stride makes room for another pixel of the input, which is zero.
    x = _padded_after(x, [more // max(step, 1) for more, step in zip(extra, stride, strict=True)])
    options = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
    layer = _Layer(size, kernel_size, options)
    result: Tensor = apply_checked(_InputGradient.apply, x, weight, bias, layer)
    return result if batched else result.squeeze(0)


def conv1d(
    input: Any,
    weight: Any,
    bias: Any = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Tensor:
    """The convolution of signals, `([batch,] channels, length)`."""
    return _convolve(1, (input, weight, bias), stride, padding, dilation, groups)


def conv_transpose1d(
    input: Any,
    weight: Any,
    bias: Any = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> Tensor:
    """The transposed convolution: the gradient of `conv1d` for its input."""
    return _convolve_transposed(
        1,
        (input, weight, bias),
        groups,
        stride=stride,
        padding=padding,
        output_padding=output_padding,
        dilation=dilation,
    )


def conv2d(
    input: Any,
    weight: Any,
    bias: Any = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Tensor:
    """The convolution of images, `([batch,] channels, height, width)`."""
    return _convolve(2, (input, weight, bias), stride, padding, dilation, groups)


def conv_transpose2d(
    input: Any,
    weight: Any,
    bias: Any = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> Tensor:
    """The transposed convolution: the gradient of `conv2d` for its input."""
    return _convolve_transposed(
        2,
        (input, weight, bias),
        groups,
        stride=stride,
        padding=padding,
        output_padding=output_padding,
        dilation=dilation,
    )
