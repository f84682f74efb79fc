"""What distributions share."""

from collections.abc import Sequence
from typing import Any, Self

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, no_grad
from grilly_nn.autograd._conversion import checked
from grilly_nn.autograd._tensor import Size


@public("grilly_nn.distributions")
class Distribution:
    """A batch of distributions.

    Unless `validate_args` is False, a parameter or a value that is out of range raises ValueError
    when a result of it is read.
    """

    _validate_args = True
    _constraint = ""
    has_rsample = False

    def __init__(
        self,
        batch_shape: Sequence[int] = (),
        event_shape: Sequence[int] = (),
        validate_args: bool | None = None,
    ) -> None:
        if validate_args is not None:
            self._validate_args = validate_args
        self.batch_shape, self.event_shape = Size(batch_shape), Size(event_shape)

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        """Chooses whether the distributions that were given no `validate_args` are checked."""
        Distribution._validate_args = bool(value)

    def _holds(self) -> Any:
        """Where the parameters meet `_constraint`."""
        raise NotImplementedError

    def _supports(self, value: Tensor) -> Any:
        """Where a sample can have this value."""
        return ~value.isnan()

    def _checked(self, result: Tensor, value: Any = None) -> Tensor:
        # Results are checked and not parameters, since a copy of those would miss their updates.
        if not self._validate_args:
            return result
        valid, rule = self._holds(), self._constraint
        if value is not None:
            valid = valid.all() & self._supports(as_operand(value, result)).all()
            rule += ", and a value must be within the support"
        return checked(result, valid, ValueError(f"{type(self).__name__}: {rule}"))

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

    def entropy(self) -> Tensor:
        """In nats, for each of the batch."""
        raise NotImplementedError(f"{type(self).__name__} does not define entropy")

    def _divergence(self, other: Self) -> Tensor:
        raise NotImplementedError(f"kl_divergence: not defined for {type(self).__name__}")

    def __repr__(self) -> str:
        return f"{type(self).__name__}(batch_shape={tuple(self.batch_shape)})"


def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """The divergence of `p` from `q`, which is of the same class."""
    if type(p) is not type(q) or len(p.event_shape) != len(q.event_shape):
        raise NotImplementedError(f"kl_divergence: not defined between {p} and {q}")
    return p._divergence(q)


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

    mean = property(lambda self: self.base_dist.mean)
    variance = property(lambda self: self.base_dist.variance)
    stddev = property(lambda self: self.base_dist.stddev)

    def _joint(self, each: Tensor) -> Tensor:
        count = self.reinterpreted_batch_ndims
        return each.sum(tuple(range(-count, 0))) if count else each

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.base_dist.sample(sample_shape)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.base_dist.rsample(sample_shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return self._joint(self.base_dist.log_prob(value))

    def entropy(self) -> Tensor:
        return self._joint(self.base_dist.entropy())

    def _divergence(self, other: Self) -> Tensor:
        return self._joint(kl_divergence(self.base_dist, other.base_dist))
