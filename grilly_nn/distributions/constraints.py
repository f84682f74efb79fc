"""The sets that parameters and samples lie in, as in `torch.distributions.constraints`."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from grilly_nn._tensor.linalg.factorizations import cholesky_ex
from grilly_nn._tensor.tensor import Tensor

__all__ = [
    "Constraint", "boolean", "dependent", "greater_than", "greater_than_eq", "half_open_interval",
    "independent", "integer_interval", "interval", "less_than", "lower_cholesky", "nonnegative",
    "nonnegative_integer", "one_hot", "positive", "positive_definite", "positive_integer", "real",
    "real_vector", "simplex", "unit_interval",
]  # fmt: skip


class Constraint:
    """A set of values, each of which has `event_dim` dimensions."""

    is_discrete = False
    event_dim = 0

    def check(self, value: Tensor) -> Tensor:
        """Whether each value is in the set."""
        raise NotImplementedError(f"{type(self).__name__} does not define check")


class _Named(Constraint):
    """A set without parameters. It is pickled by its name."""

    def __init__(
        self,
        name: str,
        words: str,
        test: Callable[[Tensor], Tensor],
        event_dim: int = 0,
        is_discrete: bool = False,
    ) -> None:
        self._name, self._words, self._test = name, words, test
        self.event_dim, self.is_discrete = event_dim, is_discrete

    def check(self, value: Tensor) -> Tensor:
        return self._test(value)

    def __reduce__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return self._words


def _shown(bound: Any) -> str:
    return "its bound" if isinstance(bound, Tensor) else str(bound)


class greater_than(Constraint):
    """The numbers above a bound."""

    def __init__(self, lower_bound: Any) -> None:
        self.lower_bound = lower_bound

    def check(self, value: Tensor) -> Tensor:
        return value > self.lower_bound

    def __repr__(self) -> str:
        return f"greater than {_shown(self.lower_bound)}"


class greater_than_eq(greater_than):
    """The numbers from a bound on."""

    def check(self, value: Tensor) -> Tensor:
        return value >= self.lower_bound

    def __repr__(self) -> str:
        return f"at least {_shown(self.lower_bound)}"


class less_than(Constraint):
    """The numbers below a bound."""

    def __init__(self, upper_bound: Any) -> None:
        self.upper_bound = upper_bound

    def check(self, value: Tensor) -> Tensor:
        return value < self.upper_bound

    def __repr__(self) -> str:
        return f"less than {_shown(self.upper_bound)}"


class interval(Constraint):
    """The numbers between two bounds, with both."""

    def __init__(self, lower_bound: Any, upper_bound: Any) -> None:
        self.lower_bound, self.upper_bound = lower_bound, upper_bound

    def check(self, value: Tensor) -> Tensor:
        return (value >= self.lower_bound) & (value <= self.upper_bound)

    def __repr__(self) -> str:
        whole = "a whole number " * self.is_discrete
        return f"{whole}from {_shown(self.lower_bound)} to {_shown(self.upper_bound)}"


class half_open_interval(interval):
    """An `interval` without its upper bound."""

    def check(self, value: Tensor) -> Tensor:
        return (value >= self.lower_bound) & (value < self.upper_bound)

    def __repr__(self) -> str:
        return f"{super().__repr__()}, without the second"


class integer_interval(interval):
    """The whole numbers of an `interval`."""

    is_discrete = True

    def check(self, value: Tensor) -> Tensor:
        return super().check(value) & _is_whole(value)


class independent(Constraint):
    """Takes the last dimensions of another constraint's batch as one value."""

    def __init__(self, base_constraint: Constraint, reinterpreted_batch_ndims: int) -> None:
        self.base_constraint = base_constraint
        self.reinterpreted_batch_ndims = reinterpreted_batch_ndims
        self.is_discrete = base_constraint.is_discrete
        self.event_dim = base_constraint.event_dim + reinterpreted_batch_ndims

    def check(self, value: Tensor) -> Tensor:
        each, count = self.base_constraint.check(value), self.reinterpreted_batch_ndims
        return each.all(tuple(range(-count, 0))) if count else each

    def __repr__(self) -> str:
        return repr(self.base_constraint)


def _is_whole(x: Tensor) -> Tensor:
    return x.frac() == 0 if x.is_floating_point() else x == x


def _is_simplex(x: Tensor) -> Tensor:
    return (x >= 0).all(-1) & ((x.sum(-1) - 1).abs() < (1e-2 if x.itemsize == 2 else 1e-5))


def _is_factor(x: Tensor) -> Tensor:
    return (x.tril() == x).all((-2, -1)) & (x.diagonal(0, -2, -1) > 0).all(-1)


def _is_positive_definite(x: Tensor) -> Tensor:
    return x.isclose(x.mT, atol=1e-6).all((-2, -1)) & (cholesky_ex(x.detach()).info == 0)


real = _Named("real", "a number", lambda x: x == x)
real_vector = independent(real, 1)
positive, nonnegative, unit_interval = greater_than(0), greater_than_eq(0), interval(0, 1)
nonnegative_integer, positive_integer = integer_interval(0, math.inf), integer_interval(1, math.inf)
boolean = integer_interval(0, 1)
simplex = _Named("simplex", "finite and not negative, with a sum of one", _is_simplex, 1)
one_hot = _Named(
    "one_hot", "a one among zeros", lambda x: boolean.check(x).all(-1) & (x.sum(-1) == 1), 1, True
)
lower_cholesky = _Named(
    "lower_cholesky", "lower triangular, with a positive diagonal", _is_factor, 2
)
positive_definite = _Named("positive_definite", "positive definite", _is_positive_definite, 2)
dependent = _Named("dependent", "whatever the other parameters allow", lambda x: x == x)
