"""Distributions of choices."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.creation import arange, eye
from grilly_nn._tensor.sampling import choices, coin_flips
from grilly_nn._tensor.shapes import broadcast_tensors
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor
from grilly_nn.autograd._conversion import inexact
from grilly_nn.distributions import constraints
from grilly_nn.distributions._base import Distribution, passed_on
from grilly_nn.distributions.utils import probs_to_logits
from grilly_nn.functional import logsigmoid


def _one_of(owner: object, probs: Any, logits: Any) -> Tensor:
    if (probs is None) == (logits is None):
        raise ValueError(f"{type(owner).__name__}: give either probs or logits")
    return inexact(logits if probs is None else probs)


@public("grilly_nn.distributions")
class Categorical(Distribution):
    """An index along the last dimension of weights `probs`, or of their logarithms `logits`."""

    has_enumerate_support = True
    # Normalising has made NaN of an infinite weight, and of a sum of zero.
    arg_constraints = {"probs": constraints.nonnegative}

    def __init__(
        self, probs: Any = None, logits: Any = None, validate_args: bool | None = None
    ) -> None:
        given = _one_of(self, probs, logits)
        if given.ndim == 0:
            raise ValueError("Categorical: the parameter needs a dimension of categories")
        super().__init__(given.shape[:-1], (), validate_args)
        if probs is None:
            self.logits, self.probs = given.log_softmax(-1), given.softmax(-1)
        else:
            self.probs = given / given.sum(-1, keepdim=True)
            self.logits = probs_to_logits(self.probs)

    support = property(lambda self: constraints.integer_interval(0, self.probs.shape[-1] - 1))
    param_shape = property(lambda self: self.probs.shape)
    mean = variance = property(lambda self: self.probs.new_full(self.batch_shape, math.nan))
    mode = property(lambda self: self.probs.argmax(-1))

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

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._enumerated(arange(self.probs.shape[-1], device=self.probs.device), expand)


class OverCategories(Distribution):
    """A vector with an element for each category of `base_dist`."""

    base_dist: Categorical

    def __init__(
        self, probs: Any = None, logits: Any = None, validate_args: bool | None = None
    ) -> None:
        self.base_dist = Categorical(probs, logits, validate_args)
        super().__init__(self.base_dist.batch_shape, self.probs.shape[-1:], validate_args)

    probs, logits, param_shape = map(passed_on, ("probs", "logits", "param_shape"))


@public("grilly_nn.distributions")
class OneHotCategorical(OverCategories):
    """A `Categorical` whose samples are a one among zeros."""

    has_enumerate_support = True
    support = constraints.one_hot
    mean = passed_on("probs")
    mode = property(lambda self: self._one_hot(self.base_dist.mode))
    variance = property(lambda self: self.probs * (1 - self.probs))

    def _one_hot(self, indices: Tensor) -> Tensor:
        categories = arange(self.event_shape[0], device=indices.device)
        return (indices[..., None] == categories).to(self.probs.dtype)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._one_hot(self.base_dist.sample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        return self._checked(self.base_dist.log_prob(value.argmax(-1)), value)

    def entropy(self) -> Tensor:
        return self.base_dist.entropy()

    def enumerate_support(self, expand: bool = True) -> Tensor:
        values = eye(self.event_shape[0], dtype=self.probs.dtype, device=self.probs.device)
        return self._enumerated(values, expand)


@public("grilly_nn.distributions")
class OneHotCategoricalStraightThrough(OneHotCategorical):
    """A `OneHotCategorical` whose `rsample` has the gradient of the probabilities."""

    has_rsample = True

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.sample(sample_shape) + (self.probs - self.probs.detach())


class OfTrials(Distribution):
    """Has the chance of a success, both as `probs` and as `logits`."""

    arg_constraints: Any = {"probs": constraints.unit_interval}
    probs: Tensor
    logits: Tensor

    def _take_chance(
        self, probs: Any, logits: Any, validate_args: bool | None, **others: Any
    ) -> None:
        given = _one_of(self, probs, logits)
        if probs is None:
            self._take(validate_args, probs=given.sigmoid(), logits=given, **others)
        else:
            self._take(validate_args, probs=given, logits=probs_to_logits(given, True), **others)

    param_shape = property(lambda self: self.probs.shape)

    def _log_likelihood(self, successes: Any, failures: Any) -> Tensor:
        return successes * logsigmoid(self.logits) + failures * logsigmoid(-self.logits)


@public("grilly_nn.distributions")
class Bernoulli(OfTrials):
    """One with the probability `probs`, or `sigmoid(logits)`, and else zero."""

    has_enumerate_support = True
    support = constraints.boolean

    def __init__(
        self, probs: Any = None, logits: Any = None, validate_args: bool | None = None
    ) -> None:
        self._take_chance(probs, logits, validate_args)

    mean = property(lambda self: self.probs)
    mode = property(
        lambda self: (self.probs > 0.5).to(self.probs).where(self.probs != 0.5, math.nan)
    )
    variance = property(lambda self: self.probs * (1 - self.probs))

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        probs = self.probs.expand(self._extended_shape(sample_shape))
        return self._checked(coin_flips(probs, probs.array))

    def log_prob(self, value: Tensor) -> Tensor:
        return self._checked(self._log_likelihood(value, 1 - value), value)

    def entropy(self) -> Tensor:
        return self._checked(-self._log_likelihood(self.probs, 1 - self.probs))

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._enumerated(arange(2, dtype=self.probs.dtype, device=self.probs.device), expand)
