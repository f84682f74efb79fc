"""The names of `torch.nn.utils` and `torch.utils`."""

from grilly_nn._runtime._paths import register_paths as _register_paths
from grilly_nn.utils import (
    checkpoint,
    data,
    model_zoo,
    parametrizations,
    parametrize,
    rnn,
    tensorboard as tensorboard,
)
from grilly_nn.utils._clipping import clip_grad_norm_, clip_grad_value_, get_total_norm
from grilly_nn.utils._vectors import parameters_to_vector, vector_to_parameters
from grilly_nn.utils._weight_norms import (
    remove_spectral_norm,
    remove_weight_norm,
    spectral_norm,
    weight_norm,
)

__all__ = [
    "checkpoint", "clip_grad_norm_", "clip_grad_value_", "data", "get_total_norm", "model_zoo",
    "parameters_to_vector", "parametrizations", "parametrize", "remove_spectral_norm",
    "remove_weight_norm", "rnn", "spectral_norm", "vector_to_parameters", "weight_norm",
]  # fmt: skip

_register_paths(__name__, "clip_grad convert_parameters spectral_norm weight_norm")
