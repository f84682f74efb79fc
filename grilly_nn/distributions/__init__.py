"""The everyday distributions of `torch.distributions`. None waits for the device."""

from grilly_nn._runtime._paths import register_paths as _register_paths
from grilly_nn.distributions._base import Distribution, Independent, kl_divergence
from grilly_nn.distributions._continuous import Normal, Uniform
from grilly_nn.distributions._discrete import Bernoulli, Categorical

__all__ = [
    "Bernoulli",
    "Categorical",
    "Distribution",
    "Independent",
    "Normal",
    "Uniform",
    "kl_divergence",
]

_register_paths(
    __name__,
    """bernoulli categorical distribution independent kl
    normal uniform""",
)
