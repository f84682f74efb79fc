"""A distribution whose samples pass through transforms."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from collections.abc import Sequence

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import no_grad
from grilly_nn.distributions import constraints
from grilly_nn.distributions._base import Distribution, Independent
from grilly_nn.distributions._transform import ComposeTransform, Transform
from grilly_nn.distributions.utils import _sum_rightmost


@public("grilly_nn.distributions")
class TransformedDistribution(Distribution):
    """The distribution of `transforms`, in order, applied to the samples of another."""

    def __init__(
        self,
        base_distribution: Distribution,
        transforms: Transform | Sequence[Transform],
        validate_args: bool | None = None,
    ) -> None:
        self.transforms = [transforms] if isinstance(transforms, Transform) else list(transforms)
        if not all(isinstance(it, Transform) for it in self.transforms):
            raise ValueError("TransformedDistribution: expected a Transform, or a list of them")
        base, whole = base_distribution, self._whole
        given, own = base._extended_shape(), len(base.event_shape)
        if len(given) < whole.domain.event_dim:
            raise ValueError(f"TransformedDistribution: samples of shape {given} are too small")
        shape = whole.forward_shape(given)
        needed = whole.inverse_shape(shape)
        base = base if needed == given else base.expand(needed[: len(needed) - own])
        missing = whole.domain.event_dim - own
        self.base_dist = Independent(base, missing) if missing > 0 else base
        cut = len(shape) - whole.codomain.event_dim + min(missing, 0)
        super().__init__(shape[:cut], shape[cut:], validate_args)

    _whole = property(lambda self: ComposeTransform(self.transforms))
    has_rsample = property(lambda self: self.base_dist.has_rsample)

    @property
    def support(self) -> constraints.Constraint:
        each = self.transforms[-1].codomain if self.transforms else self.base_dist.support
        extra = len(self.event_shape) - each.event_dim
        return constraints.independent(each, extra) if extra else each

    @no_grad()
    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._whole(self.base_dist.sample(sample_shape))

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._whole(self.base_dist.rsample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        # The check comes first, since the base would blame its own support.
        stretch = self._checked(value.new_zeros(()), value)
        y, event_dim = value, len(self.event_shape)
        for transform in reversed(self.transforms):
            x, spare = transform.inv(y), event_dim - transform.codomain.event_dim
            stretch = stretch + _sum_rightmost(transform.log_abs_det_jacobian(x, y), spare)
            y, event_dim = x, spare + transform.domain.event_dim
        return self.base_dist.log_prob(y) - stretch

    def _monotone(self, chance: Tensor) -> Tensor:
        """A falling transform exchanges the tails."""
        sign = self._whole.sign
        return chance if type(sign) is int and sign == 1 else sign * (chance - 0.5) + 0.5

    def cdf(self, value: Tensor) -> Tensor:
        return self._monotone(self.base_dist.cdf(self._whole.inv(value)))

    def icdf(self, value: Tensor) -> Tensor:
        return self._whole(self.base_dist.icdf(self._monotone(value)))
