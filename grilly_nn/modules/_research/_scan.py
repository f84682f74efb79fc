"""Mixing along time by a linear recurrence."""

from typing import Any

import grilly_nn.init as init
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import no_grad
from grilly_nn.functional._scan import prefix_scan_causal
from grilly_nn.modules._linear import Linear
from grilly_nn.modules._module import Module


@public("grilly_nn")
class CausalSequenceMixer(Module):
    """Scans `proj_x(x)` over (batch, time, d) with the decay `0.05 + 0.9 * sigmoid(proj_a(x))`."""

    def __init__(
        self, d: int, proj_x_init_scale: float = 1.0, device: Any = None, dtype: Any = None
    ) -> None:
        super().__init__()
        self.d = d
        self.proj_x = Linear(d, d, bias=False, device=device, dtype=dtype)
        self.proj_a = Linear(d, d, device=device, dtype=dtype)
        with no_grad():
            self.proj_x.weight.mul_(proj_x_init_scale)
        assert self.proj_a.bias is not None
        init.ones_(self.proj_a.bias)

    def forward(self, x: Any) -> Tensor:
        return prefix_scan_causal(self.proj_x(x), 0.05 + 0.9 * self.proj_a(x).sigmoid())
