"""Powers of the matrix that moves a filter's state on by one sample without input.

For a narrow band its powers are huge before they decay, and squaring loses about four times their
digits. So the host squares in decimals of many digits, and rounds once.
"""

import decimal
import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grilly._ops.recurrence.cascade import Cascade

_CONTEXT = decimal.Context(prec=95, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[])
_NEGLIGIBLE, _HUGE = decimal.Decimal("1e-400"), decimal.Decimal("1e100")
# The scan has twice the data's digits, and loses twice those of the growth.
_MOST_GROWTH = {4: 2.0**22, 8: 2.0**48}

_as_decimals: Any = np.frompyfunc(decimal.Decimal, 1, 1)


class Powers(NamedTuple):
    matrices: list[NDArray[Any]]  # of decimals, for 1, 2, 4 and so on; any later ones are zero
    growth: float  # the largest element that joins a section to itself

    def table(self, doublings: range) -> NDArray[np.float64]:
        """Those powers, transposed, with each element as the sum of two doubles."""
        table = np.zeros((len(doublings), *self.matrices[0].shape, 2))
        with decimal.localcontext(_CONTEXT):
            for pairs, matrix in zip(
                table, self.matrices[doublings.start :: doublings.step], strict=False
            ):
                pairs[..., 0] = matrix.T
                pairs[..., 1] = matrix.T - _as_decimals(pairs[..., 0])
        return table


def _factor(value: complex, parts: int) -> NDArray[Any]:
    """The real matrix that multiplies the parts of an element by `value`."""
    matrix = np.array([[value.real, -value.imag], [value.imag, value.real]])
    exact: NDArray[Any] = _as_decimals(matrix[:parts, :parts])
    return exact


def _transition(cascade: Cascade) -> NDArray[Any]:
    """One step of the filter, from each unit state. A complex element is two real ones."""
    order, parts = cascade.order, cascade.parts
    size = cascade.states * parts
    before = _as_decimals(np.eye(size)).reshape(-1, order, parts, size)
    after, x = before * 0, before[0, 0] * 0
    after[:, :-1] = before[:, 1:]
    for section, row in enumerate(cascade.rows):
        factors = np.array([_factor(value, parts) for value in row])
        y = factors[0] @ x + before[section, 0]
        after[section] += factors[1 : order + 1] @ x - factors[order + 2 :] @ y
        x = y
    matrix: NDArray[Any] = after.reshape(size, size)
    return matrix


@functools.lru_cache(maxsize=64)
def powers_of(cascade: Cascade, doublings: int) -> Powers | None:
    """The first so many, or None if they grow too much for a scan."""
    if not np.isfinite(cascade.rows).all():
        return None
    section_of = np.arange(cascade.states * cascade.parts) // (cascade.order * cascade.parts)
    is_within_section = section_of[:, None] == section_of
    most_growth = _MOST_GROWTH[cascade.dtype.itemsize // cascade.parts]
    with decimal.localcontext(_CONTEXT):
        matrices, growth = [_transition(cascade)], 0.0
        while True:
            sizes = abs(matrices[-1])
            growth, largest = max(growth, float(sizes[is_within_section].max())), sizes.max()
            if growth > most_growth or largest > _HUGE:
                return None
            if len(matrices) == doublings or largest < _NEGLIGIBLE:
                return Powers(matrices, growth)
            matrices.append(matrices[-1] @ matrices[-1])
