"""Neurons whose firing rate is a Gaussian of place or of time."""

from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.sampling import rand, randn
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.modules._checks import count, number, positive
from grilly_nn.modules._module import Module
from grilly_nn.snn._checks import floating


class _Tuned(Module):
    def __init__(self, n_neurons: int, max_rate: float, baseline_rate: float) -> None:
        super().__init__()
        self.n_neurons = count(self, "n_neurons", n_neurons)
        self.max_rate = number(self, "max_rate", max_rate)
        self.baseline_rate = number(self, "baseline_rate", baseline_rate)

    def _rates(self, squared_distance: Tensor, width: float) -> Tensor:
        tuning = (squared_distance * (-0.5 / width**2)).exp()
        rates: Tensor = self.baseline_rate + (self.max_rate - self.baseline_rate) * tuning
        return rates

    def extra_repr(self) -> str:
        return f"{self.n_neurons}, max_rate={self.max_rate}, baseline_rate={self.baseline_rate}"


@public("grilly_nn.snn")
class PlaceCell(_Tuned):
    """Positions (..., spatial_dims) to rates (..., n_neurons), which peak at the `centers`."""

    def __init__(
        self,
        n_neurons: int,
        spatial_dims: int = 2,
        field_width: float = 1.0,
        max_rate: float = 20.0,
        baseline_rate: float = 0.1,
    ) -> None:
        super().__init__(n_neurons, max_rate, baseline_rate)
        self.spatial_dims = count(self, "spatial_dims", spatial_dims)
        self.field_width = positive(self, "field_width", field_width)
        self.centers = Parameter(randn(n_neurons, spatial_dims))

    def forward(self, position: Any) -> Tensor:
        x = floating(self, position, self.centers)
        if x.shape[-1:] != (self.spatial_dims,):
            raise ValueError(f"PlaceCell: needs (..., {self.spatial_dims}), not shape {x.shape}")
        return self._rates((x[..., None, :] - self.centers).square().sum(-1), self.field_width)


@public("grilly_nn.snn")
class TimeCell(_Tuned):
    """Times (...) to rates (..., n_neurons), which peak at the `preferred_times`."""

    def __init__(
        self,
        n_neurons: int,
        temporal_width: float = 1.0,
        max_rate: float = 15.0,
        baseline_rate: float = 0.1,
    ) -> None:
        super().__init__(n_neurons, max_rate, baseline_rate)
        self.temporal_width = positive(self, "temporal_width", temporal_width)
        self.preferred_times = Parameter(10 * rand(n_neurons))

    def forward(self, time: Any) -> Tensor:
        x = floating(self, time, self.preferred_times)
        return self._rates((x[..., None] - self.preferred_times).square(), self.temporal_width)
