"""What distributions share."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import copy
import functools
import operator
from collections.abc import Sequence
from typing import Any, Self

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, no_grad
from grilly_nn.autograd._conversion import checked
from grilly_nn.autograd._tensor import Size
from grilly_nn.distributions import constraints
from grilly_nn.distributions.utils import _sum_rightmost, broadcast_all


def _undefined(name: str) -> Any:
    def get(self: Distribution) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define {name}")

    return property(get, doc=f"The {name} of each of the batch.")


@public("grilly_nn.distributions")
class Distribution:
    """A batch of distributions.

    Unless `validate_args` is False, a parameter that breaks its `arg_constraints`, or a value
    outside the `support`, raises ValueError when a result of it is read.
    """

    _validate_args = True
    arg_constraints: Any = {}
    support: Any = constraints.real
    has_rsample = False
    has_enumerate_support = False

    def __init__(
        self,
        batch_shape: Sequence[int] = (),
        event_shape: Sequence[int] = (),
        validate_args: bool | None = None,
    ) -> None:
        if validate_args is not None:
            self._validate_args = validate_args
        self.batch_shape, self.event_shape = Size(batch_shape), Size(event_shape)

    mean, mode, variance = map(_undefined, ("mean", "mode", "variance"))
    stddev = property(lambda self: self.variance.sqrt())
    _batch_shape = property(lambda self: self.batch_shape)
    _event_shape = property(lambda self: self.event_shape)

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        """Chooses whether the distributions that were given no `validate_args` are checked."""
        Distribution._validate_args = bool(value)

    def _take(self, validate_args: bool | None, **parameters: Any) -> None:
        """`__init__` for parameters that broadcast to the batch."""
        found = broadcast_all(*parameters.values())
        vars(self).update(zip(parameters, found, strict=True))
        Distribution.__init__(self, found[0].shape, (), validate_args)

    def _checked(self, result: Tensor, value: Any = None) -> Tensor:
        # Results are checked and not parameters, since a copy of those would miss their updates.
        if not self._validate_args:
            return result
        rules = [(name, getattr(self, name), it) for name, it in self.arg_constraints.items()]
        rules += [] if value is None else [("a value", as_operand(value, result), self.support)]
        if not rules:
            return result
        valid = functools.reduce(operator.and_, (it.check(x.detach()).all() for _, x, it in rules))
        words = "; ".join(f"{name} must be {it}" for name, _, it in rules)
        return checked(result, valid, ValueError(f"{type(self).__name__}: {words}"))

    def _validate_sample(self, value: Tensor) -> None:
        """For subclasses in PyTorch's style. Waits for the device."""
        self._checked(value, value).sum().item()

    def _extended_shape(self, sample_shape: Sequence[int] = ()) -> Size:
        return Size((*sample_shape, *self.batch_shape, *self.event_shape))

    def expand(self, batch_shape: Sequence[int]) -> Self:
        """The same distributions, broadcast to a larger batch without a copy."""
        made, old = copy.copy(self), len(self.batch_shape)
        for name, part in vars(self).items():
            if isinstance(part, Distribution):
                vars(made)[name] = part.expand((*batch_shape, *part.batch_shape[old:]))
            elif isinstance(part, Tensor) and not name.startswith("_"):
                vars(made)[name] = part.expand((*batch_shape, *part.shape[old:]))
        made.batch_shape = Size(batch_shape)
        return made

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        """Samples of shape `(*sample_shape, *batch_shape, *event_shape)`, outside the graph."""
        with no_grad():
            return self.rsample(sample_shape)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        """Samples through which gradients reach the parameters."""
        raise NotImplementedError(f"{type(self).__name__} has no differentiable samples")

    def log_prob(self, value: Tensor) -> Tensor:
        """The logarithm of the density or the probability."""
        raise NotImplementedError(f"{type(self).__name__} does not define log_prob")

    def cdf(self, value: Tensor) -> Tensor:
        """The probability of at most this value."""
        raise NotImplementedError(f"{type(self).__name__} does not define cdf")

    def icdf(self, value: Tensor) -> Tensor:
        """The inverse of `cdf`."""
        raise NotImplementedError(f"{type(self).__name__} does not define icdf")

    def enumerate_support(self, expand: bool = True) -> Tensor:
        """Every value, along a new first dimension; unless `expand`, once for the whole batch."""
        raise NotImplementedError(f"{type(self).__name__} cannot enumerate its support")

    def entropy(self) -> Tensor:
        """In nats, for each of the batch."""
        raise NotImplementedError(f"{type(self).__name__} does not define entropy")

    def perplexity(self) -> Tensor:
        """`exp(entropy())`."""
        return self.entropy().exp()

    def _enumerated(self, values: Tensor, expand: bool) -> Tensor:
        lone = values.reshape(len(values), *(1,) * len(self.batch_shape), *self.event_shape)
        return lone.expand(self._extended_shape((len(values),))) if expand else lone

    def __repr__(self) -> str:
        return f"{type(self).__name__}(batch_shape={tuple(self.batch_shape)})"


def passed_on(name: str) -> Any:
    """A property that is that of `base_dist`."""
    return property(lambda self: getattr(self.base_dist, name))


@public("grilly_nn.distributions")
class Independent(Distribution):
    """Takes the last dimensions of another distribution's batch as one event."""

    base_dist: Distribution

    def __init__(
        self,
        base_distribution: Distribution,
        reinterpreted_batch_ndims: int,
        validate_args: bool | None = None,
    ) -> None:
        base, count = base_distribution, reinterpreted_batch_ndims
        if not 0 <= count <= len(base.batch_shape):
            raise ValueError(f"Independent: {base} has not {count} batch dimensions")
        cut = len(base.batch_shape) - count
        event = (*base.batch_shape[cut:], *base.event_shape)
        super().__init__(base.batch_shape[:cut], event, validate_args)
        self.base_dist = base
        self.reinterpreted_batch_ndims, self.has_rsample = count, base.has_rsample

    mean, mode, variance, stddev = map(passed_on, ("mean", "mode", "variance", "stddev"))
    support = property(
        lambda self: constraints.independent(self.base_dist.support, self.reinterpreted_batch_ndims)
    )

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.base_dist.sample(sample_shape)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.base_dist.rsample(sample_shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return _sum_rightmost(self.base_dist.log_prob(value), self.reinterpreted_batch_ndims)

    def entropy(self) -> Tensor:
        return _sum_rightmost(self.base_dist.entropy(), self.reinterpreted_batch_ndims)
