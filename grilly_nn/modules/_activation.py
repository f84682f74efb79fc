"""Activations as modules."""

from typing import Any

import grilly_nn.functional as functional
import grilly_nn.init as init
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.creation import empty, full
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.functional import _activation as functions
from grilly_nn.functional._operands import as_input
from grilly_nn.functional._spatial import is_batched
from grilly_nn.modules._applying import Applying
from grilly_nn.modules._module import Module


class _Plain(Applying):
    def __init__(self) -> None:
        super().__init__()


class _InPlace(Applying):
    def __init__(self, inplace: bool = False) -> None:
        super().__init__(inplace=inplace)


class _WithAlpha(Applying):
    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        super().__init__(alpha=alpha, inplace=inplace)


class _Shrinking(Applying):
    def __init__(self, lambd: float = 0.5) -> None:
        super().__init__(lambd=lambd)


class _Normalizing(Applying):
    def __init__(self, dim: int | None = None) -> None:
        super().__init__(dim=dim)


class _Gated(Applying):
    def __init__(self, dim: int = -1) -> None:
        super().__init__(dim=dim)


@public("grilly_nn")
class ReLU(_InPlace, function=functions.relu):
    """`max(x, 0)`."""


@public("grilly_nn")
class ReLU6(_InPlace, function=functions.relu6):
    """`min(max(x, 0), 6)`."""


@public("grilly_nn")
class SELU(_InPlace, function=functions.selu):
    """`1.0507 * elu(x, 1.6733)`, which keeps a mean of zero and a variance of one."""


@public("grilly_nn")
class SiLU(_InPlace, function=functions.silu):
    """`x * sigmoid(x)`."""


@public("grilly_nn")
class Mish(_InPlace, function=functions.mish):
    """`x * tanh(softplus(x))`."""


@public("grilly_nn")
class Hardsigmoid(_InPlace, function=functions.hardsigmoid):
    """`relu6(x + 3) / 6`."""


@public("grilly_nn")
class Hardswish(_InPlace, function=functions.hardswish):
    """`x * hardsigmoid(x)`."""


@public("grilly_nn")
class ELU(_WithAlpha, function=functions.elu):
    """`x` where it is positive, else `alpha * (exp(x) - 1)`."""


@public("grilly_nn")
class CELU(_WithAlpha, function=functions.celu):
    """`x` where it is positive, else `alpha * (exp(x / alpha) - 1)`."""


@public("grilly_nn")
class Sigmoid(_Plain, function=functions.sigmoid):
    """`1 / (1 + exp(-x))`."""


@public("grilly_nn")
class LogSigmoid(_Plain, function=functions.logsigmoid):
    """`log(sigmoid(x))`, without underflow."""


@public("grilly_nn")
class Tanh(_Plain, function=functions.tanh):
    """The hyperbolic tangent."""


@public("grilly_nn")
class Tanhshrink(_Plain, function=functions.tanhshrink):
    """`x - tanh(x)`."""


@public("grilly_nn")
class Softsign(_Plain, function=functions.softsign):
    """`x / (1 + abs(x))`."""


@public("grilly_nn")
class GCU(_Plain, function=functions.gcu):
    """The growing cosine unit, `x * cos(x)`."""


@public("grilly_nn")
class Hardshrink(_Shrinking, function=functions.hardshrink):
    """`x`, or zero where it is within `lambd` of zero."""


@public("grilly_nn")
class Softshrink(_Shrinking, function=functions.softshrink):
    """`x` moved toward zero by `lambd`, and no further than zero."""


@public("grilly_nn")
class Softmax(_Normalizing, function=functions.softmax):
    """`exp(x)` scaled to add up to one along `dim`."""


@public("grilly_nn")
class Softmax2d(Module):
    """`softmax` over the channels of ([batch,] channel, height, width)."""

    def forward(self, input: Any) -> Tensor:
        x = as_input(input)
        is_batched("Softmax2d", x, 2)
        return functions.softmax(x, -3)


