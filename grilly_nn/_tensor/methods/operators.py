"""Python's operators on tensors."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np

import grilly_nn._tensor.pointwise as pointwise
import grilly_nn._tensor.products as products
import grilly_nn._tensor.shapes as shapes
from grilly_nn._tensor.destinations import bare
from grilly_nn._tensor.methods.writing import in_place
from grilly_nn._tensor.subscripts import get_subscript, set_subscript
from grilly_nn.autograd._base import Tensor
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._tensor import Array, Operation

Operator = Callable[[Tensor, Any], Tensor]

_OPERANDS = (Tensor, float, int, complex, Array, np.ndarray, np.generic, list, tuple)


def _operator(given: Operation) -> Operator:
    function = bare(given)

    def operator(self: Tensor, other: Any, /) -> Any:
        return function(self, other) if isinstance(other, _OPERANDS) else NotImplemented

    return operator


def _reflected(given: Operation) -> Operator:
    function = bare(given)

    def operator(self: Tensor, other: Any, /) -> Any:
        return function(other, self) if isinstance(other, _OPERANDS) else NotImplemented

    return operator


class Operators:
    __slots__ = ()

    __getitem__ = get_subscript
    __setitem__ = set_subscript
    __neg__ = pointwise.neg
    __abs__ = pointwise.abs
    __invert__ = pointwise.bitwise_not

    __eq__ = _operator(pointwise.eq)  # type: ignore[assignment]
    __ne__ = _operator(pointwise.ne)  # type: ignore[assignment]
    __lt__ = _operator(pointwise.lt)
    __le__ = _operator(pointwise.le)
    __gt__ = _operator(pointwise.gt)
    __ge__ = _operator(pointwise.ge)

    __add__ = _operator(pointwise.plus)
    __sub__ = _operator(pointwise.minus)
    __mul__ = _operator(pointwise.mul)
    __truediv__ = _operator(pointwise.true_divide)
    __floordiv__ = _operator(pointwise.floor_divide)
    __mod__ = _operator(pointwise.remainder)
    __pow__ = _operator(pointwise.pow)
    __matmul__ = _operator(products.matmul)
    __and__ = _operator(pointwise.bitwise_and)
    __or__ = _operator(pointwise.bitwise_or)
    __xor__ = _operator(pointwise.bitwise_xor)
    __lshift__ = _operator(pointwise.bitwise_left_shift)
    __rshift__ = _operator(pointwise.bitwise_right_shift)

    __radd__ = _reflected(pointwise.plus)
    __rsub__ = _reflected(pointwise.minus)
    __rmul__ = _reflected(pointwise.mul)
    __rtruediv__ = _reflected(pointwise.true_divide)
    __rdiv__ = __rtruediv__
    __rfloordiv__ = _reflected(pointwise.floor_divide)
    __rmod__ = _reflected(pointwise.remainder)
    __rpow__ = _reflected(pointwise.pow)
    __rmatmul__ = _reflected(products.matmul)
    __rand__ = _reflected(pointwise.bitwise_and)
    __ror__ = _reflected(pointwise.bitwise_or)
    __rxor__ = _reflected(pointwise.bitwise_xor)
    __rlshift__ = _reflected(pointwise.bitwise_left_shift)
    __rrshift__ = _reflected(pointwise.bitwise_right_shift)

    # As in PyTorch, `x @= y` rebinds the name.
    __iadd__ = in_place("add", pointwise.plus)
    __isub__ = in_place("sub", pointwise.minus)
    __imul__ = in_place("mul", pointwise.mul)
    __itruediv__ = in_place("truediv", pointwise.true_divide)
    __ifloordiv__ = in_place("floordiv", pointwise.floor_divide)
    __imod__ = in_place("mod", pointwise.remainder)
    __ipow__ = in_place("pow", pointwise.pow)
    __iand__ = in_place("and", pointwise.bitwise_and)
    __ior__ = in_place("or", pointwise.bitwise_or)
    __ixor__ = in_place("xor", pointwise.bitwise_xor)
    __ilshift__ = in_place("lshift", pointwise.bitwise_left_shift)
    __irshift__ = in_place("rshift", pointwise.bitwise_right_shift)

    def __pos__(self) -> Tensor:
        return cast(Tensor, ops.positive(self))

    def __iter__(self: Any) -> Iterator[Tensor]:
        if self.ndim == 0:
            raise TypeError("iteration over a 0-d tensor")
        return iter(shapes.unbind(self))

    def __reversed__(self: Any) -> Tensor:
        return shapes.flip(self, 0)

    def __contains__(self: Any, value: Any) -> bool:
        return bool(ops.any(self == value))
