"""Norms."""

from typing import Any

import grilly.array as xp
from grilly._ops.linalg.for_scipy.reports import NOT_FINITE
from grilly.array._common._checked import checked
from grilly.array._common._function import Reduced
from grilly.scipy._function import function
from grilly.scipy.linalg._operands import operands


@function
def norm(
    a: Any, ord: Any = None, axis: Any = None, keepdims: bool = False, check_finite: bool = True
) -> Reduced:
    """As `grilly.array.linalg.norm`. Only the orders that need singular values wait."""
    (x,) = operands("norm", a)
    norms = xp.linalg.norm(x, ord, axis, keepdims)
    return checked(norms, xp.isfinite(x).all(), ValueError(NOT_FINITE)) if check_finite else norms
