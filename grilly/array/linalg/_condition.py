"""Condition numbers."""

import math
from typing import Any

from numpy.linalg import LinAlgError

from grilly.array._common._function import Operand, Reduced, function
from grilly.array._creation._matrices import eye
from grilly.array._sorting._searching import where
from grilly.array._ufuncs._catalogue import isfinite, isnan
from grilly.array.linalg._norms import norm
from grilly.array.linalg._operands import check_matrices, check_square, finished, working
from grilly.array.linalg._spectral import svdvals
from grilly.array.linalg._systems import inv, slogdet


@function
def cond(x: Operand, p: Any = None) -> Reduced:
    """The norm of each matrix times that of its inverse, or inf if it has none.

    A matrix with NaN gives NaN, and any other with an infinity gives inf.

    `p` is an order of `norm`; by default 2, for which the matrices need not be square. Waits for
    the device.

    >>> cond(asarray([[4.0, 0.0], [0.0, 1.0]]), 1).item()
    4.0
    """
    check_matrices("cond", x)
    if 0 in x.shape[-2:]:
        raise LinAlgError(f"cond: not defined for the empty shape {x.shape}")
    a, axes = working(x), (-2, -1)
    has_nan = isnan(a).any(axes)
    # What is not finite cannot be factored, and counts as singular.
    a = where(isfinite(a).all(axes, keepdims=True), a, 0)
    if p is None or p in (2, -2):
        values = svdvals(a)
        ratio = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    else:
        check_square("cond", a)
        is_singular = slogdet(a).sign == 0
        identity = eye(a.shape[-1], dtype=a.dtype, device=a.device)
        inverse = inv(where(is_singular[..., None, None], identity, a))
        ratio = where(is_singular, math.nan, norm(a, p, axes) * norm(inverse, p, axes))
    ratio = where(isnan(ratio) & ~has_nan, math.inf, ratio)
    return finished(ratio, x)
