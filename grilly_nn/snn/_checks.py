"""Checks of inputs that the spiking layers share."""

from typing import Any

from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, as_tensor, get_default_dtype


def floating(owner: object, data: Any, like: Tensor | None = None) -> Tensor:
    """A tensor of real floats. Booleans and integers, as spikes often are, take the dtype of
    `like` or the default one. So does float64 data that is no tensor.
    """
    is_double = not isinstance(data, Tensor) and getattr(data, "dtype", None) == "float64"
    if like is None and is_double:
        return as_tensor(data, dtype=get_default_dtype())
    x = as_operand(data, like)
    if x.is_complex():
        raise TypeError(f"{type(owner).__name__}: needs real input, not {x.dtype}")
    if not x.is_floating_point():
        x = x.to(get_default_dtype() if like is None else like.dtype)
    return x


def check_sequence(owner: object, x: Tensor, axes: str = "(time, ...)", ndim: int = 1) -> None:
    if x.ndim < ndim or x.shape[0] == 0:
        raise ValueError(
            f"{type(owner).__name__}: needs {axes} with at least one step, not shape {x.shape}"
        )
