"""LIL and DOK. They are for assembling by element, so they are SciPy's, on the host."""

from typing import Any, ClassVar

import scipy.sparse

from grilly._native import Array
from grilly.array import asnumpy
from grilly.scipy._on_host import call_scipys, lifted
from grilly.scipy.sparse._arguments import device_among, is_scalar, on_device

# Routing would only slow these, or they give no array.
_INHERITED = {"__getitem__", "__setitem__", "__iter__", "getformat", "getmaxprint", "get_shape"}


def _for_scipy(key: Any) -> Any:
    """SciPy's indexing mistakes our arrays for NumPy's."""
    if type(key) is Array:
        return asnumpy(key)[()]
    if type(key) is not tuple or (len(key) == 2 and type(key[0]) is type(key[1]) is int):
        return key
    return tuple(map(_for_scipy, key))


class Assembling:
    """SciPy's class, whose conversions and results are ours, and whose products run on a device."""

    _takes_grilly_arrays = True
    _fields: ClassVar[tuple[str, ...]] = ()
    _scipys: ClassVar[Any]

    @classmethod
    def _is_routed(cls, name: str) -> bool:
        is_common = hasattr(scipy.sparse.csr_matrix, name) or name == "getrowview"
        return is_common and name not in _INHERITED

    def _settle(self, checks: bool = True) -> None:
        """There are no index arrays to catch up with."""

    def _lowered(self) -> Any:
        twin = self._scipys.__new__(self._scipys)
        twin.__dict__ = self.__dict__
        return twin

    def _twin(self, is_checked: bool) -> Any:
        return self._lowered()

    def _adopt(self, twin: Any, before: dict[str, Any]) -> None:
        self.__dict__ = twin.__dict__

    @classmethod
    def _lifted(cls, matrix: Any) -> Any:
        made = cls.__new__(cls)
        made.__dict__ = matrix.__dict__
        return made

    def __getitem__(self, key: Any) -> Any:
        found = self._scipys.__getitem__(self, _for_scipy(key))
        return lifted(found) if hasattr(found, "format") else found

    def __setitem__(self, key: Any, value: Any) -> None:
        self._scipys.__setitem__(self, _for_scipy(key), value)

    def __matmul__(self, other: Any) -> Any:
        return on_device(self, device_among(other)) @ other

    def __rmatmul__(self, other: Any) -> Any:
        return on_device(self, device_among(other)).__rmatmul__(other)

    def dot(self, other: Any) -> Any:
        return self.__mul__(other) if is_scalar(other) else self.__matmul__(other)

    def __mul__(self, other: Any) -> Any:
        if is_scalar(other):
            return call_scipys(self._scipys.__mul__, (self, other), {})
        return on_device(self, device_among(other)).__mul__(other)

    def __rmul__(self, other: Any) -> Any:
        if is_scalar(other):
            return self.__mul__(other)
        return on_device(self, device_among(other)).__rmul__(other)
