"""The array's methods that reduce or compute."""

from typing import Any, cast

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly.array._common._arguments import ArrayLike
from grilly.array._common._function import Out, as_method, method, with_shortcut
from grilly.array._logic import _truth
from grilly.array._math import _cumulative, _elementwise, _extrema, _sums
from grilly.array._products import _dot, _matmul, _trace
from grilly.array._sorting import _searching
from grilly.array._statistics import _moments

_MATRIX_OPERANDS = (Array, np.ndarray, list, tuple, int, float, complex, np.generic)


class CalculationMethods:
    all = as_method(_truth.all)
    any = as_method(_truth.any)
    argmax = as_method(_searching.argmax)
    argmin = as_method(_searching.argmin)
    clip = as_method(_elementwise.clip)
    cumprod = as_method(_cumulative.cumprod)
    cumsum = as_method(_cumulative.cumsum)
    dot = as_method(_dot.dot, positional_only=1)
    max = as_method(_extrema.max)
    mean = as_method(_moments.mean)
    min = as_method(_extrema.min)
    prod = as_method(_sums.prod)
    round = as_method(_elementwise.round)
    std = as_method(_moments.std)
    sum = as_method(_sums.sum)
    trace = as_method(_trace.trace)
    var = as_method(_moments.var)

    @method
    def conjugate(self: Any, /, out: Out = None) -> Array:
        """The complex conjugate. An array that is not complex is returned itself."""
        conjugated: Array = OPERATIONS["conj"](self) if self.dtype.kind == "c" else self
        return conjugated

    conj = conjugate

    @with_shortcut(_native.small_product)
    @method
    def __matmul__(self: Any, other: ArrayLike, /) -> Array:
        if not isinstance(other, _MATRIX_OPERANDS):
            return NotImplemented
        return _matmul.matmul(self, cast(Array, other))

    @method
    def __rmatmul__(self: Any, other: ArrayLike, /) -> Array:
        if not isinstance(other, _MATRIX_OPERANDS):
            return NotImplemented
        return _matmul.matmul(cast(Array, other), self)

    @method
    def __imatmul__(self: Any, other: ArrayLike, /) -> Any:
        product = _matmul.matmul(self, cast(Array, other))
        if product.shape != self.shape:
            raise ValueError(f"matmul: cannot store shape {product.shape} in place in {self.shape}")
        if not np.can_cast(product.dtype, self.dtype, "same_kind"):
            raise TypeError(f"matmul: cannot store {product.dtype} in place in {self.dtype}")
        self[...] = product
        return self

    @method
    def __divmod__(self: Any, other: ArrayLike, /) -> tuple[Array, Array]:
        quotient = self.__floordiv__(other)
        return NotImplemented if quotient is NotImplemented else (quotient, self % other)

    @method
    def __rdivmod__(self: Any, other: ArrayLike, /) -> tuple[Array, Array]:
        quotient = self.__rfloordiv__(other)
        return NotImplemented if quotient is NotImplemented else (quotient, other % self)

    def __contains__(self: Any, value: Any, /) -> bool:
        return bool(_truth.any(self == value))
