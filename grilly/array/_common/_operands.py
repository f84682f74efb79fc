"""Small steps that NumPy's composed functions take with their operands and results."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType
from grilly.array._common._arguments import axis_of
from grilly.array._common._conversion import PYTHON_NUMBERS, as_arrays, asarray


def flat(x: Array) -> Array:
    """The elements in C order along one axis: `x` itself, a view, or else a copy."""
    return x if x.ndim == 1 else _views.reshaped(x, (x.size,))


def with_axis(name: str, x: Array, axis: int | None) -> tuple[Array, int]:
    """`x` and a non-negative axis of it. None means the only axis of `x` flattened."""
    return (flat(x), 0) if axis is None else (x, axis_of(name, axis, x.ndim))


def with_ndim(x: Array, ndim: int) -> Array:
    """`x`, or a view with enough leading axes of extent one."""
    return x if x.ndim >= ndim else x[(*(None,) * (ndim - x.ndim), ...)]


def along(axis: int, item: object) -> tuple[object, ...]:
    """The key that applies `item` to a non-negative axis."""
    return (*(slice(None),) * axis, item)


def check_casting(name: str, source: DType, target: DType, casting: str) -> None:
    if not _dtypes.can_cast(source, target, casting):
        raise TypeError(f"{name}: cannot cast {source} to {target} by the rule {casting!r}")


def weakly_cast(number: Any, dtype: DType, casting: Any) -> NDArray[Any]:
    """A Python number in `dtype`. Whether `casting` allows that depends on its value too."""
    np.copyto(held := np.empty((), dtype), number, casting)
    if casting == "unsafe" or not np.isfinite(held):
        _native.note_escape()  # NumPy may have warned, which a plan would not repeat
    return held


def promoted(name: str, operands: Sequence[Any], *beside: Array) -> list[Array]:
    """The operands as arrays of one dtype, to which Python scalars adapt as in arithmetic."""
    arrays = as_arrays(name, *beside, *operands)[len(beside) :]
    is_weak = [type(given) in PYTHON_NUMBERS for given in operands]
    triples = list(zip(operands, arrays, is_weak, strict=True))
    dtype = _dtypes.promote([type(given) if weak else x.dtype for given, x, weak in triples])
    device = arrays[0].device
    dtype = _dtypes.defaulted(dtype, [x.dtype for x in arrays])
    return [asarray(given if weak else x, dtype, device=device) for given, x, weak in triples]


def vector(name: str, what: str, x: Array) -> Array:
    """`x`, which must have one axis."""
    if x.ndim != 1:
        raise ValueError(f"{name}: {what} must have one axis, not shape {x.shape}")
    return x
