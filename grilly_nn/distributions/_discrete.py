"""Distributions of choices."""

import math
from collections.abc import Sequence
from typing import Any, Self

import grilly.array as xp
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.sampling import choices, coin_flips
from grilly_nn._tensor.shapes import broadcast_tensors, stack
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor
from grilly_nn.autograd._conversion import inexact
from grilly_nn.distributions._base import Distribution
from grilly_nn.functional import logsigmoid


def _one_of(name: str, probs: Any, logits: Any) -> Tensor:
    if (probs is None) == (logits is None):
        raise ValueError(f"{name}: give either probs or logits")
    return inexact(logits if probs is None else probs)


def _off_the_ends(probs: Tensor) -> Any:
    eps = float(xp.finfo(probs.dtype).eps)
    return probs.clamp(eps, 1 - eps)


@public("grilly_nn.distributions")
class Categorical(Distribution):
    """An index along the last dimension of weights `probs`, or of their logarithms `logits`."""

    _constraint = "the probabilities must be finite and not negative, with a positive sum"

    def __init__(
        self, probs: Any = None, logits: Any = None, validate_args: bool | None = None
    ) -> None:
        given = _one_of("Categorical", probs, logits)
        if given.ndim == 0:
            raise ValueError("Categorical: the parameter needs a dimension of categories")
        super().__init__(given.shape[:-1], (), validate_args)
        if probs is None:
            self.logits, self.probs = given.log_softmax(-1), given.softmax(-1)
        else:
            self.probs = given / given.sum(-1, keepdim=True)
            self.logits = _off_the_ends(self.probs).log()

    mode = property(lambda self: self.probs.argmax(-1))

    def _holds(self) -> Any:
        # Normalising has made NaN of an infinite weight, and of a sum of zero.
        return self.probs >= 0

    def _supports(self, value: Tensor) -> Any:
        return (value >= 0) & (value < self.probs.shape[-1]) & (value == value.long())

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        rows = self.probs.detach().reshape(-1, self.probs.shape[-1])
        drawn = choices(rows, math.prod(sample_shape) or 1, True)[:, : math.prod(sample_shape)]
        return self._checked(drawn.T.contiguous().reshape((*sample_shape, *self.batch_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        index = as_tensor(value).long()
        if self._validate_args:
            index = index.clamp(0, self.logits.shape[-1] - 1)
        index, logits = broadcast_tensors(index[..., None], self.logits)
        return self._checked(logits.gather(-1, index[..., :1]).squeeze(-1), value)

    def _expectation(self, terms: Tensor) -> Any:
        # A masked category has the logit -inf, whose product with zero would be NaN.
        return (self.probs * terms.masked_fill(self.probs == 0, 0)).sum(-1)

    def entropy(self) -> Tensor:
        return self._checked(-self._expectation(self.logits))

    def _divergence(self, other: Self) -> Tensor:
        impossible = ((other.probs == 0) & (self.probs != 0)).any(-1)
        divergence = self._expectation(self.logits - other.logits).masked_fill(impossible, math.inf)
        return self._checked(other._checked(divergence))


@public("grilly_nn.distributions")
class Bernoulli(Distribution):
    """One with the probability `probs`, or `sigmoid(logits)`, and else zero."""

    _constraint = "the probabilities must be from 0 to 1"

    def __init__(
        self, probs: Any = None, logits: Any = None, validate_args: bool | None = None
    ) -> None:
        given = _one_of("Bernoulli", probs, logits)
        super().__init__(given.shape, (), validate_args)
        self.probs = given.sigmoid() if probs is None else given
        self.logits = given if probs is None else _off_the_ends(given).logit()

    mean = property(lambda self: self.probs)
    variance = property(lambda self: self.probs * (1 - self.probs))
    stddev = property(lambda self: self.variance.sqrt())

    def _holds(self) -> Any:
        return (self.probs >= 0) & (self.probs <= 1)

    def _supports(self, value: Tensor) -> Any:
        return (value == 0) | (value == 1)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        probs = self.probs.expand((*sample_shape, *self.batch_shape))
        return self._checked(coin_flips(probs, probs.array))

    def _log_likelihood(self, value: Tensor) -> Any:
        return value * logsigmoid(self.logits) + (1 - value) * logsigmoid(-self.logits)

    def log_prob(self, value: Tensor) -> Tensor:
        return self._checked(self._log_likelihood(value), value)

    def entropy(self) -> Tensor:
        return self._checked(-self._log_likelihood(self.probs))

    def _divergence(self, other: Self) -> Tensor:
        ours, theirs = (
            Categorical(None, stack([x.logits, x.logits.new_zeros(x.batch_shape)], -1), False)
            for x in (self, other)
        )
        impossible = ((other.probs == 0) | (other.probs == 1)) & (self.probs != other.probs)
        return self._checked(
            other._checked(ours._divergence(theirs).masked_fill(impossible, math.inf))
        )
