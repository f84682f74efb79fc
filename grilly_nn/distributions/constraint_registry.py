"""The transforms from unconstrained numbers to the set of a constraint."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from grilly_nn.distributions import constraints, transforms
from grilly_nn.distributions.transforms import (
    AffineTransform,
    ComposeTransform,
    ExpTransform,
    Transform,
)

__all__ = ["biject_to", "transform_to"]


def _onto(constraint: constraints.Constraint, is_bijective: bool) -> Transform:
    match constraint:
        case constraints.real:
            return transforms.identity_transform
        case constraints.positive | constraints.nonnegative:
            return ExpTransform()
        case constraints.unit_interval:
            return transforms.SigmoidTransform()
        case constraints.simplex:
            return (
                transforms.StickBreakingTransform()
                if is_bijective
                else transforms.SoftmaxTransform()
            )
        case constraints.lower_cholesky if not is_bijective:
            return transforms.LowerCholeskyTransform()
        case constraints.independent(base_constraint=base, reinterpreted_batch_ndims=count):
            return transforms.IndependentTransform(_onto(base, is_bijective), count)
        case constraints.greater_than(lower_bound=low):
            return ComposeTransform([ExpTransform(), AffineTransform(low, 1)])
        case constraints.less_than(upper_bound=high):
            return ComposeTransform([ExpTransform(), AffineTransform(high, -1)])
        case constraints.interval(lower_bound=low, upper_bound=high, is_discrete=False):
            return ComposeTransform(
                [transforms.SigmoidTransform(), AffineTransform(low, high - low)]
            )
    raise NotImplementedError(f"no transform leads to what is {constraint}")


def biject_to(constraint: constraints.Constraint) -> Transform:
    """A bijection onto the set, which has a Jacobian."""
    return _onto(constraint, True)


def transform_to(constraint: constraints.Constraint) -> Transform:
    """A map onto the set that suits optimisation, and need not be a bijection."""
    return _onto(constraint, False)
