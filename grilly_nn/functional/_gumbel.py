"""Differentiable samples of a categorical distribution."""

import math
import warnings
from typing import Any

import grilly.array as xp
from grilly_nn._tensor.creation import empty_like, zeros_like
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor, full_precision
from grilly_nn.autograd._conversion import checked
from grilly_nn.autograd._primitive import widened
from grilly_nn.functional._operands import floating_input


def checked_temperature(name: str, temperature: Any) -> Any:
    """The error of a tensor is raised when a result is read."""
    if isinstance(temperature, Tensor) or type(temperature) is xp.ndarray:
        given = as_tensor(temperature)
        error = ValueError(f"{name}: the temperature must be positive and finite")
        return checked(given, (given > 0) & (given < math.inf), error)
    if not 0 < temperature < math.inf:
        raise ValueError(f"{name}: the temperature must be positive and finite, not {temperature}")
    return float(temperature)


def _logits(name: str, data: Any, dim: int) -> Tensor:
    logits: Tensor = full_precision(floating_input(name, data))[0]
    if logits.ndim == 0 or logits.size(dim) == 0:
        raise ValueError(f"{name}: logits of shape {logits.shape} offer nothing to choose")
    return logits


def _greatest(scores: Tensor, dim: int) -> Tensor:
    """One-hot, with the first of any ties."""
    result: Tensor = zeros_like(scores).scatter(dim, scores.argmax(dim, keepdim=True), 1.0)
    return result


def _sample(logits: Tensor, temperature: Any, hard: bool, dim: int) -> Tensor:
    scores = widened(logits)
    # An exponential sample is -log(u), and never zero or infinite.
    scores = scores - empty_like(scores).exponential_().log()
    soft = (scores / temperature).softmax(dim)
    # The difference comes first, so that the value is exactly one-hot.
    chosen = _greatest(scores, dim) + (soft - soft.detach()) if hard else soft
    result: Tensor = chosen.to(logits.dtype)
    return result


def gumbel_softmax(
    logits: Any, tau: Any = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1
) -> Tensor:
    """`softmax((logits + noise) / tau)`, whose argmax is a sample of `softmax(logits)`.

    With `hard` the value is one-hot and the gradient is still the soft one. `tau` may be a tensor,
    which a recorded step can change. As in PyTorch, `eps` has no effect. float32 under autocast.

    >>> F.gumbel_softmax(nn.tensor([0.0, 100.0, 0.0]), hard=True).tolist()
    [0.0, 1.0, 0.0]
    """
    if eps != 1e-10:
        warnings.warn("gumbel_softmax: eps is deprecated and has no effect", stacklevel=2)
    name = "gumbel_softmax"
    return _sample(_logits(name, logits, dim), checked_temperature(name, tau), hard, dim)


def gumbel_softmax_router(
    logits: Any, temperature: Any = 1.0, hard: bool = False, training: bool = True
) -> Tensor:
    """Weights for (..., experts): `gumbel_softmax` in training, else one-hot at the largest logit.

    >>> F.gumbel_softmax_router(nn.tensor([[0.1, 0.3, 0.2]]), training=False).tolist()
    [[0.0, 1.0, 0.0]]
    """
    name = "gumbel_softmax_router"
    logits, temperature = _logits(name, logits, -1), checked_temperature(name, temperature)
    return _sample(logits, temperature, hard, -1) if training else _greatest(logits, -1)
