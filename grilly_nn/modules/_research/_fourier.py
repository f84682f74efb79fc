"""Mixing tokens by a Fourier transform."""

from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import full_precision
from grilly_nn.autograd._primitive import widened
from grilly_nn.fft import fft2
from grilly_nn.modules._checks import shaped
from grilly_nn.modules._module import Module


@public("grilly_nn")
class FNetMixing(Module):
    """The real part of the unnormalised Fourier transform over both axes of (..., length, width).

    It has no parameters and is not causal. float32 under autocast.

    >>> nn.FNetMixing()(nn.ones(2, 2)).tolist()
    [[4.0, 0.0], [0.0, 0.0]]
    """

    def forward(self, input: Any) -> Tensor:
        (x,) = full_precision(shaped(self, "input", input, None, ..., "length", "width"))
        if 0 in x.shape[-2:]:
            raise ValueError(f"FNetMixing: there is nothing to mix in shape {x.shape}")
        # A copy, since a write to a real part could not be recorded.
        result: Tensor = fft2(widened(x)).real.to(x.dtype, copy=True)
        return result
