"""The names of `torch.nn.utils` and `torch.utils`."""

from grilly_nn._runtime._paths import register_paths as _register_paths
from grilly_nn.utils import checkpoint, data, model_zoo, rnn
from grilly_nn.utils._clipping import clip_grad_norm_, clip_grad_value_
from grilly_nn.utils._vectors import parameters_to_vector, vector_to_parameters
from grilly_nn.utils._weight_norms import spectral_norm, weight_norm

__all__ = [
    "checkpoint",
    "clip_grad_norm_",
    "clip_grad_value_",
    "data",
    "model_zoo",
    "parameters_to_vector",
    "rnn",
    "spectral_norm",
    "vector_to_parameters",
    "weight_norm",
]

_register_paths(__name__, "clip_grad convert_parameters spectral_norm weight_norm")
