"""Private names of `torch.nn.modules` that definitions of models import all the same."""

from collections.abc import Callable, Iterable
from typing import Any

from grilly_nn.modules._convolution import _Filters
from grilly_nn.modules._linear import Linear
from grilly_nn.modules._loss import _Loss, _WeightedLoss
from grilly_nn.modules._normalization import _BatchNorm, _ChannelNorm, _InstanceNorm
from grilly_nn.modules._recurrent import _Layers


def _ntuple(count: int, name: str = "parse") -> Callable[[Any], tuple[Any, ...]]:
    return lambda given: tuple(given) if isinstance(given, Iterable) else (given,) * count


def consume_prefix_in_state_dict_if_present(state_dict: dict[str, Any], prefix: str) -> None:
    for key in [key for key in state_dict if key.startswith(prefix)]:
        state_dict[key.removeprefix(prefix)] = state_dict.pop(key)


NAMES = {
    "NonDynamicallyQuantizableLinear": Linear,
    "RNNBase": _Layers,
    "_BatchNorm": _BatchNorm,
    "_ConvNd": _Filters,
    "_InstanceNorm": _InstanceNorm,
    "_Loss": _Loss,
    "_NormBase": _ChannelNorm,
    "_WeightedLoss": _WeightedLoss,
    "_ntuple": _ntuple,
    "_single": _ntuple(1),
    "_pair": _ntuple(2),
    "_triple": _ntuple(3),
    "_quadruple": _ntuple(4),
    "consume_prefix_in_state_dict_if_present": consume_prefix_in_state_dict_if_present,
}
