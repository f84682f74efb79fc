"""What the `_matrix` classes have beyond the arrays, or do differently."""

import operator
from typing import Any

import numpy as np

from grilly.scipy.sparse._arguments import Shape, is_integer, is_scalar
from grilly.scipy.sparse._banded import eye
from grilly.scipy.sparse._indexing import line


class Matrix:
    """It comes before a format's methods, and calls them."""

    def __mul__(self: Any, other: Any) -> Any:
        return self._scaled(other) if is_scalar(other) else self._matrix_product(other, False)

    def __rmul__(self: Any, other: Any) -> Any:
        return self._scaled(other) if is_scalar(other) else self._matrix_product(other, True)

    def __pow__(self: Any, power: Any) -> Any:
        if self._shape[0] != self._shape[1]:
            raise TypeError(f"only a square matrix has powers, and the shape is {self._shape}")
        if not is_integer(power) or (power := operator.index(power)) < 0:
            raise ValueError(f"the exponent must be an integer that is not negative: {power!r}")
        if power < 2:
            return self.copy() if power else eye(self._shape[0], dtype=self.dtype)
        root = self ** (power // 2)
        return self @ root @ root if power % 2 else root @ root

    def get_shape(self: Any) -> Shape:
        return tuple(self._shape)

    def set_shape(self: Any, shape: Any) -> None:
        self._settle()
        self._become(self.reshape(shape).asformat(self._format))

    shape = property(get_shape, set_shape)

    def asfptype(self: Any) -> Any:
        if self.dtype.kind in "fc":
            return self
        return self.astype(np.promote_types(self.dtype, np.float32))

    def getnnz(self: Any, axis: Any = None) -> Any:
        return self.nnz if axis is None else self._counted(axis, False)

    def getH(self: Any) -> Any:
        return self.conjugate().transpose()

    def getrow(self: Any, i: Any) -> Any:
        return line(self, 0, i)

    def getcol(self: Any, j: Any) -> Any:
        return line(self, 1, j)
