"""Continuous stand-ins for choices, which approach them as the temperature falls."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn._tensor.variates import open_units
from grilly_nn.autograd import as_tensor
from grilly_nn.distributions import constraints
from grilly_nn.distributions._discrete import OfTrials, OverCategories
from grilly_nn.distributions.utils import clamp_probs
from grilly_nn.functional import logsigmoid


@public("grilly_nn.distributions")
class RelaxedBernoulli(OfTrials):
    """The sigmoid of logistic noise about the logits, divided by the `temperature`."""

    has_rsample = True
    arg_constraints = {"temperature": constraints.positive, **OfTrials.arg_constraints}
    support = constraints.unit_interval
    temperature: Tensor

    def __init__(
        self,
        temperature: Any,
        probs: Any = None,
        logits: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        self._take_chance(probs, logits, validate_args, temperature=temperature)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        noise = open_units(self.logits.expand(self._extended_shape(sample_shape))).logit()
        drawn = ((self.logits + noise) / self.temperature).sigmoid().to(self.logits.dtype)
        return self._checked(clamp_probs(drawn))

    def log_prob(self, value: Tensor) -> Tensor:
        x = clamp_probs(value)
        noise = self.logits - x.logit() * self.temperature
        stretch = self.temperature.log() - x.log() - (-x).log1p()
        return self._checked(logsigmoid(noise) + logsigmoid(-noise) + stretch, value)


@public("grilly_nn.distributions")
class RelaxedOneHotCategorical(OverCategories):
    """The softmax of Gumbel noise about the logits, divided by the `temperature`."""

    has_rsample = True
    arg_constraints = {"temperature": constraints.positive}
    support = constraints.simplex

    def __init__(
        self,
        temperature: Any,
        probs: Any = None,
        logits: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        super().__init__(probs, logits, validate_args)
        self._temperature = as_tensor(temperature, self.logits.dtype, self.logits.device)

    temperature = property(lambda self: self._temperature)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        noise = (-open_units(self.logits.expand(self._extended_shape(sample_shape))).log()).log()
        drawn = ((self.logits - noise) / self.temperature).softmax(-1).to(self.logits.dtype)
        return self.base_dist._checked(self._checked(drawn))

    def log_prob(self, value: Tensor) -> Tensor:
        count, logarithms = self.event_shape[0], value.log()
        scores = (self.logits - logarithms * self.temperature).log_softmax(-1) - logarithms
        found = scores.sum(-1) + math.lgamma(count) + (count - 1) * self.temperature.log()
        return self.base_dist._checked(self._checked(found, value))
