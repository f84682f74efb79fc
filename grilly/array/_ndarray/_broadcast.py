"""`broadcast`, whose shape costs no transfer. NumPy's class would read its operands."""

import functools
import math
from inspect import Parameter, Signature
from typing import Any

import numpy as np

from grilly._native import Array
from grilly._runtime import _views
from grilly.array._common._arguments import broadcast_shape
from grilly.array._common._conversion import PYTHON_NUMBERS, as_arrays
from grilly.array._ndarray._flat import flatiter

_MOST_OPERANDS = 64  # as in NumPy


class _Spread(flatiter):
    """Goes over an operand as it is broadcast."""

    def __init__(self, operand: Array, shape: tuple[int, ...]) -> None:
        super().__init__(operand if operand.shape == shape else _views.broadcast(operand, shape))
        self._operand = operand

    @property
    def base(self) -> Array:
        return self._operand


def _operands_of(given: Any) -> list[Any]:
    return [it.base for it in given.iters] if isinstance(given, broadcast) else [given]


class _BroadcastType(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        return super().__instancecheck__(instance) or isinstance(instance, np.broadcast)


class broadcast(metaclass=_BroadcastType):
    """The shape to which operands broadcast, and an iterator over tuples of their elements.

    Operands other than Grilly's arrays and Python's numbers give NumPy's own object.
    """

    __module__ = "grilly.array"
    __signature__ = Signature([Parameter("arrays", Parameter.VAR_POSITIONAL)])

    shape: tuple[int, ...]
    _operands: list[Array]

    def __new__(cls, *arrays: Any, **options: Any) -> Any:
        if options:
            raise ValueError(f"broadcast takes no keyword arguments, not {', '.join(options)}")
        operands = [operand for given in arrays for operand in _operands_of(given)]
        types = set(map(type, operands))
        if types - PYTHON_NUMBERS != {Array} or len(operands) > _MOST_OPERANDS:
            return np.broadcast(*operands)
        made = super().__new__(cls)
        made._operands = as_arrays("broadcast", *operands)
        made.shape = broadcast_shape("broadcast", *[x.shape for x in made._operands])
        return made

    ndim = nd = property(lambda self: len(self.shape), doc="The number of axes.")
    size = property(lambda self: math.prod(self.shape), doc="The number of elements.")
    numiter = property(lambda self: len(self._operands), doc="The number of operands.")
    index = property(lambda self: self.iters[0].index, doc="The position of the next elements.")

    @functools.cached_property
    def iters(self) -> tuple[flatiter, ...]:
        """An iterator for each operand."""
        return tuple([_Spread(x, self.shape) for x in self._operands])

    def reset(self, /) -> None:
        """Goes back to the first elements."""
        for iterator in self.iters:
            iterator._index = 0

    def __iter__(self) -> "broadcast":
        return self

    def __next__(self) -> tuple[Array, ...]:
        return tuple([next(iterator) for iterator in self.iters])
