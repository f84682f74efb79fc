"""Checks and casts of the layers' operands."""

from typing import Any

from grilly._native import Array
from grilly._runtime import _dtypes
from grilly.array._common._arguments import common_dtype
from grilly.array._common._conversion import cast


def check_floats(name: str, **arrays: Array | None) -> None:
    for label, x in arrays.items():
        if x is not None and x.dtype.kind not in "fV":
            raise TypeError(f"{name}: {label} must hold real floats, not {x.dtype}")


def check_shapes(name: str, shape: tuple[int, ...], **arrays: Array | None) -> None:
    for label, x in arrays.items():
        if x is not None and x.shape != shape:
            raise ValueError(f"{name}: {label} must have shape {shape}, not {x.shape}")


def in_one_float(name: str, *operands: Array | None) -> list[Any]:
    """The operands in their common dtype, which must be a real float. None stays as it is."""
    dtype = common_dtype(*[x for x in operands if x is not None])
    if _dtypes.kind_of(dtype) != "f":
        raise TypeError(f"{name}: needs real floating-point arrays, not {dtype}")
    return [None if x is None else cast(x, dtype) for x in operands]


def parameter_gradient(total: Array, weight: Array | None) -> Array:
    return total if weight is None else cast(total, weight.dtype)
