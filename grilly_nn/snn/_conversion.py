"""Turning a trained ReLU network into a spiking one."""

import copy
import math
import re
from collections.abc import Iterable
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, no_grad
from grilly_nn.autograd._primitive import widened
from grilly_nn.modules._checks import count
from grilly_nn.modules._container import ModuleList, Sequential
from grilly_nn.modules._module import Module
from grilly_nn.snn._calibration import output_scales
from grilly_nn.snn._checks import floating
from grilly_nn.snn._folding import fold_batch_norms, replace
from grilly_nn.snn._neurons import IFNode
from grilly_nn.snn._state import reset_net


@public("grilly_nn.snn")
class VoltageScaler(Module):
    """Multiplies by a fixed number, or by one for each channel of (batch, channel, ...).

    A `scale` with more dimensions broadcasts in the usual way.
    """

    def __init__(self, scale: Any = 1.0) -> None:
        super().__init__()
        self.register_buffer("scale", floating(self, scale).detach().clone())

    def forward(self, x: Any) -> Tensor:
        x, scale = floating(self, x, self.scale), self.scale
        if scale.ndim == 1:
            if x.shape[1:2] != scale.shape:
                raise ValueError(
                    f"VoltageScaler: needs (batch, {len(scale)}, ...), not shape {x.shape}"
                )
            scale = scale.reshape(-1, *(1,) * (x.ndim - 2))
        result: Tensor = (x * scale).to(x.dtype)
        return result


class InTurn(ModuleList):
    """Stands for a ReLU that runs several times in a pass. Each use has its own neurons."""

    _turn = 0

    def reset(self) -> None:
        self._turn = 0

    def forward(self, x: Tensor) -> Any:
        module, self._turn = self[self._turn], (self._turn + 1) % len(self)
        return module(x)


class RateCoded(Module):
    """Presents its input to `network` for `T` steps from rest, and averages the outputs."""

    def __init__(self, network: Module, T: int) -> None:
        super().__init__()
        self.network, self.T = network, T

    def forward(self, x: Any) -> Tensor:
        x, steps = as_operand(x, next(self.parameters(), None)), count(self, "T", self.T)
        reset_net(self)
        first = self.network(x)
        total = sum((self.network(x) for _ in range(steps - 1)), widened(first))
        reset_net(self)
        result: Tensor = (total / steps).to(first.dtype)
        return result

    def extra_repr(self) -> str:
        return f"T={self.T}"


def _spiking_relu(scale: float) -> Module:
    if not math.isfinite(scale):
        raise ValueError(f"Converter: a ReLU's output reaches {scale} on the calibration data")
    scale = scale or 1.0  # a ReLU that never opened
    return Sequential(VoltageScaler(1 / scale), IFNode(v_reset=None), VoltageScaler(scale))


@public("grilly_nn.snn")
class Converter:
    """Replaces a network's `ReLU` modules by neurons whose firing rates follow them.

    A rate of one stands for the ReLU's largest output (`mode="max"`), or for a percentile of its
    outputs, such as "99.9%". With `fuse_flag`, batch norms are first folded into their layers.
    """

    def __init__(self, mode: str = "max", fuse_flag: bool = True, T: int = 16) -> None:
        self.mode, self.fuse_flag, self.T = mode, fuse_flag, count(self, "T", T)
        self._quantile()

    def _quantile(self) -> float:
        if self.mode == "max":
            return 1.0
        percentile = re.fullmatch(r"(\d+(?:\.\d*)?)%", str(self.mode))
        if percentile is None or not 0 < float(percentile[1]) <= 100:
            raise ValueError(
                f"Converter: mode must be 'max' or a percentile such as '99.9%', not {self.mode!r}"
            )
        return float(percentile[1]) / 100

    @no_grad()
    def convert(self, model: Module, data_loader: Iterable[Any]) -> Module:
        """A spiking copy of `model`, which averages its output over `T` steps from rest.

        Its `T` may be changed, and its `network` takes a single step. `data_loader` gives batches
        of inputs, or tuples that start with them. Waits for the device.
        """
        if not isinstance(model, Module):
            raise TypeError(f"Converter: needs a Module, not {type(model).__name__}")
        converted = RateCoded(copy.deepcopy(model), self.T).eval()
        like = next(converted.parameters(), None)
        inputs = (it[0] if isinstance(it, tuple | list) else it for it in data_loader)
        batches = [as_operand(it, like) for it in inputs]
        if not batches:
            raise ValueError("Converter: data_loader gave no batches")
        if self.fuse_flag:
            fold_batch_norms(converted.network, batches[0])
        uses: dict[Module, list[Module]] = {}
        for (relu, _), scale in output_scales(converted.network, batches, self._quantile()).items():
            uses.setdefault(relu, []).append(_spiking_relu(scale).to(batches[0].device))
        if not uses:
            raise ValueError(
                "Converter: the model ran no ReLU module; calls of functional.relu cannot be"
                " replaced"
            )
        for relu, spiking in uses.items():
            replace(converted, relu, spiking[0] if len(spiking) == 1 else InTurn(spiking))
        return converted.eval()
