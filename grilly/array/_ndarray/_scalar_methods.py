"""What lets a 0-d array pass for a number. Each of these waits for the device."""

import contextlib
from typing import Any

from grilly import _native
from grilly._native import Array
from grilly._runtime._observing import observe


def _only_element(x: Array, wanted: str) -> Any:
    if x.ndim != 0:
        raise TypeError(f"only a 0-d array converts to a Python {wanted}, not shape {x.shape}")
    return _native.read_host(x).item()


def _of_scalar(name: str) -> property:
    def get(x: Array) -> Any:
        if not (x._is_scalar and hasattr(x.dtype.type, name)):
            raise AttributeError(f"{x.__class__.__name__!r} object has no attribute {name!r}")
        return getattr(_native.read_host(x)[()], name)

    return property(get, doc="As that of NumPy's scalar, which waits for the device.")


class ScalarMethods:
    as_integer_ratio = _of_scalar("as_integer_ratio")
    bit_count = _of_scalar("bit_count")
    denominator = _of_scalar("denominator")
    hex = _of_scalar("hex")
    numerator = _of_scalar("numerator")

    def is_integer(self: Any, /) -> bool:
        """Whether the value of a 0-d array is whole, as with a scalar. Waits for the device."""
        return float(_only_element(self, "number")).is_integer()

    def __complex__(self: Any, /) -> complex:
        return complex(_only_element(self, "complex"))

    def __round__(self: Any, digits: int | None = None, /) -> Any:
        # A whole number has no gradient for an observer to lose.
        with observe(None) if digits is None else contextlib.nullcontext():
            number = _only_element(self, "number")
        return round(self.dtype.type(number) if self.dtype.kind in "iuf" else number, digits)

    def __trunc__(self: Any, /) -> int:
        return int(self)
