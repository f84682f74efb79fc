"""Step functions with a smooth stand-in for their derivative."""

import math
from collections.abc import Callable
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import Function
from grilly_nn.autograd._primitive import widened
from grilly_nn.modules._checks import positive
from grilly_nn.modules._module import Module
from grilly_nn.snn._checks import floating


class Spike(Function):
    @staticmethod
    def forward(ctx: Any, x: Any, derivative: Callable[[Tensor], Tensor]) -> Any:
        ctx.save_for_backward(x)
        ctx.derivative = derivative
        return (x >= 0).to(x.dtype)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        (x,) = ctx.saved_tensors
        return (gradient * ctx.derivative(widened(x))).to(x.dtype), None


@public("grilly_nn.snn")
class SurrogateFunction(Module):
    """One where `x >= 0` and zero elsewhere. Subclass it and define `derivative`."""

    def derivative(self, x: Any) -> Any:
        """What backward takes for the step's derivative at `x`."""
        raise NotImplementedError(f"{type(self).__name__} does not define derivative")

    def forward(self, x: Any) -> Tensor:
        spikes: Tensor = Spike.apply(floating(self, x), self.derivative)
        return spikes


class _WithSharpness(SurrogateFunction):
    def __init__(self, alpha: float = 2.0) -> None:
        super().__init__()
        self.alpha = positive(self, "alpha", alpha)

    def extra_repr(self) -> str:
        return f"alpha={self.alpha}"


@public("grilly_nn.snn")
class ATan(_WithSharpness):
    """A step with the derivative `(alpha / 2) / (1 + (pi alpha x / 2)^2)`."""

    def derivative(self, x: Any) -> Any:
        return self.alpha / 2 / (1 + (math.pi / 2 * self.alpha * x).square())


@public("grilly_nn.snn")
class Sigmoid(_WithSharpness):
    """A step with the derivative of `sigmoid(alpha x)`."""

    def __init__(self, alpha: float = 4.0) -> None:
        super().__init__(alpha)

    def derivative(self, x: Any) -> Any:
        return self.alpha * (self.alpha * x).sigmoid() * (-self.alpha * x).sigmoid()


@public("grilly_nn.snn")
class FastSigmoid(_WithSharpness):
    """A step with the derivative `(alpha / 2) / (1 + alpha |x|)^2`."""

    def derivative(self, x: Any) -> Any:
        return self.alpha / 2 / (1 + self.alpha * x.abs()).square()


# By exact type, since a subclass may have another derivative.
FUSED_NAMES: dict[type, str] = {ATan: "atan", Sigmoid: "sigmoid", FastSigmoid: "fast_sigmoid"}
