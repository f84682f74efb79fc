"""Elementwise operations with two operands."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import SparseEfficiencyWarning, issparse

import grilly.array as xp
from grilly._native import Array
from grilly._ops.checks import warn_if
from grilly._ops.sparse.union import union
from grilly._runtime import _dtypes
from grilly._runtime._warnings import warn
from grilly.scipy.sparse._arguments import index_dtype, is_scalar, operand
from grilly.scipy.sparse._container import Container
from grilly.scipy.sparse._entries import cast, counting, nonzero_entries

Operation = Callable[[Any, Any], Any]
_OPPOSITES: dict[Operation, Operation] = {
    operator.eq: operator.ne, operator.lt: operator.ge, operator.gt: operator.le,
    operator.ne: operator.eq, operator.ge: operator.lt, operator.le: operator.gt,
}  # fmt: skip


def _is_dense(value: Any) -> bool:
    return type(value) is Array or isinstance(value, np.ndarray)


def _subtract(left: Array, right: Array) -> Array:
    return left != right if left.dtype.kind == right.dtype.kind == "b" else left - right


def _check_shapes(left: Any, right: Any) -> None:
    if left._shape != right._shape:
        raise ValueError(f"inconsistent shapes {left._shape} and {right._shape}")


def _picked(data: Array, places: Array) -> Array:
    """Zero where the place is -1."""
    if data.size == 0:
        return xp.zeros(places.shape, data.dtype, device=data.device)
    return xp.where(places >= 0, data[places], data.dtype.type(0))


def _compressed(matrix: Any, format: str | None = None) -> Any:
    """Without duplicates. More than two axes become one."""
    flat = matrix.reshape(-1) if len(matrix._shape) > 2 else matrix
    return flat.asformat(format or ("csc" if flat._format == "csc" else "csr"))._canonical()


def _merged(operation: Operation, left: Any, right: Any) -> Any:
    """For two sparse operands, of an operation that gives zero for two zeros. Waits twice."""
    _check_shapes(left, right)
    a = _compressed(left)
    b = _compressed(right, a._format)
    if a.data.size == 0 or b.data.size == 0:
        indices, indptr = (it.copy() for it in (a if a.data.size else b)._index_arrays())
        in_a = in_b = counting(indices.size, indices)
    else:
        dtype = index_dtype(a.data.size + b.data.size, *a._index_arrays(), *b._index_arrays())
        given = [cast(it, dtype) for it in (*a._index_arrays(), *b._index_arrays())]
        indices, indptr, in_a, in_b = union(*given)
    data = operation(_picked(a.data, in_a), _picked(b.data, in_b))
    made = a._fitted(data, indices, indptr, a._shape, True, a.indices, b.indices)
    return left._like(made._without_zeros().reshape(left._shape))


class Arithmetic(Container):
    def _with_number(self, operation: Operation, number: Any) -> Any:
        source = _compressed(self)
        return (
            source._revalued(operation(source.data, number))._without_zeros().reshape(self._shape)
        )

    def _with_sparse(self, operation: Operation, other: Any) -> Any:
        return _merged(operation, self.tocsr() if self._format == "bsr" else self, other)

    def _from_dense(self, dense: Array) -> Any:
        kind = self._kin("coo" if dense.ndim > 2 else "csc" if self._format == "csc" else "csr")
        return kind._from_entries(nonzero_entries(dense))

    def _added(self, other: Any, sign: int, is_reflected: bool = False) -> Any:
        if is_scalar(other):
            if other != 0:
                raise NotImplementedError("a sparse array and a scalar other than 0 have no sum")
            return -self if is_reflected and sign < 0 else self.copy()  # type: ignore[operator]
        if not (issparse(other) or _is_dense(other)):
            return NotImplemented
        other = operand(other, self.device)
        if type(other) is Array:
            operands = self.toarray(), xp.broadcast_to(other, self._shape)
            combine = operator.add if sign > 0 else operator.sub
            return self._dense_result(combine(*operands[:: -1 if is_reflected else 1]))
        pair: list[Any] = [self, other]
        left, right = reversed(pair) if is_reflected else pair
        _check_shapes(left, right)
        if left._format == right._format == "dia":
            return left._plus(right, sign)
        if left._format == "dia" and right._format == "csc" and sign > 0:
            left = left.tocsc()
        return _merged(operator.add if sign > 0 else _subtract, left, right)

    def __add__(self, other: Any) -> Any:
        return self._added(other, 1)

    def __radd__(self, other: Any) -> Any:
        return self._added(other, 1, True)

    def __sub__(self, other: Any) -> Any:
        return self._added(other, -1)

    def __rsub__(self, other: Any) -> Any:
        return self._added(other, -1, True)

    def _scaled(self, factor: Any) -> Any:
        return self._revalued(self.data * factor)

    def _multiplied_by_sparse(self, other: Any) -> Any:
        if self._shape == other._shape:
            if self._format == other._format == "dia":
                return self._times_elements(other)  # type: ignore[attr-defined]
            return _merged(operator.mul, self, other)
        shape = np.broadcast_shapes(self._shape, other._shape)
        if len(shape) > 2:
            _check_shapes(self, other)
        whole, line = sorted((self, other), key=lambda it: math.prod(it._shape) != math.prod(shape))
        if math.prod(whole._shape) != math.prod(shape):
            row, column = sorted((self, other), key=lambda it: it._shape[-1] == 1)
            made = column @ row.reshape(1, shape[1])
            return self._like(made)
        entries = _compressed(whole.reshape(shape))._entries()
        factors = xp.broadcast_to(line.toarray(), shape)[entries.coords]
        data = entries.data * factors
        entries = entries._replace(data=data).keeping((factors != 0) & (data != 0))
        is_by_columns = whole._format == "csc" and (line._shape[-1] > 1 or line._shape[0] == 1)
        return self._like(self._kin("csc" if is_by_columns else "csr")._from_entries(entries))

    def _multiplied_by_dense(self, other: Array) -> Any:
        if len(self._shape) > 2 and other.shape != self._shape:
            raise ValueError(f"inconsistent shapes {self._shape} and {other.shape}")
        shape = np.broadcast_shapes(self._shape, other.shape)
        source = self.tocsr() if self._format == "coo" and len(self._shape) < 3 else self
        if len(self._shape) < 3:
            if other.ndim < 3 and other.size == 1:
                return source._scaled(other.reshape(())).reshape(shape)
            if other.ndim > 2 or math.prod(self._shape) == 1:
                return self.toarray() * other
        other = xp.broadcast_to(other, shape)
        if self._format == "dia" and min(self._shape) > 1:
            return self._times_elements(other)  # type: ignore[attr-defined]
        entries = source._entries().broadcast(shape).copy()
        return self._kin("coo")._from_entries(
            entries._replace(data=entries.data * other[entries.coords])
        )

    def multiply(self, other: Any) -> Any:
        other = operand(other, self.device)
        if other is NotImplemented:
            return other
        if is_scalar(other):
            return self._scaled(other)
        if type(other) is Array:
            return self._multiplied_by_dense(other)
        return self._multiplied_by_sparse(other)

    __mul__ = __rmul__ = multiply

    def __truediv__(self, other: Any) -> Any:
        other = operand(other, self.device)
        if other is NotImplemented:
            return other
        if type(other) is Array and other.ndim:
            warn_if(other == 0, "divide by zero encountered in divide")
            return self.multiply(1 / other)
        dtype = self.dtype if self.dtype.kind == "c" else _dtypes.float64
        if is_scalar(other):
            return self.astype(dtype, copy=False)._scaled(1 / other)
        _check_shapes(self, other)
        return self._dense_result(cast(self.toarray(), dtype) / other.toarray())

    def _extreme(self, operation: Any, other: Any) -> Any:
        other = operand(other, self.device)
        if other is NotImplemented:
            raise NotImplementedError(f"{operation.__name__}: the other operand is no array")
        if not is_scalar(other):
            if type(other) is Array:
                return self._dense_result(operation(self.toarray(), other))
            return self._with_sparse(operation, other)
        if not operation(0, other):
            return self._with_number(operation, other)
        warn(f"the {operation.__name__} with {other} is dense", SparseEfficiencyWarning)
        made = self._from_dense(operation(self.toarray(), other))
        return self._like(made) if self._format == "bsr" else made.asformat(self._format)

    def maximum(self, other: Any) -> Any:
        return self._extreme(xp.maximum, other)

    def minimum(self, other: Any) -> Any:
        return self._extreme(xp.minimum, other)

    def _compared(self, operation: Operation, other: Any) -> Any:
        if type(other).__module__.partition(".")[0] == "sparse":  # PyData's, which will not convert
            return NotImplemented
        other = operand(other, self.device)
        if other is NotImplemented:
            return other
        if type(other) is Array and other.ndim:
            return self._dense_result(operation(self.toarray(), other))
        if (
            issparse(other)
            and other._shape != self._shape
            and operation in (operator.eq, operator.ne)
        ):
            return operation is operator.ne
        is_dense = bool(operation(0, 0 if issparse(other) else other))
        if is_dense:
            warn(
                "this comparison holds for zeros, so it is dense; its opposite is not",
                SparseEfficiencyWarning,
            )
            operation = _OPPOSITES[operation]
        made = (
            self._with_sparse(operation, other)
            if issparse(other)
            else self._with_number(operation, other)
        )
        return made._from_dense(~made.toarray()) if is_dense else made

    def __eq__(self, other: object) -> Any:
        return self._compared(operator.eq, other)

    def __ne__(self, other: object) -> Any:
        return self._compared(operator.ne, other)

    def __lt__(self, other: Any) -> Any:
        return self._compared(operator.lt, other)

    def __le__(self, other: Any) -> Any:
        return self._compared(operator.le, other)

    def __gt__(self, other: Any) -> Any:
        return self._compared(operator.gt, other)

    def __ge__(self, other: Any) -> Any:
        return self._compared(operator.ge, other)
