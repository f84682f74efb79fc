"""Invertible maps of samples, as in `torch.distributions.transforms`."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from typing import Any, Self

import grilly.array as xp
from grilly_nn._tensor.blocks import broadcast_shapes
from grilly_nn._tensor.creation import arange
from grilly_nn._tensor.shapes import cat
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor
from grilly_nn.distributions import constraints
from grilly_nn.distributions._transform import (
    ComposeTransform,
    IndependentTransform,
    Shape,
    Transform,
)
from grilly_nn.distributions.utils import _sum_rightmost
from grilly_nn.functional import logsigmoid, softplus

__all__ = [
    "AbsTransform", "AffineTransform", "ComposeTransform", "ExpTransform", "IndependentTransform",
    "LowerCholeskyTransform", "PowerTransform", "SigmoidTransform", "SoftmaxTransform",
    "SoftplusTransform", "StickBreakingTransform", "TanhTransform", "Transform",
    "identity_transform",
]  # fmt: skip

identity_transform = ComposeTransform([])


def _inside(y: Tensor) -> Tensor:
    """Away from zero and one, as near as the dtype allows."""
    limits = xp.finfo(y.dtype)
    return y.clamp(float(limits.smallest_normal), 1 - float(limits.eps))


class _Fixed(Transform):
    def _is_same(self, other: Self) -> bool:
        return True


class _Rising(_Fixed):
    bijective = True
    domain: Any = constraints.real
    sign: Any = 1


class ExpTransform(_Rising):
    """`exp(x)`."""

    codomain = constraints.positive

    def _call(self, x: Tensor) -> Tensor:
        return x.exp()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.log()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return x


class SigmoidTransform(_Rising):
    """`sigmoid(x)`."""

    codomain = constraints.unit_interval

    def _call(self, x: Tensor) -> Tensor:
        return _inside(x.sigmoid())

    def _inverse(self, y: Tensor) -> Tensor:
        return _inside(y).logit()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return logsigmoid(x) + logsigmoid(-x)


class TanhTransform(_Rising):
    """`tanh(x)`. A result may round to one, whose inverse is infinite unless `cache_size=1`."""

    codomain = constraints.interval(-1, 1)

    def _call(self, x: Tensor) -> Tensor:
        return x.tanh()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.atanh()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return logsigmoid(2 * x) + logsigmoid(-2 * x) + math.log(4)


class SoftplusTransform(_Rising):
    """`softplus(x)`."""

    codomain = constraints.positive

    def _call(self, x: Tensor) -> Tensor:
        return softplus(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return y + (-(-y).expm1()).log()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return logsigmoid(x)


class _WithParameters(_Rising):
    _parameters: tuple[Any, ...]

    def forward_shape(self, shape: Shape) -> Shape:
        return broadcast_shapes(shape, *(getattr(x, "shape", ()) for x in self._parameters))

    inverse_shape = forward_shape

    def _is_same(self, other: Self) -> bool:
        pairs = zip(self._parameters, other._parameters, strict=True)
        is_equal = all(x is y or as_tensor(x).equal(as_tensor(y)) for x, y in pairs)
        return is_equal and self.event_dim == other.event_dim


class AffineTransform(_WithParameters):
    """`loc + scale * x`, for events of `event_dim` dimensions."""

    def __init__(self, loc: Any, scale: Any, event_dim: int = 0, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self._parameters = self.loc, self.scale = loc, scale
        real = constraints.real
        self.domain = self.codomain = (
            constraints.independent(real, event_dim) if event_dim else real
        )

    sign = property(lambda self: (self.scale > 0) * 1 - (self.scale < 0) * 1)

    def _call(self, x: Tensor) -> Tensor:
        return self.loc + self.scale * x

    def _inverse(self, y: Tensor) -> Tensor:
        return (y - self.loc) / self.scale

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        each = as_tensor(self.scale, x.dtype, x.device).abs().log()
        return _sum_rightmost(each.expand(self.forward_shape(x.shape)), self.event_dim)


class PowerTransform(_WithParameters):
    """`x ** exponent`."""

    domain = codomain = constraints.positive

    def __init__(self, exponent: Any, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self._parameters = (self.exponent,) = (exponent,)

    sign = property(lambda self: (self.exponent > 0) * 1 - (self.exponent < 0) * 1)

    def _call(self, x: Tensor) -> Tensor:
        return x**self.exponent

    def _inverse(self, y: Tensor) -> Tensor:
        return y ** (1 / self.exponent)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return (self.exponent * y / x).abs().log()


class AbsTransform(_Fixed):
    """`abs(x)`, which is no bijection."""

    domain, codomain = constraints.real, constraints.positive

    def _call(self, x: Tensor) -> Tensor:
        return x.abs()

    def _inverse(self, y: Tensor) -> Tensor:
        return y


class SoftmaxTransform(_Fixed):
    """`softmax` along the last dimension, which is no bijection."""

    domain, codomain = constraints.real_vector, constraints.simplex

    def _call(self, x: Tensor) -> Tensor:
        return x.softmax(-1)

    def _inverse(self, y: Tensor) -> Tensor:
        return y.log()


class LowerCholeskyTransform(_Fixed):
    """The lower triangle of a matrix, with the exponentials of its diagonal."""

    domain, codomain = constraints.independent(constraints.real, 2), constraints.lower_cholesky

    def _call(self, x: Tensor) -> Tensor:
        return x.tril(-1) + x.diagonal(0, -2, -1).exp().diag_embed()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.tril(-1) + y.diagonal(0, -2, -1).log().diag_embed()


class StickBreakingTransform(_Fixed):
    """To probabilities with one more element: each takes a share of what those before have left."""

    bijective = True
    domain, codomain = constraints.real_vector, constraints.simplex

    @staticmethod
    def _offsets(x: Tensor) -> Tensor:
        """With these, zeros give equal probabilities."""
        return arange(x.shape[-1], 0, -1, dtype=x.dtype, device=x.device).log()

    def _call(self, x: Tensor) -> Tensor:
        shares, one = _inside((x - self._offsets(x)).sigmoid()), x.new_ones(*x.shape[:-1], 1)
        return cat([shares, one], -1) * cat([one, (1 - shares).cumprod(-1)], -1)

    def _inverse(self, y: Tensor) -> Tensor:
        taken, left = y[..., :-1], y.flip(-1).cumsum(-1).flip(-1)[..., 1:]
        return taken.log() - _inside(left).log() + self._offsets(taken)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return (logsigmoid(self._offsets(x) - x) + y[..., :-1].log()).sum(-1)

    def forward_shape(self, shape: Shape) -> Shape:
        return (*shape[:-1], shape[-1] + 1)

    def inverse_shape(self, shape: Shape) -> Shape:
        return (*shape[:-1], shape[-1] - 1)
