"""The primitive for the order of columns in a pivoted QR factorisation."""

from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing.gather import gather_along
from grilly._ops.indexing.offsets import positions
from grilly._ops.linalg.blocking import working_copy
from grilly._ops.linalg.for_scipy.elimination import permutation
from grilly._ops.linalg.norm import euclidean_norm
from grilly._ops.linalg.stacks import factoring_steps, flattened, unflattened
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes, _views


def _rule(a: Array) -> Outline:
    """Each column is the one that lies farthest from the span of those before. `a` is not empty."""
    return Outline(Result((*a.shape[:-2], a.shape[-1]), _dtypes.int32), factoring_steps(a))


def _on_host(a: NDArray[Any]) -> Any:
    order = np.empty((*a.shape[:-2], a.shape[-1]), np.int32)
    for at in np.ndindex(a.shape[:-2]):
        order[at] = scipy.linalg.qr(a[at], mode="raw", pivoting=True, check_finite=False)[-1]
    return order


def _on_device(a: Array) -> Array:
    """By modified Gram-Schmidt, whose remainders are as accurate as Householder's."""
    where, (rows, columns) = OPERATIONS["where"], a.shape[-2:]
    rest = working_copy(flattened(a).mT)
    matrices, turns = len(rest), min(rows, columns)
    exchanges = _views.allocate(a, (matrices, turns), _dtypes.int32)
    for turn in range(turns):
        lengths = euclidean_norm(rest, (2,))
        best = lengths.argmax(1, keepdims=True)
        exchanges[:, turn] = best[:, 0, 0] + turn
        if turn + 1 < turns:
            length = gather_along(lengths, best, 1)
            column = gather_along(rest, _views.broadcast(best, (matrices, 1, rows)), 1)
            unit = column / where(length > 0, length, 1)
            _native.evaluate(unit, exchanges)
            places = positions(a, (columns - turn - 1, 1), (1, 0)) + 1
            rest = where(places == best, rest[:, :1], rest[:, 1:])
            rest = rest - (rest * unit.conj()).sum(2, keepdims=True) * unit
            _native.evaluate(rest)
    return unflattened(permutation(exchanges, columns, False), a)


column_pivots = primitive("column_pivots", _rule, host=_on_host, device=_on_device)
