"""Checks and choices that attention, the norms, cross-entropy and the scan share."""

from typing import Any

from grilly import _host
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly.array._common._conversion import as_arrays, cast


def optional_arrays(name: str, *operands: Any) -> list[Any]:
    """The operands as arrays on one device, with None left as it is."""
    device = operands[0].device if type(operands[0]) is Array else None
    for x in operands:
        if x is not None and (type(x) is not Array or x.device is not device):
            break
    else:
        return list(operands)
    arrays = iter(as_arrays(name, *[x for x in operands if x is not None]))
    return [None if x is None else next(arrays) for x in operands]


def check_floats(name: str, **arrays: Array | None) -> None:
    for label, x in arrays.items():
        if x is not None and x.dtype.kind not in "fV":
            raise TypeError(f"{name}: {label} must hold real floats, not {x.dtype}")


def check_shapes(name: str, shape: tuple[int, ...], **arrays: Array | None) -> None:
    for label, x in arrays.items():
        if x is not None and x.shape != shape:
            raise ValueError(f"{name}: {label} must have shape {shape}, not {x.shape}")


def widened(x: Array) -> Array:
    """`x` in the dtype in which its sums are kept."""
    return cast(x, _dtypes.computing_dtype(x.dtype))


def has_kernel(name: str, x: Array, *others: Array, elements: int | None = None) -> bool:
    """Whether a shader that computes in float32 is to run. Otherwise the caller composes."""
    sizes = [x.size, *[array.size for array in others]] if others else [x.size]
    if x.dtype == _dtypes.float64 or 0 in sizes:
        return False
    return not _host.takes(name, x, *others, elements=sum(sizes) if elements is None else elements)
