"""A recursive filter, as the kernels take it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grilly._runtime._dtypes import DType

Rows = tuple[tuple[complex, ...], ...]


class Cascade(NamedTuple):
    """Sections of one order, each feeding the next. A row is a section's b and then its a."""

    rows: Rows
    dtype: DType
    is_biquads: bool  # it rounds as `sosfilt` does, and not as `lfilter`

    @property
    def order(self) -> int:
        return len(self.rows[0]) // 2 - 1

    @property
    def states(self) -> int:
        return len(self.rows) * self.order

    @property
    def parts(self) -> int:
        """The real numbers in an element."""
        return 2 if self.dtype.kind == "c" else 1

    def weights(self) -> NDArray[Any]:
        """The rows without the leading coefficient of a, which is one."""
        return np.delete(np.array(self.rows, self.dtype), self.order + 1, axis=1)
