"""The classical orthogonal polynomials, by their recurrences.

That takes a step for each degree. Where the degrees are a tensor, their largest is waited for.
"""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import grilly.array as xp
from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.pointwise import where
from grilly_nn.autograd._conversion import as_tensor, inexact, promoted
from grilly_nn.autograd._primitive import named, ops
from grilly_nn.autograd._tensor import Operation, Tensor

# From a degree `k`, the point, and the values of degrees `k` and `k - 1`, to that of `k + 1`.
Step = Callable[[int, Tensor, Tensor, Tensor], Tensor]


def _family(
    name: str, first: Callable[[Tensor], Tensor], step: Step, shifted: bool = False
) -> Operation:
    def polynomial(x: Any, n: Any) -> Tensor:
        like = inexact(next(it for it in promoted(x, n) if isinstance(it, Tensor)))
        # The recurrences cancel, so they run in the widest floats that the device has.
        widest = xp.__array_namespace_info__().default_dtypes(device=like.array.device)
        point = as_tensor(x, widest["real floating"], like.device)
        point = 2 * point - 1 if shifted else point
        degrees = as_tensor(n, device=like.device).long()
        largest = int(n) if not isinstance(n, Tensor) else int(degrees.max()) if n.numel() else 0
        before, value = ops.ones_like(point), first(point)
        result = where(degrees == 0, before, where(degrees == 1, value, 0))
        for degree in range(1, largest):
            before, value = value, step(degree, point, value, before)
            result = where(degrees == degree + 1, value, result)
        return result.to(like.dtype)

    summary = "That polynomial of degree `n` at `x`; zero for a negative degree."
    return with_out(named(polynomial, name, summary))


def _chebyshev(kind: str, first: Callable[[Tensor], Tensor]) -> tuple[Operation, Operation]:
    def step(k: int, x: Tensor, value: Tensor, before: Tensor) -> Tensor:
        return 2 * x * value - before

    name = f"chebyshev_polynomial_{kind}"
    return _family(name, first, step), _family(f"shifted_{name}", first, step, shifted=True)


chebyshev_polynomial_t, shifted_chebyshev_polynomial_t = _chebyshev("t", lambda x: x)
chebyshev_polynomial_u, shifted_chebyshev_polynomial_u = _chebyshev("u", lambda x: 2 * x)
chebyshev_polynomial_v, shifted_chebyshev_polynomial_v = _chebyshev("v", lambda x: 2 * x - 1)
chebyshev_polynomial_w, shifted_chebyshev_polynomial_w = _chebyshev("w", lambda x: 2 * x + 1)
hermite_polynomial_h = _family(
    "hermite_polynomial_h", lambda x: 2 * x, lambda k, x, p, q: 2 * x * p - 2 * k * q
)
hermite_polynomial_he = _family(
    "hermite_polynomial_he", lambda x: x, lambda k, x, p, q: x * p - k * q
)
laguerre_polynomial_l = _family(
    "laguerre_polynomial_l",
    lambda x: 1 - x,
    lambda k, x, p, q: ((2 * k + (1 - x)) * p - k * q) / (k + 1),
)
legendre_polynomial_p = _family(
    "legendre_polynomial_p", lambda x: x, lambda k, x, p, q: ((2 * k + 1) * x * p - k * q) / (k + 1)
)
