"""From intensities to spike trains. Spikes carry no gradient back to the intensities."""

from typing import Any

import grilly.array as xp
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import default_generator
from grilly_nn.autograd._primitive import widened
from grilly_nn.modules._checks import count
from grilly_nn.modules._module import Module
from grilly_nn.snn._checks import floating


class _Encoder(Module):
    def __init__(self, T: int) -> None:
        super().__init__()
        self.T = count(self, "T", T)

    def _fires(self, intensities: xp.ndarray) -> Any:
        raise NotImplementedError

    def forward(self, x: Any) -> Tensor:
        x = floating(self, x).detach()
        return Tensor(xp.astype(self._fires(widened(x).array), x.dtype))

    def extra_repr(self) -> str:
        return f"T={self.T}"


@public("grilly_nn.snn")
class RateEncoder(_Encoder):
    """(...) to (T, ...): each step spikes with probability `x`, clipped to [0, 1]."""

    def _fires(self, intensities: xp.ndarray) -> Any:
        generator = default_generator(intensities.device)
        return generator.random((self.T, *intensities.shape), intensities.dtype) < intensities


@public("grilly_nn.snn")
class LatencyEncoder(_Encoder):
    """(...) to (T, ...): one spike, at step `round((T - 1) (1 - x))`, for `x` clipped to [0, 1]."""

    def _fires(self, intensities: xp.ndarray) -> Any:
        steps = xp.arange(self.T, dtype=intensities.dtype, device=intensities.device)
        due = xp.round((self.T - 1) * (1 - xp.clip(intensities, 0, 1)))
        return xp.reshape(steps, (self.T, *(1,) * intensities.ndim)) == due