@public("grilly_nn")
class Softmin(_Normalizing, function=functions.softmin):
    """`softmax(-x)`."""


@public("grilly_nn")
class LogSoftmax(_Normalizing, function=functions.log_softmax):
    """`log(softmax(x))`, without underflow."""


@public("grilly_nn")
class GLU(_Gated, function=functions.glu):
    """`a * sigmoid(b)`, for the halves `a` and `b` of a dimension."""


@public("grilly_nn")
class SwiGLU(_Gated, function=functions.swiglu):
    """`a * silu(b)`, for the halves `a` and `b` of a dimension."""


@public("grilly_nn")
class LeakyReLU(Applying, function=functions.leaky_relu):
    """`x`, times `negative_slope` where it is negative."""

    def __init__(self, negative_slope: float = 0.01, inplace: bool = False) -> None:
        super().__init__(negative_slope=negative_slope, inplace=inplace)


@public("grilly_nn")
class GELU(Applying, function=functions.gelu):
    """`x` times its normal distribution function, or with "tanh" the usual approximation."""

    def __init__(self, approximate: str = "none") -> None:
        super().__init__(approximate=approximate)


@public("grilly_nn")
class Softplus(Applying, function=functions.softplus):
    """`log(1 + exp(beta * x)) / beta`, or `x` where `beta * x > threshold`."""

    def __init__(self, beta: float = 1.0, threshold: float = 20.0) -> None:
        super().__init__(beta=beta, threshold=threshold)


@public("grilly_nn")
class Hardtanh(Applying, function=functions.hardtanh):
    """`x` limited to a range."""

    def __init__(self, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> None:
        super().__init__(min_val=min_val, max_val=max_val, inplace=inplace)


@public("grilly_nn")
class Threshold(Applying, function=functions.threshold):
    """`x` where it is above `threshold`, else `value`."""

    def __init__(self, threshold: float, value: float, inplace: bool = False) -> None:
        super().__init__(threshold=threshold, value=value, inplace=inplace)


@public("grilly_nn")
class RReLU(Module):
    """`LeakyReLU` with a random slope for each element in training, and their mean otherwise."""

    def __init__(self, lower: float = 1 / 8, upper: float = 1 / 3, inplace: bool = False) -> None:
        super().__init__()
        self.lower, self.upper, self.inplace = lower, upper, inplace

    def forward(self, input: Any) -> Tensor:
        return functional.rrelu(input, self.lower, self.upper, self.training, self.inplace)


@public("grilly_nn")
class PReLU(Module):
    """`LeakyReLU` with a learned slope: one for all, or one for each channel of axis 1."""

    def __init__(
        self, num_parameters: int = 1, init: float = 0.25, device: Any = None, dtype: Any = None
    ) -> None:
        super().__init__()
        self.num_parameters, self.init = num_parameters, init
        self.weight = Parameter(empty(num_parameters, device=device, dtype=dtype))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Sets the slopes to `init`."""
        init.constant_(self.weight, self.init)

    def forward(self, input: Any) -> Tensor:
        return functions.prelu(input, self.weight)

    def extra_repr(self) -> str:
        return f"num_parameters={self.num_parameters}"


@public("grilly_nn")
class RoSwish(Module):
    """`(x + alpha) * sigmoid(beta * x) - alpha / 2`. Unless `learnable`, the two are buffers."""

    def __init__(
        self,
        alpha_init: float = 1.0,
        beta_init: float = 1.0,
        learnable: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.learnable = learnable
        for name, value in (("alpha", alpha_init), ("beta", beta_init)):
            scalar = full((), float(value), dtype=dtype, device=device)
            if learnable:
                self.register_parameter(name, Parameter(scalar))
            else:
                self.register_buffer(name, scalar)

    def forward(self, input: Any) -> Tensor:
        return functions.roswish(input, self.alpha, self.beta)

    def extra_repr(self) -> str:
        return f"learnable={self.learnable}"
