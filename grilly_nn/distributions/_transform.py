"""What transforms share, and those that are made of others."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Sequence
from typing import Any, Self

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.distributions import constraints
from grilly_nn.distributions.utils import _sum_rightmost

Shape = tuple[int, ...]


@public("grilly_nn.distributions")
class Transform:
    """A map from `domain` to `codomain`. A subclass defines `_call`, `_inverse` and the Jacobian.

    With `cache_size=1` it remembers its last pair, so that the inverse of a result is exact.
    """

    bijective: Any = False
    domain: Any
    codomain: Any
    _pair: tuple[Any, Any] = (None, None)

    def __init__(self, cache_size: int = 0) -> None:
        if cache_size not in (0, 1):
            raise ValueError(f"{type(self).__name__}: cache_size must be 0 or 1, not {cache_size}")
        self._cache_size = cache_size

    event_dim = property(lambda self: self.codomain.event_dim)

    @property
    def sign(self) -> Any:
        """1 where a map of numbers rises, and -1 where it falls."""
        raise NotImplementedError(f"{type(self).__name__} does not define sign")

    @property
    def inv(self) -> Transform:
        """The inverse."""
        return _Inverse(self)

    def with_cache(self, cache_size: int = 1) -> Self:
        """The same map, with this `cache_size`."""
        made = copy.copy(self)
        Transform.__init__(made, cache_size)
        return made

    def __call__(self, x: Tensor) -> Tensor:
        if not self._cache_size:
            return self._call(x)
        if x is not self._pair[0]:
            self._pair = x, self._call(x)
        return self._pair[1]

    def _inv_call(self, y: Tensor) -> Tensor:
        if not self._cache_size:
            return self._inverse(y)
        if y is not self._pair[1]:
            self._pair = self._inverse(y), y
        return self._pair[0]

    def _call(self, x: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} does not define _call")

    def _inverse(self, y: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} does not define _inverse")

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        """The logarithm of how much the map stretches volumes at `x`, whose image is `y`."""
        raise NotImplementedError(f"{type(self).__name__} does not define log_abs_det_jacobian")

    def forward_shape(self, shape: Shape) -> Shape:
        """The shape of the image of a tensor of this shape."""
        return shape

    def inverse_shape(self, shape: Shape) -> Shape:
        """The shape of a tensor whose image has this shape."""
        return shape

    def _is_same(self, other: Self) -> bool:
        return self is other

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and self._is_same(other)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class _Inverse(Transform):
    def __init__(self, forward: Transform) -> None:
        super().__init__()
        self.forward = forward

    bijective = property(lambda self: self.forward.bijective)
    domain = property(lambda self: self.forward.codomain)
    codomain = property(lambda self: self.forward.domain)
    sign = property(lambda self: self.forward.sign)
    inv = property(lambda self: self.forward)

    def _call(self, x: Tensor) -> Tensor:
        return self.forward._inv_call(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return self.forward(y)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return -self.forward.log_abs_det_jacobian(y, x)

    def forward_shape(self, shape: Shape) -> Shape:
        return self.forward.inverse_shape(shape)

    def inverse_shape(self, shape: Shape) -> Shape:
        return self.forward.forward_shape(shape)

    def _is_same(self, other: Self) -> bool:
        return self.forward == other.forward


def _widened(constraint: constraints.Constraint, event_dim: int) -> constraints.Constraint:
    extra = event_dim - constraint.event_dim
    return constraints.independent(constraint, extra) if extra else constraint


@public("grilly_nn.distributions")
class ComposeTransform(Transform):
    """The `parts`, one after another."""

    def __init__(self, parts: Sequence[Transform], cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.parts = [part.with_cache() for part in parts] if cache_size else list(parts)

    bijective = property(lambda self: all(part.bijective for part in self.parts))
    sign = property(lambda self: math.prod(part.sign for part in self.parts))
    inv = property(lambda self: ComposeTransform([part.inv for part in reversed(self.parts)]))
    codomain = property(lambda self: self.inv.domain)

    @property
    def domain(self) -> constraints.Constraint:
        event_dim = 0
        for part in reversed(self.parts):
            event_dim = max(event_dim - part.codomain.event_dim, 0) + part.domain.event_dim
        return _widened(self.parts[0].domain, event_dim) if self.parts else constraints.real

    def with_cache(self, cache_size: int = 1) -> Any:
        return ComposeTransform([part.with_cache(cache_size) for part in self.parts])

    def _call(self, x: Tensor) -> Tensor:
        return functools.reduce(lambda value, part: part(value), self.parts, x)

    def _inverse(self, y: Tensor) -> Tensor:
        return self.inv(y)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        event_dim, total = self.domain.event_dim, x.new_zeros(())
        for number, part in enumerate(self.parts, 1):
            image, spare = (
                y if number == len(self.parts) else part(x),
                event_dim - part.domain.event_dim,
            )
            total = total + _sum_rightmost(part.log_abs_det_jacobian(x, image), spare)
            x, event_dim = image, spare + part.codomain.event_dim
        return total if self.parts else total.expand(x.shape)

    def forward_shape(self, shape: Shape) -> Shape:
        return functools.reduce(lambda found, part: part.forward_shape(found), self.parts, shape)

    def inverse_shape(self, shape: Shape) -> Shape:
        return self.inv.forward_shape(shape)

    def _is_same(self, other: Self) -> bool:
        return self.parts == other.parts


@public("grilly_nn.distributions")
class IndependentTransform(ComposeTransform):
    """Takes the last dimensions of another transform's batch as one event."""

    def __init__(
        self, base_transform: Transform, reinterpreted_batch_ndims: int, cache_size: int = 0
    ) -> None:
        super().__init__([base_transform], cache_size)
        self.base_transform, self.reinterpreted_batch_ndims = (
            self.parts[0],
            reinterpreted_batch_ndims,
        )

    domain = property(
        lambda self: constraints.independent(self.parts[0].domain, self.reinterpreted_batch_ndims)
    )
    inv = property(
        lambda self: IndependentTransform(self.parts[0].inv, self.reinterpreted_batch_ndims)
    )

    def with_cache(self, cache_size: int = 1) -> Any:
        cached = self.base_transform.with_cache(cache_size)
        return IndependentTransform(cached, self.reinterpreted_batch_ndims)

    def _is_same(self, other: Self) -> bool:
        return super()._is_same(other) and self.event_dim == other.event_dim
