"""Dropout. Backward keeps one boolean for each element or channel."""

from typing import Any

import grilly.array as xp
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import default_generator
from grilly_nn.autograd._conversion import in_float32
from grilly_nn.autograd._primitive import primitive
from grilly_nn.autograd._tensor import Operation
from grilly_nn.functional._operands import applied, as_input, floating_input, rounded_once

_SELU_FLOOR = -1.7580993408473766  # its limit toward minus infinity

_masked: Operation = primitive(
    "dropout",
    rounded_once(lambda x, kept, scale: x * kept * scale),
    lambda g, y, scale: _masked(g, y, scale=scale),
    None,
)


def checked_probability(p: float) -> float:
    if not 0 <= p <= 1:
        raise ValueError(f"the dropout probability must be between 0 and 1, not {p}")
    return p


def _kept(x: Tensor, drawn_axes: int, p: float) -> Tensor:
    """One draw for each position on the leading `drawn_axes` axes."""
    shape = (*x.shape[:drawn_axes], *(1,) * (x.ndim - drawn_axes))
    return Tensor(default_generator(x.array.device).random(shape, dtype=xp.float32) >= float(p))


def _dropped(x: Tensor, drawn_axes: int, p: float, training: bool, inplace: bool) -> Tensor:
    if checked_probability(p) == 0 or not training:
        return x
    floating_input("dropout", x)
    kept = _kept(x, drawn_axes, p)
    return applied(_masked, x, inplace, kept, scale=1 / (1 - float(p)) if p < 1 else 0.0)


def dropout(input: Any, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Zeroes each element with probability `p`, and divides the others by `1 - p`."""
    x = as_input(input)
    return _dropped(x, x.ndim, p, training, inplace)


def _channels_dropped(input: Any, axes: int, p: float, training: bool, inplace: bool) -> Tensor:
    x = as_input(input)
    # PyTorch reads every input of dropout2d as a batch.
    if x.ndim < 2 if axes == 2 else x.ndim not in (axes + 1, axes + 2):
        raise RuntimeError(
            f"dropout{axes}d: expected {axes + 1}D or {axes + 2}D input, not shape {x.shape}"
        )
    return _dropped(x, 2 if axes == 2 else x.ndim - axes, p, training, inplace)


def dropout1d(input: Any, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`dropout` of whole channels of `(N, C, L)` or `(C, L)`."""
    return _channels_dropped(input, 1, p, training, inplace)


def dropout2d(input: Any, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`dropout` of whole channels of `(N, C, H, W)`. As in PyTorch, three axes are `(N, C, L)`."""
    return _channels_dropped(input, 2, p, training, inplace)


def dropout3d(input: Any, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`dropout` of whole channels of `(N, C, D, H, W)` or `(C, D, H, W)`."""
    return _channels_dropped(input, 3, p, training, inplace)


def _alpha_dropped(x: Tensor, drawn_axes: int, p: float, training: bool, inplace: bool) -> Tensor:
    if checked_probability(p) == 0 or not training:
        return x
    floating_input("alpha_dropout", x)
    scale = 0.0 if p == 1 else ((1 + p * _SELU_FLOOR**2) * (1 - p)) ** -0.5
    dropped = ~_kept(x, drawn_axes, p)

    def formula(values: Tensor) -> Tensor:
        return (values.masked_fill(dropped, _SELU_FLOOR) - p * _SELU_FLOOR) * scale

    return applied(lambda values: in_float32(formula, values), x, inplace)


def alpha_dropout(
    input: Any, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    """The dropout for `selu`, which keeps a mean of zero and a variance of one."""
    x = as_input(input)
    return _alpha_dropped(x, x.ndim, p, training, inplace)


def feature_alpha_dropout(
    input: Any, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    """`alpha_dropout` of whole channels of `(N, C, ...)`."""
    return _alpha_dropped(as_input(input), 2, p, training, inplace)
