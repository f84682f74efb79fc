"""What linear, convolution and pooling layers share in reading their arguments."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, as_tensor
from grilly_nn.autograd._conversion import lowered_operand
from grilly_nn.autograd._modes import state
from grilly_nn.autograd._primitive import on_one_device

# One number for all the spatial axes, or one for each.
Sizes: TypeAlias = int | Sequence[int]


def per_axis(name: str, argument: str, given: Any, axes: int) -> tuple[Any, ...]:
    values = tuple(given) if isinstance(given, tuple | list) else (given,)
    if len(values) not in (1, axes):
        raise RuntimeError(f"{name}: {argument} must be one number or {axes}, not {given}")
    return values * (axes // len(values))


def is_batched(name: str, x: Tensor, axes: int) -> bool:
    ndim = x.array.ndim
    if ndim not in (axes + 1, axes + 2):
        raise RuntimeError(
            f"{name}: expected {axes + 1}D (unbatched) or {axes + 2}D (batched) input,"
            f" not shape {tuple(x.shape)}"
        )
    return ndim == axes + 2


def weighted_operands(name: str, x: Any, weight: Any, bias: Any) -> tuple[Any, ...]:
    """A layer's operands as tensors of one dtype, which is the lower one within `autocast`."""
    if not isinstance(weight, Tensor):
        weight = as_tensor(weight)
    if not isinstance(x, Tensor):
        x = as_operand(x, weight)
    if bias is not None and not isinstance(bias, Tensor):
        bias = as_operand(bias, weight)
    device = weight.array.device
    if x.array.device is not device or (bias is not None and bias.array.device is not device):
        x, weight, bias = on_one_device(x, weight, bias)
    if (lower := state.autocast_dtype) is not None:
        x, weight = lowered_operand(x, lower), lowered_operand(weight, lower)
        bias = lowered_operand(bias, lower)
    dtype = weight.array.dtype
    if x.array.dtype != dtype or (bias is not None and bias.array.dtype != dtype):
        label, given = ("input", x) if x.array.dtype != dtype else ("bias", bias)
        raise RuntimeError(
            f"{name}: the {label} is {given.dtype} but the weight is {dtype};"
            " they must have the same dtype"
        )
    return x, weight, bias


def apply_checked(function: Callable[..., Any], *arguments: Any) -> Any:
    """The result of the call, with PyTorch's type of exception for shapes that do not fit."""
    try:
        return function(*arguments)
    except ValueError as error:
        raise RuntimeError(str(error)) from None


def array_or_none(x: Tensor | None) -> Any:
    return None if x is None else x.array
