"""Reductions of the elements where a mask is true, as the functions of `torch.masked`."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from typing import Any

from grilly_nn._tensor import reductions
from grilly_nn._tensor.scattering import identity_of
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd._conversion import as_tensor, inexact
from grilly_nn.autograd._primitive import named, ops
from grilly_nn.autograd._tensor import Operation

__all__ = [
    "amax", "amin", "argmax", "argmin", "cumprod", "cumsum", "log_softmax", "logaddexp",
    "logsumexp", "mean", "median", "norm", "normalize", "prod", "softmax", "softmin", "std", "sum",
    "var",
]  # fmt: skip


def _filled(input: Tensor, mask: Tensor | None, reduce: str, dtype: Any = None) -> Tensor:
    """With what `reduce` ignores where the mask is false."""
    x = as_tensor(input, dtype)
    return x if mask is None else x.masked_fill(~_spread(mask, x), identity_of(reduce, x.dtype))


def _spread(mask: Tensor | None, x: Tensor) -> Tensor:
    return ops.ones_like(x, dtype=bool) if mask is None else mask.bool().expand(x.shape)


def _reduction(function: Operation, reduce: str) -> Operation:
    def masked(
        input: Tensor,
        dim: Any = None,
        *,
        keepdim: bool = False,
        dtype: Any = None,
        mask: Any = None,
    ) -> Tensor:
        x = _filled(input, mask, reduce, dtype)
        result = function(x, dim, keepdim)
        # As in PyTorch, even indices have the input's dtype.
        return (
            result
            if dtype is None and not function.__name__.startswith("arg")
            else result.to(x.dtype)
        )

    return named(masked, function.__name__, f"`{function.__name__}` of the chosen elements.")


def _along(function: Operation, reduce: str) -> Operation:
    def masked(input: Tensor, dim: int, *, dtype: Any = None, mask: Any = None) -> Tensor:
        x = _filled(input, mask, reduce, dtype)
        return function(x, dim, dtype=x.dtype)

    return named(masked, function.__name__, f"`{function.__name__}` of the chosen elements.")


sum, prod = _reduction(reductions.sum, "sum"), _reduction(reductions.prod, "prod")
amax, argmax = _reduction(reductions.amax, "amax"), _reduction(reductions.argmax, "amax")
amin, argmin = _reduction(reductions.amin, "amin"), _reduction(reductions.argmin, "amin")
logsumexp = _reduction(reductions.logsumexp, "amax")
cumsum, cumprod = _along(reductions.cumsum, "sum"), _along(reductions.cumprod, "prod")
softmax, log_softmax = _along(reductions.softmax, "amax"), _along(reductions.log_softmax, "amax")


def softmin(input: Tensor, dim: int, *, dtype: Any = None, mask: Any = None) -> Tensor:
    """`softmax(-input)` of the chosen elements."""
    return softmax(-as_tensor(input, dtype), dim, mask=mask)


def logaddexp(
    input: Tensor,
    other: Tensor,
    *,
    dtype: Any = None,
    input_mask: Any = None,
    other_mask: Any = None,
) -> Tensor:
    """`log(exp(input) + exp(other))`, without the terms that their masks leave out."""
    first = _filled(input, input_mask, "amax", dtype)
    return first.logaddexp(_filled(other, other_mask, "amax", dtype))


def mean(
    input: Tensor, dim: Any = None, *, keepdim: bool = False, dtype: Any = None, mask: Any = None
) -> Tensor:
    """The mean of the chosen elements, or NaN if there are none."""
    total = sum(inexact(input), dim, keepdim=keepdim, dtype=dtype, mask=mask)
    return total / _spread(mask, input).sum(dim, keepdim)


def median(
    input: Tensor, dim: int = -1, *, keepdim: bool = False, dtype: Any = None, mask: Any = None
) -> Tensor:
    """The lower median of the chosen elements, or NaN if there are none."""
    x = as_tensor(input, dtype)
    chosen = inexact(x).masked_fill(~_spread(mask, x), math.nan)
    return chosen.nanmedian(dim, keepdim).values.to(x.dtype)


def var(
    input: Tensor,
    dim: Any = None,
    unbiased: bool | None = None,
    *,
    correction: float | None = None,
    keepdim: bool = False,
    dtype: Any = None,
    mask: Any = None,
) -> Tensor:
    """The variance of the chosen elements. It has Bessel's correction by default."""
    if unbiased is not None and correction is not None:
        raise TypeError("var: give unbiased or correction, not both")
    x = inexact(as_tensor(input, dtype))
    squares = (x - mean(x, dim, keepdim=True, mask=mask)).abs().square()
    spent = int(unbiased is not False) if correction is None else correction
    freedom = (_spread(mask, x).sum(dim, keepdim) - spent).clamp(min=0)
    return (sum(squares, dim, keepdim=keepdim, mask=mask) / freedom).to(x.dtype)


def std(input: Tensor, dim: Any = None, unbiased: bool | None = None, **options: Any) -> Tensor:
    """The root of `var`."""
    return var(input, dim, unbiased, **options).sqrt()


def norm(
    input: Tensor,
    ord: float,
    dim: Any = None,
    *,
    keepdim: bool = False,
    dtype: Any = None,
    mask: Any = None,
) -> Tensor:
    """The vector norm of the chosen elements."""
    return _filled(input, mask, "amin" if ord < 0 else "sum", dtype).norm(ord, dim, keepdim)


def normalize(
    input: Tensor, ord: float, dim: int, *, eps: float = 1e-12, dtype: Any = None, mask: Any = None
) -> Tensor:
    """The chosen elements divided by their `norm`, or by `eps` if that is more; else zero."""
    norms = norm(input, ord, dim, keepdim=True, dtype=dtype, mask=mask)
    return _filled(input, mask, "sum", dtype) / norms.clamp(min=eps)
