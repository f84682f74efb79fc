"""Between the two forms of a matrix of distances."""

import math

from grilly._native import Array
from grilly._ops.creation import zeros
from grilly._ops.distance.condensed import condense, expand, side_for
from grilly.array._common._checked import checked
from grilly.array._common._function import Operand
from grilly.scipy._function import function

_FORCED_AXES = {"tomatrix": 1, "tovector": 2}


@function
def squareform(X: Operand, force: str = "no", checks: bool = True) -> Array:
    """The symmetric matrix for what `pdist` gives, or the reverse. It does not wait.

    On a device, a matrix that fails the `checks` raises ValueError when the result is read.
    """
    x = X if X.ndim else X[None]
    if x.ndim > 2:
        raise ValueError(f"squareform: X must be a vector or a matrix, not of shape {x.shape}")
    if _FORCED_AXES.get(force.lower(), x.ndim) != x.ndim:
        raise ValueError(f"squareform: force={force!r} does not apply to the shape {x.shape}")
    if x.ndim == 1:
        if math.comb(side_for(x.size), 2) != x.size:
            raise ValueError(
                f"squareform: Incompatible vector size {x.size}; it must be n * (n - 1) / 2"
            )
        return expand(x) if x.size else zeros((1, 1), x.dtype, x.device)
    if x.shape[0] != x.shape[1]:
        raise ValueError(f"squareform: The matrix argument must be square, not {x.shape}")
    vector = condense(x)
    if checks:
        asymmetric = ValueError("squareform: Distance matrix 'X' must be symmetric")
        vector = checked(vector, x == x.T, asymmetric)
        unequal = ValueError("squareform: Distance matrix 'X' diagonal must be zero")
        vector = checked(vector, x.diagonal() == 0, unequal)
    return vector
