"""What the methods of a ufunc are told of their call."""

from typing import NamedTuple

import numpy as np


class Method(NamedTuple):
    """A call of one of a ufunc's methods."""

    name: str  # such as "add.reduce"
    ufunc: np.ufunc
    operation: str  # in the elementwise table
