"""Functions of the stored values alone. They wait only to look for duplicates."""

from collections.abc import Callable
from typing import Any

import grilly.array as xp
from grilly.scipy.sparse._arguments import is_scalar
from grilly.scipy.sparse._container import Container

_ZERO_AT_ZERO = """
    arcsin arcsinh arctan arctanh ceil deg2rad expm1 floor log1p rad2deg rint sign sin sinh sqrt tan
    tanh trunc
"""


class Elementwise(Container):
    def _applying(self, function: Callable[..., Any]) -> Any:
        source = self._deduplicated()
        return source._revalued(function(source.data))

    def __abs__(self) -> Any:
        return self._applying(xp.abs)

    def __round__(self, ndigits: int = 0) -> Any:
        return self._applying(lambda data: xp.round(data, ndigits).copy())

    def __neg__(self) -> Any:
        if self.dtype.kind == "b":
            raise NotImplementedError("a sparse array of bools cannot be negated")
        return self._revalued(-self.data)

    def __imul__(self, other: Any) -> Any:
        if not is_scalar(other):
            return NotImplemented
        self.data *= other
        return self

    def __itruediv__(self, other: Any) -> Any:
        return self.__imul__(1.0 / other) if is_scalar(other) else NotImplemented

    def power(self, n: Any, dtype: Any = None) -> Any:
        if not is_scalar(n):
            raise NotImplementedError("power: the exponent must be a scalar")
        if not n:
            raise NotImplementedError("power: an exponent of zero would make every element one")
        return self._applying(lambda data: (data if dtype is None else data.astype(dtype)) ** n)

    def __pow__(self, n: Any) -> Any:
        return self.power(n)

    def conjugate(self, copy: bool = True) -> Any:
        if self.dtype.kind == "c":
            return self._revalued(xp.conj(self.data), copy)
        return self._or_copy(copy)

    conj = conjugate

    @property
    def real(self) -> Any:
        return self._revalued(self.data.real)

    @property
    def imag(self) -> Any:
        return self._revalued(self.data.imag)


def _method(name: str) -> Callable[[Elementwise], Any]:
    function = getattr(xp, name)
    return lambda self: self._applying(function)


for _name in _ZERO_AT_ZERO.split():
    setattr(Elementwise, _name, _method(_name))
